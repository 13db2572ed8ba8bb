start: http://127.0.0.1:8471/recipes/hash-routes
scope:
  allow: /recipes/hash-routes
  ignore_params: [from]
rules:
  - name: guide
    match: /recipes/hash-routes#/guide/*
    fields:
      title: h1
