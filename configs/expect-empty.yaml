start: http://127.0.0.1:8471/recipes/expect-empty
scope:
  allow: /recipes/expect-empty*
rules:
  - name: product
    match: /recipes/expect-empty/*
    each: .card
    expect: {css: .total, regex: '\d+'}
    empty: .no-results
    fields:
      name: .name
      kind: {css: h1, from: page}
