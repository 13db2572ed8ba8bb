start: http://127.0.0.1:8471/api/products?page=1
rate: 50/s
fetch: http
rules:
  - name: listing
    match: /api/products
    each: {json: items}
    fields:
      name: {json: name}
      stock_url: {json: "join('', ['/api/stock/', to_string(id)])", type: url}
    follow:
      - {json: next, template: "/api/products?page={value}"}
      - {field: stock_url, carry: [name]}
  - name: stock
    match: /api/stock/*
    fields:
      name: {from: parent}
      left: {json: left}
