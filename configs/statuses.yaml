start: http://127.0.0.1:8471/recipes/statuses
scope:
  allow: [/recipes/statuses, /outlet/*]
rules:
  - name: product
    match: /outlet/*
    statuses: [404]
    not_found: .not-found
    blocked: .too-busy
    fields:
      name: h1
