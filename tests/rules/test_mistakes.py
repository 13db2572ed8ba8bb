"""Each mistake is refused with its line, its cause and a way out."""

import random
import re
from pathlib import Path

import pytest

from spa_crawler.errors import RuleSetError
from spa_crawler.rules import load

START = "start: https://shop.example/\n"
RULE = f"{START}rules:\n  - name: product\n    match: /product/{{id}}\n"

# The mistake is on the last line of each.
IN_A_RULE = [
    ("feilds: {v: h1}", 'unknown key "feilds" in rule "product". Did you mean "fields"?'),
    ("css: h1", "It belongs in"),
    ("fields: {price: h1, price: h2}", 'duplicate key "price"'),
    ("fields: {v: 'h1[['}", 'bad selector "h1[["'),
    ("fields: {v: 'a:frist-child'}", '"first-child"'),
    ("fields: {v: 'a::before'}", "Only ::text"),
    ("fields: {v: 'td[1]/a'}", "If it is XPath"),
    ("fields: {v: '//a['}", "bad XPath"),
    ("fields: {v: '//a[ends-with(., 1)]'}", "no function ends-with()"),
    ("fields: {v: '//a[contains(.)]'}", "contains()"),
    ("fields: {v: {json: 'a..b'}}", "bad JMESPath"),
    ("fields: {v: {json: $.a}}", "JSONPath"),
    ("fields: {v: {json: lenght(a)}}", '"length"'),
    ("fields: {v: {css: a, regex: '(a'}}", "bad regex"),
    ("fields: {v: {css: a, regex: '((a{999}){999}){999}'}}", "repeats"),
    (r'fields: {v: {css: a, regex: "\d"}}', "single quotes"),
    (r'fields: {v: {css: a, regex: "\bx"}}', "backspace"),
    ("fields: {v: {css: a, type: nubmer}}", '"number"'),
    ("fields: {v: {css: a, locale: german}}", "not a known locale"),
    ("fields: {v: {css: a, many: maybe}}", "true nor false"),
    ("fields: {v: {css: a, xpath: //a}}", "do not go together"),
    ("fields: {v: {css: a, from: url}}", "nothing to read"),
    ("fields: {v: {css: a, type: number, default: n/a}}", "not a number"),
    ("fields: {v: {selector: a}}", '"css"?'),
    ("fields: {v: {optional: true}}", "where the value is"),
    ("fields: {v: {css: h1, h2}}", "comma"),
    ("fields: {v: {css: a[href]}}", "brackets"),
    ("fields: {v: {css: div #id}}", "starts a comment"),
    ("fields: {_url: a}", "start with _"),
    ("fields: [h1]", "expected a mapping"),
    ("fields:\n      v: div #id", '"div #id" is cut short'),
    ("fields:\n      v: #id", "starts a comment"),
    ("fields:\n      v:\n        - a\n        - div #id", "cut short"),
    ("fields:\n      v: [data-id]", "'[data-id]'"),
    ("fields:\n      v: [itemprop=name]", "in quotes"),
    ("fields:\n      v: [itemprop=name] b", "brackets"),
    ("fields:\n      v: ${UNSET_IN_TESTS}", "UNSET_IN_TESTS is not set"),
    ("fields:", "no value"),
    ("fields: {price: b}\n    key: [price, prise]", 'no field "prise". Did you mean "price"?'),
    ("fields: {link: a}\n    follow: {field: url}", 'no field "url"'),
    ("fields: {link: a}\n    follow:\n      field: link\n      carry: [name]", 'no field "name"'),
    ("follow: {field: a, carry: a}\n    fields:\n      a: a\n      b: {from: parent}", "nothing carries"),
    ("follow: {json: next, template: /page}", "no placeholder"),
    ("follow: /product/*", "URL pattern"),
    ("fetch: http\n    via: /api/{sku}", "{sku} has no value"),
    ("fetch: http\n    via: {url: /api, json: {id: {id}}}", "quotes"),
    ("via: /api/{id}", "fetch: http"),
    ("fetch: http\n    steps: [{click: a}]", "needs a browser"),
    ("fetch: http\n    fields: {v: {response: /api, json: a}}", "needs a browser"),
    ("steps: [{click: a, hover: b}]", "do not go together"),
    ("steps: [{clik: a}]", '"click"'),
    ("steps: [{fill: {css: a}}]", '"text" is missing'),
    ("steps: [{scroll: bottom}]", "scroll: end"),
    ("steps:\n      - script: alert(`${1}`)", "$${"),
    ("wait: 2s", "{time: 2s}"),
    ("timeout: 30", "with a unit"),
    ("rate: fast", "not a rate"),
    ("rate: 0/s", "not a rate"),
    ("statuses: [4o4]", "not an HTTP status"),
    ("open: true", '"each"'),
    ("callback: hooks.parse", "module:name"),
]
AT_THE_TOP = [
    ("rules:\n- name: a\n- name: A", "shop.yaml:3"),
    ("rules:\n\t- name: a", "tabs"),
    ("rules:\n- match: *.pdf", "alias"),
    ("rules:\n- match: *cart", "alias"),
    ("rules:\n- match: product/*", "put / before"),
    ("rules:\n- match: ^/p/\\d+", "regex"),
    ("rules:\n- match: /p/{a,b}", "one name"),
    ("rules:\n- match:\n  - /a\n  - {hots: a}", '"host"'),
    ("rules:\n- name: a\n   match: /a", "not valid YAML"),
    ("max_depth: 2", "belongs in the scope"),
    ("concurrency: 0", "least is 1"),
    ("retries: 1.5", "whole number"),
    ("fetch: htpp", '"http"'),
    ("sitemaps: [/sitemap.xml]", "not an http"),
    ("user_agent: !bot", "tag"),
    ("login: {url: 'https://shop.example/'}", '"check" is missing'),
    ("browser: {viewport: big}", "1280x800"),
    ("rate: \x1b[2J", "U+001B"),
    ("x: " + "[" * 50 + "]" * 50, "nested"),
    ("x: &a [*a]", "alias"),
]


