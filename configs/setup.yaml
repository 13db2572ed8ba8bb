start: http://127.0.0.1:8471/recipes/setup
setup:
  url: http://127.0.0.1:8471/recipes/setup
  steps:
    - select: {css: "[name=store]", value: Station}
    - click: button.confirm
rules:
  - name: store
    follow: false
    fields:
      name: .store
      hours: .hours
