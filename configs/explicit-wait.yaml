start: http://127.0.0.1:8471/recipes/explicit-wait
rules:
  - name: product
    wait: .offer
    follow: false
    fields:
      name: h1
      offer: {css: .offer, optional: true}