def assert_refused(message, text, cause):
    assert message.startswith(f"shop.yaml:{text.count(chr(10)) + 1}: "), message
    assert cause in message


@pytest.mark.parametrize(("lines", "cause"), IN_A_RULE)
def test_in_a_rule(refusal, lines, cause):
    text = f"{RULE}    {lines}"
    assert_refused(refusal(f"{text}\n"), text, cause)


@pytest.mark.parametrize(("lines", "cause"), AT_THE_TOP, ids=lambda value: value[:40])
def test_at_the_top(refusal, lines, cause):
    assert_refused(refusal(f"{START}{lines}\n"), START + lines, cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a rule set"),
        ("rate: 1/s", '"start" is missing'),
        ("start: shop.example", "https://"),
        ("start: file:///etc/hosts", "not an http"),
        ("start: urls.txt", "{file: PATH}"),
        ("start: {file: urls.txt}", "no file"),
        ("start: https://a.example/{n}", "template"),
        ("start: {template: 'https://a.example/{n}'}", "{n} has no value"),
        ("start: {template: 'a.example/{n}', values: {n: [1]}}", "https://"),
        ("start: {template: 'https://a.example/{n}', values: {n: {from: 1, to: 99999999999}}}", "more than"),
        ("#" * 2_000_001, "at most"),
    ],
    ids=lambda value: value[:40],
)
def test_on_the_first_line(refusal, text, cause):
    assert_refused(refusal(text), text, cause)


def test_files_that_cannot_be_read_as_one_rule_set(refusal):
    assert refusal(f"{START}# Läden".encode("cp1252")).startswith("shop.yaml:2: this is not UTF-8")
    assert refusal(f"{START}---\n{START}").startswith('shop.yaml:2: "---"')
    with pytest.raises(RuleSetError, match="cannot read"):
        load("absent.yaml")


def test_aliases_cannot_explode(refusal):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    assert "alias" in refusal(f"{START}a0: &a0 x\n{levels}")


def test_all_mistakes_are_listed_at_once(refusal):
    lines = refusal(f"{START}rate: 5\ntimeout: soon\n").splitlines()
    assert [line.split(": ")[0] for line in lines] == ["shop.yaml:2", "shop.yaml:3"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rate", "--set: expected KEY=VALUE"),
        ("rate=fast", "--set rate: "),
        ("scope.max_dept=1", "--set scope.max_dept: "),
        ("rules.prodcut.rate=1/s", 'Did you mean "product"'),
        ("rules.4.rate=1/s", "no item"),
        ("start.x=1", "single value"),
    ],
)
def test_in_an_override(refusal, setting, message):
    assert message in refusal(RULE, setting)


@pytest.mark.parametrize(
    "line",
    ["rate: ${WORD}", "sitemaps: ftp://${WORD}/", "rules: [{fields: {v: 'a:${WORD}'}}]", "proxy: me:Hunter2@a.example",
     "proxy: http://me:Hunter2/x@a.example", "headers: {A: x,Hunter2}", "headers: Bearer Hunter2", "cookies: a=Hunter2",
     "cookies: {a: Hunter2; b=c}", "sitemaps: ftp://me:Hunter2@a.example", 'headers: {A: "Hunter2}',
     "sitemaps: me:Hunter2@a.example", "sitemaps: https://me:Hunter2/x@a.example", "headers: {Bearer Hunter2: x}"],
)  # fmt: skip
def test_secrets_stay_out_of_messages(refusal, monkeypatch, line):
    monkeypatch.setenv("WORD", "Hunter2")
    assert "hunter2" not in refusal(START + line).lower()


PIECES = [
    *"{}[]:,#&*!|>'\"%@-?\\\t\n ./()$=0",
    ": ",
    "\n  ",
    "- ",
    "${",
    "null",
    "*common",
    "<<: ",
    "é",
    "\u2028",
    "[]",
    "{}",
]


def mutated(text, chance):
    for _ in range(chance.randint(1, 3)):
        words = list(re.finditer(r"[\w./*-]+|\{[^{}]*\}|\[[^][]*\]|'[^']*'", text))
        word, at = chance.choice(words), chance.randrange(len(text))
        start, end = chance.choice([word.span(), word.span(), (at, at), (at, at + chance.randint(1, 9))])
        text = text[:start] + chance.choice([chance.choice(PIECES), chance.choice(words)[0], ""]) + text[end:]
    return text


def test_a_damaged_rule_set_loads_or_is_refused_clearly(read):
    whole = Path(__file__).with_name("everything.yaml").read_text()
    chance = random.Random(1)
    messages = []
    for _ in range(200):
        try:
            read(mutated(whole, chance)).fingerprint()
        except RuleSetError as error:
            messages += str(error).splitlines()
    assert len(messages) > 100
    assert [message for message in messages if not re.match(r"shop\.yaml:\d+: .+\. \S", message)] == []
