start: http://127.0.0.1:8471/recipes/failed-calls
rules:
  - name: product
    follow: false
    fields:
      name: h1
      reviews: {css: .review, many: true}
