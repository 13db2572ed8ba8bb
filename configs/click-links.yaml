start: http://127.0.0.1:8471/recipes/click-links
rules:
  - name: picks
    match: /recipes/click-links
    follow: {click: .card}
  - name: product
    match: /product/*
    follow: false
    fields:
      name: h1
