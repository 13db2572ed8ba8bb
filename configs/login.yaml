start: http://127.0.0.1:8471/recipes/login
login:
  url: http://127.0.0.1:8471/recipes/login
  steps:
    - fill: {css: "[name=password]", text: open-sesame}
    - click: form button
  check: nav.account
rules:
  - name: order
    match: /recipes/login/order/*
    fields:
      number: {css: h1, regex: '\d+', type: integer}
      item: .item
