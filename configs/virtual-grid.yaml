start: http://127.0.0.1:8471/recipes/virtual-grid
rules:
  - name: sales
    steps:
      - scroll: end
    each: .grid .row
    key: store
    follow: false
    fields:
      store: .store
      q1: {css: .q1, type: integer}
      q4: {css: .q4, type: integer}
