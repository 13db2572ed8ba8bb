start: http://127.0.0.1:8471/recipes/load-more
rules:
  - name: product
    steps:
      - click: {css: button.more, repeat: 50}
    each: .card
    follow: false
    fields:
      name: .name
      price: {css: .price, type: number}
