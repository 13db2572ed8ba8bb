start: http://127.0.0.1:45219/teas
rules:
  - name: tea
    steps:
      - click: {css: button, repeat: 5}
    each: li
    fields:
      name: b
      price: {css: i, type: number}
      shop: {response: /api/teas, json: shop}
