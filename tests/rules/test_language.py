"""What a right rule set loads as."""

import json
import pickle
import sys
from pathlib import Path

import pytest

from spa_crawler.errors import RuleSetError
from spa_crawler.rules import fill_template, import_object, load, parse

EVERYTHING = Path(__file__).with_name("everything.yaml")
START = "start: https://shop.example/\n"


def one_rule(**keys):
    return parse({"start": "https://shop.example/", "rules": [keys]}).rules[0]


def test_defaults(read, tmp_path):
    rules = read(START)
    assert (rules.fetch, rules.rate, rules.retries, rules.redirects, rules.timeout) == ("browser", 4, 3, 10, 30)
    assert (rules.robots, rules.sitemaps, rules.revisit, rules.scope.max_pages) == (True, False, None, 100_000)
    assert (rules.name, rules.folder, rules.files) == ("shop", tmp_path, tmp_path / "files")
    assert rules.browser.block == ("image", "media", "font")


def test_every_shorthand_is_written_out():
    rules = load(EVERYTHING)
    listing, product, offer = rules.rules
    assert (rules.rate, rules.limits[0].rate, rules.timeout, rules.revisit) == (0.5, 0.1, 90, 7 * 86400)
    assert rules.output == (f"{EVERYTHING.parent}/out.jsonl", f"{EVERYTHING.parent}/pages/", "-")
    assert (rules.browser.viewport.width, rules.setup.steps[0].optional) == (800, True)
    assert [(step.action, step.target and step.target.text, step.text) for step in listing.steps[:5]] == [
        ("click", ".more", None),
        ("click", "summary", None),
        ("select", "select", "price"),
        ("hover", "nav", None),
        ("scroll", None, None),
    ]
    assert (listing.steps[0].repeat, listing.steps[1].all, listing.steps[5].times) == (5, True, 2)
    assert [selector.text for selector in listing.fields["price"].selectors] == [".sale", ".price"]
    assert [name for name, field in listing.fields.items() if field.required] == ["link"]
    assert [str(matcher) for matcher in listing.response_matchers] == ["/api/stock"]
    assert (listing.key, listing.follow[2].carry, offer.follow, product.expect.min) == (("link",), ("price",), (), 1)
    assert set(offer.fields) == {*listing.fields, "title"}
    assert (listing.where, listing.fields["price"].where) == (f"{EVERYTHING}:39", f"{EVERYTHING}:66")
    assert (rules.timeout_of(listing), rules.timeout_of(None), rules.mode_of(offer)) == (0.5, 90, "auto")
    assert rules.rule_for("https://shop.example/product/7") is product
    assert pickle.loads(pickle.dumps(rules)).rule_for("https://shop.example/tea") == listing


def test_secrets_are_known_and_not_in_the_repr():
    rules = load(EVERYTHING)
    assert {"key-1234", "token-5678", "berlin", "pass!word", "open sesame"} <= rules.secrets
    assert "1234" not in f"{rules!r} {rules}"


@pytest.mark.parametrize("text", ["no", "on", "007", "1.10", "12:30", "2026-03-04", "0x1F", "1e3", "1_000", "="])
def test_yaml_leaves_text_as_typed(read, text):
    rule = read(
        f"{START}rules:\n- name: {text}\n  steps:\n  - fill:\n      css: a\n      text: {text}\n"
        f"  fields:\n    {text}:\n      css: b\n      default: {text}\n"
    ).rules[0]
    assert (rule.name, rule.steps[0].text, rule.fields[text].default) == (text, text, text)


