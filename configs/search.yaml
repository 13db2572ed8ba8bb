start: http://127.0.0.1:8471/recipes/search
rules:
  - name: result
    steps:
      - click: .cookie-banner button
        optional: true
      - select: {css: "[name=order]", value: down}
      - fill: {css: "[name=q]", text: kettle}
      - press: Enter
    each: .card
    follow: false
    fields:
      name: .name
      price: {css: .price, type: number}
