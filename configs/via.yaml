start: http://127.0.0.1:8471/
rate: 50/s
rules:
  - name: product
    match: /product/{id}
    fetch: http
    via: /api/products/{id}
    fields:
      name: {json: name}
      price: {json: price}
