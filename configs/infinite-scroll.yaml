start: http://127.0.0.1:8471/recipes/infinite-scroll
rules:
  - name: product
    steps:
      - scroll: end
    each: .card
    follow: false
    fields:
      name: .name
      price: {css: .price, type: number}
