start: http://127.0.0.1:8471/plain/
rate: 50/s
fetch: http
rules:
  - name: product
    match: /plain/product/*
    fields:
      name: h1
      price: {css: .price, type: number}
