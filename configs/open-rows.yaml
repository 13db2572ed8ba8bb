start: http://127.0.0.1:8471/recipes/open-rows
rules:
  - name: product
    each: .card
    open: button
    key: name
    follow: false
    fields:
      name: .name
      description: .description
