start: http://127.0.0.1:8471/recipes/late-data
rules:
  - name: product
    follow: false
    fields:
      name: h1
      delivery: .delivery
