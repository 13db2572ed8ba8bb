start: http://127.0.0.1:8471/recipes/dialogs
rules:
  - name: product
    follow: false
    fields:
      name: h1
