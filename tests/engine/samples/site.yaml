start: https://shop.example/
fetch: http
rate: none
concurrency: 1
plugins: offline:Offline
rules:
  - name: item
    match: /item/*
    fields: {name: h1}
