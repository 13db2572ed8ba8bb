start: http://127.0.0.1:8471/recipes/next-button
rules:
  - name: product
    steps:
      - click: {css: button.next, repeat: 50}
    each: .card
    follow: false
    fields:
      name: .name
      price: {css: .price, type: number}
