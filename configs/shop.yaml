# The sample shop, which `spa-crawler demo --serve` serves.
start: http://127.0.0.1:8471/
rate: 50/s  # It is on this machine. The default of 4/s suits other people's sites.
rules:
  - name: product
    match: /product/*
    fields:
      name: h1
      price: {css: .price, type: number}
      stock: {css: .stock, regex: '\d+', type: integer, default: 0}
      tags: {css: .tag, many: true}
