start: http://127.0.0.1:8471/recipes/shadow-roots
rules:
  - name: product
    each: product-tile
    follow: false
    fields:
      name: h2
      price: {css: price-tag b, type: number}
