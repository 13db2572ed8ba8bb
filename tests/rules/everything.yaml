start:
  - https://shop.example/
  - {template: 'https://shop.example/{kind}?page={n}', values: {kind: [tea, pots], n: {from: 1, to: 3}}}
sitemaps: true
scope:
  allow: [/*, {host: '*.cdn.example'}]
  deny: {regex: 'logout$'}
  max_depth: 4
  max_pages: 500
  ignore_params: [ref, 'utm_*']
fetch: auto
concurrency: 3
rate: 30/min
limits: [{match: /search*, rate: 1/10s}]
robots: false
retries: 1
redirects: 5
timeout: 1min 30s
revisit: 7d
user_agent: tea-bot/2
headers:
  - values: {X-Key: key-1234}
  - {match: {host: api.example}, values: {Authorization: Bearer token-5678}}
cookies: {store: berlin}
proxy: ['http://me:pass%21word@proxy.example:8080']
setup: {url: 'https://shop.example/', steps: [{click: '#accept', optional: true}]}
login:
  url: https://shop.example/login
  steps:
    - fill: {css: '#password', text: open sesame}
    - press: Enter
  check: .account
browser: {viewport: 800x600, locale: de-DE, block: [image], headed: false}
http: {impersonate: chrome}
plugins: [hooks:tidy]
files: downloads
output: [out.jsonl, pages/, '-']
rules:
  - name: list
    match: [/tea, /pots]
    when: .grid
    fetch: browser
    timeout: 500ms
    rate: 2/s
    statuses: [404]
    not_found: .missing
    blocked: .captcha
    wait: [.grid, {gone: .spinner}, {response: /api/*}, {script: window.ready}, {time: 2s}]
    steps:
      - click: {css: .more, repeat: 5}
      - click: {css: summary, all: true}
      - select: {css: select, value: price}
      - hover: nav
      - scroll: end
      - scroll: {css: .box, times: 2}
      - wait: .row
      - script: window.scrollTo(0, 0)
    frame: iframe
    each: .row
    empty: .nothing
    open: true
    key: link
    expect: {css: .total, regex: '(\d+) items'}
    fields: &common
      link: {css: a, attr: href, type: url}
      price: {css: [.sale, .price], type: number, locale: de, default: 0}
      stock: {response: /api/stock, json: 'items[0].left', optional: true}
      sizes: {xpath: //li, many: true, fields: {label: .}}
    follow: [a.next, {click: .card}, {field: link, carry: [price]}]
  - name: product
    match: /product/{id}
    fetch: http
    via: {url: /graphql, json: {query: 'query($id: ID) {item(id: $id) {id}}', variables: {id: '{id}', first: 5}}}
    expect: {min: 1}
    fields:
      name: {json: data.item.name}
      price: {from: parent}
    follow: {json: next, template: '/product/{value}'}
  - name: offer
    match: /offer/*
    fields: {<<: *common, title: h1}
    follow: false
