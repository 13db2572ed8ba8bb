start: http://127.0.0.1:8471/recipes/json-responses
rules:
  - name: product
    follow: false
    fields:
      name: h1
      left: {response: /api/stock/*, json: left}
      warehouse: {response: /api/stock/*, json: warehouse}
