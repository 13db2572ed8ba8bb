start: http://127.0.0.1:8471/recipes/redirects
scope:
  allow: [/recipes/redirects, /old/*, /product/*]
rules:
  - name: product
    match: /product/*
    fields:
      name: h1