@pytest.mark.parametrize(
    ("keys", "default"),
    [("default: 5", 5), ("default: '5'", "5"), ("default: null", None), ("default: 1.10, type: number", 1.1),
     ("default: 5, type: text", "5"), ("default: no, type: boolean", False), ("default: []", [])],
)  # fmt: skip
def test_a_default_has_its_field_s_type(read, keys, default):
    field = read(f"{START}rules: [{{fields: {{v: {{css: b, {keys}}}}}}}]").rules[0].fields["v"]
    assert (field.default, type(field.default), field.required) == (default, type(default), False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_saved_by_notepad(read, encoding):
    rules = read(f"# Läden\n{START}rules:\n- fields:\n    größe: h1  # ok\n".replace("\n", "\r\n").encode(encoding))
    assert rules.rules[0].fields["größe"].where == "shop.yaml:5"


def test_environment_variables(read, monkeypatch):
    monkeypatch.setenv("TOKEN", "a: ${B} #c")
    monkeypatch.setenv("TRIES", "7")
    rules = read(f"{START}retries: ${{TRIES}}\nheaders:\n  A: x ${{TOKEN}}\n  B: $${{TOKEN}} $5")
    assert (rules.retries, rules.headers[0].values) == (7, {"A": "x a: ${B} #c", "B": "${TOKEN} $5"})
    assert "a: ${B} #c" in rules.secrets


def test_overrides():
    settings = ["rate=none", "scope.max_depth=0", "rules.list.timeout=2s", "rules.2.fields.title=div #id", "login=null"]
    settings += [
        "rules.offer.fields.title.optional=true",
        "rules[2].fields.price.default=9",
        "sitemaps=[https://a.example]",
    ]
    rules = load(EVERYTHING, settings)
    listing, _, offer = rules.rules
    assert (rules.rate, rules.scope.max_depth, listing.timeout, rules.login) == (None, 0, 2, None)
    assert (offer.fields["title"].selectors[0].text, offer.fields["title"].required) == ("div #id", False)
    assert (offer.fields["price"].default, listing.fields["price"].default) == (9, 0)
    assert rules.sitemaps == ("https://a.example/",)


def test_code_may_give_functions_and_its_data_is_left_alone():
    data = {"start": "https://shop.example/", "rules": [{"callback": print}, {}]}
    rules = parse(data, overrides=["rules.1.rate=1/s"])
    assert [(rule.name, rule.callback, rule.rate) for rule in rules.rules] == [
        ("page", print, None),
        ("page2", None, 1),
    ]
    assert data["rules"][1] == {}


@pytest.mark.parametrize(
    ("setting", "same"),
    [("rate=1/s", True), ("rules.list.rate=1/h", True), ("scope.max_pages=9", True), ("cookies.store=x", True),
     ("rules.list.timeout=9s", True), ("rules.offer.fields.title={css: h1}", True), ("scope.deny=/x", False),
     ("rules.offer.fields.title=h2", False), ("start=https://b.example/", False), ("rules.list.expect=3", False),
     ("rules.offer.follow=null", False), ("start.1.values.n.to=4", False)],
)  # fmt: skip
def test_fingerprint_follows_what_decides_the_records(setting, same):
    assert (load(EVERYTHING, [setting]).fingerprint() == load(EVERYTHING).fingerprint()) is same


@pytest.mark.parametrize(
    ("template", "value", "url"),
    [("/p/{v}", "a/b?c#é", "/p/a%2Fb%3Fc%23%C3%A9"), ("/?q={v}&n=1", "a&b=c+d e", "/?q=a%26b%3Dc%2Bd%20e&n=1"),
     ("{v}", "https://a.example/?b=c", "https://a.example/?b=c"), ("https://a.example{v}", "/b?c", "https://a.example/b?c"),
     ("https://a.example{v}", "@b.example", "https://a.example%40b.example"), ("/?on={v}", True, "/?on=true")],
)  # fmt: skip
def test_a_value_stays_in_its_place_in_a_template(template, value, url):
    assert fill_template(template, {"v": value}) == url


def test_via_moves_a_segment_between_path_query_and_body():
    rule = one_rule(match="/p/{id}", fetch="http", via={"url": "/api/{id}?id={id}", "json": {"ids": ["{id}"], "n": 1}})
    link = rule.via_link('https://shop.example/p/a%2Fb&"%C3%A9')
    assert (link.method, link.url) == ("POST", "https://shop.example/api/a%2Fb%26%22%C3%A9?id=a%2Fb%26%22%C3%A9")
    assert json.loads(link.body) == {"ids": ['a/b&"é'], "n": 1}


@pytest.mark.parametrize(("segment", "arguments"), [("7", 'a: 7, b: "7"'), ('x")', r'a: "x\")", b: "x\")"')])
def test_via_fills_only_the_arguments_of_a_graphql_query(segment, arguments):
    via = {"url": "/graphql", "json": {"query": '{item(a: {id}, b: "{id}") {id} shop {name}}'}}
    link = one_rule(match="/p/{id}", fetch="http", via=via).via_link(f"https://shop.example/p/{segment}")
    assert json.loads(link.body)["query"] == f"{{item({arguments}) {{id}} shop {{name}}}}"


def test_python_objects_are_found_beside_the_rule_set(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "beside_rules.py").write_text("class Hooks:\n    size = 3\n")
    (tmp_path / "broken_beside_rules.py").write_text("1 / 0")
    assert import_object("beside_rules:Hooks.size", tmp_path) == 3
    for reference, cause in [
        ("beside_rules:x", 'no "x"'),
        ("absent_module:x", "Put the"),
        ("broken_beside_rules:x", "Zero"),
    ]:
        with pytest.raises(RuleSetError, match=cause):
            import_object(reference, tmp_path)
