start: http://127.0.0.1:8471/recipes/form-state
rules:
  - name: basket
    follow: false
    fields:
      quantity: {css: "[name=quantity]", attr: value, type: integer}
      gift: {css: "[name=gift]", attr: checked, type: boolean}
      delivery: "[name=delivery] option[selected]"
