start: http://127.0.0.1:8471/recipes/frames
rules:
  - name: product
    frame: iframe.shop
    follow: false
    fields:
      name: h1
      price: {css: .price, type: number}
