import pickle
from pathlib import Path

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.extract import file_path
from spa_crawler.model import Exchange, Link
from tests.extract.pages import URL, extract, failure, page_of, records, value

SHOP = """<html lang=de><h1> Tea <b>pot</b><script>x()</script><style>a{}</style><noscript><img></noscript></h1>
<div id=d><p>one<br>two</p><p>th<i>ree</i></p></div><span class=price-now>1.299 €</span><p class=blank> &nbsp;</p>
<a class=more href=" ../q?a=1#top ">more</a><a class=mail href="mailto:a@shop.example">a</a><img src=/i/a.png>
<ul><li>Size: L<li>SKU: 77<li></ul><time datetime=2026-01-02>then</time><input type=checkbox checked><input type=radio>
<i aria-pressed=false></i><b class=sale><s>20</s><em>15</em></b>
<script type=application/ld+json>{"@type": "Site"}</script>
<script type=application/ld+json>{"name": "a  b", "n": [1, 2], "html": "<p>x <b>y</b></p>", "no": false}</script>
<script>window.state = {"left": 0};</script>"""
DATA = "script[type='application/ld+json']"


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("h1", "Tea pot"),
        ("#d", "one two three"),
        ("h1::text", "Tea"),
        ([".gone", ".blank", "h1 b"], "pot"),
        ({"xpath": "count(//li)", "type": "integer"}, 3),
        ({"css": "li", "many": True}, ["Size: L", "SKU: 77"]),
        ({"css": ".gone", "many": True}, []),
        ({"css": "li", "regex": r"SKU: (\d+)", "type": "integer"}, 77),
        ({"css": ".price-now", "type": "number"}, 1299),
        ({"css": ".price-now", "type": "number", "locale": "en"}, 1.299),
        ({"css": ".more", "attr": "href", "type": "url"}, "https://shop.example/q?a=1#top"),
        ({"css": ".mail", "type": "url"}, "mailto:a@shop.example"),
        ({"css": "time", "type": "date"}, "2026-01-02"),
        ({"css": "#d", "type": "html"}, "<p>one<br>two</p><p>th<i>ree</i></p>"),
        ({"css": ".more", "type": "markdown"}, "[more](https://shop.example/q?a=1#top)"),
        ({"css": "input", "attr": "checked", "type": "boolean", "many": True}, [True, False]),
        ({"css": "[type=radio]::attr(checked)", "type": "boolean"}, False),
        ({"css": "i[aria-pressed]", "attr": "aria-pressed", "type": "boolean"}, False),
        ({"css": ".gone", "attr": "checked", "type": "boolean", "optional": True}, None),
        ({"css": "li", "regex": "SKU", "type": "boolean"}, True),
        ({"css": "li", "regex": "Sold out", "type": "boolean"}, False),
        ({"css": DATA, "json": "name"}, "a  b"),
        ({"css": DATA, "json": "no"}, False),
        ({"css": DATA, "json": "n", "many": True, "type": "text"}, ["1", "2"]),
        ({"css": DATA, "json": "html", "type": "markdown"}, "x **y**"),
        ({"css": DATA, "json": "html", "fields": {"bold": "b"}}, {"bold": "y"}),
        ({"css": "script", "regex": r"state = (\{.*\})", "json": "left"}, 0),
        ({"css": ".gone", "default": 5, "type": "integer"}, 5),
        ({"css": ".gone", "optional": True, "fields": {"a": "a"}}, None),
        ({"from": "url", "regex": r"/p/(\d+)"}, "1"),
        ({"from": "time"}, "2026-03-04T12:00:00+00:00"),
    ],
)
def test_values(field, expected):
    assert value(SHOP, field) == expected


@pytest.mark.parametrize(
    ("field", "words"),
    [
        (".price", '".price" matched nothing. Closest: ".price-now"'),
        ("div.d p", 'Closest: "div#d p"'),
        (".blank", "has no text"),
        ({"css": "img", "attr": "scr"}, 'has no attribute "scr". Closest: "src"'),
        ({"css": "h1", "regex": "x"}, 'does not match "Tea pot"'),
        ({"css": "h1", "type": "number"}, '"Tea pot" is not a number'),
        ({"css": "h1", "type": "url"}, "is not a URL"),
        ({"css": "h1", "json": "a"}, "is not JSON"),
        ({"css": ".sale", "type": "number"}, "more than one number"),
        ({"css": ".price-now", "type": "integer", "locale": "en"}, "not a whole number"),
        ({"css": ".gone", "attr": "checked", "type": "boolean"}, "matched nothing"),
        ({"css": "ul", "many": True, "fields": {"a": "a"}}, 'field "v.a"'),
        ({"css": "li", "many": True, "type": "number"}, "not a number"),
        ({"from": "parent"}, 'no value named "v" was carried'),
    ],
)
def test_a_failure_names_the_cause(field, words):
    assert words in failure(SHOP, field)


def test_an_optional_value_that_cannot_be_read_is_null_with_a_note():
    result = extract("<p>Call for price", fields={"v": {"css": "p", "type": "number", "optional": True}})
    assert (result.records[0]["v"], result.problems) == (None, ())
    assert "Call for price" in result.notes[0]


def test_like_failures_share_a_reason():
    results = [extract(f"<p>{text}", fields={"v": {"css": "p", "type": "number"}}) for text in ("ask", "free")]
    assert results[0].problems[0].reason == results[1].problems[0].reason == 'field "v": not a number'


def test_a_record_ends_with_its_origin_and_survives_pickling():
    result = extract(page_of("<h1>a</h1><a href=b></a>", warnings=("slow",)), name="r", fields={"v": "h1"})
    assert list(result.records[0].items()) == [("v", "a"), ("_url", URL), ("_rule", "r"), ("_warnings", ["slow"])]
    assert pickle.loads(pickle.dumps(result)) == result


def test_carried_values_take_their_type():
    link = Link(URL, carried={"n": "1,5"})
    assert records("", link, fields={"n": {"from": "parent", "type": "number"}}) == [{"n": 1.5}]


def test_odd_json_values_can_be_written():
    page = page_of(r'{"a": [NaN, 1e999, 123456789012345678901234567890, "\ud83d"]}', "application/json")
    assert orjson.dumps(value(page, {"json": "a"})).decode() == '[null,null,"123456789012345678901234567890","\ufffd"]'
    assert "found no value" in failure(page, {"json": "a[1]", "type": "integer"})
    assert "nested more than" in failure(page_of("[" * 200 + "]" * 200, "application/json"), {"json": "@"})


def test_fields_and_rows_from_responses():
    def call(path, body, status=200):
        return Exchange(f"https://shop.example{path}", status, headers={"content-type": "text/plain"}, body=body)

    calls = (call("/api/1", b'{"n": [0]}'), call("/api/1", b'{"n": [1]}'), call("/api/2", b'{"n": [2, 3]}'))
    page = page_of("<html/>", rendered=True, responses=(*calls, call("/api/3", b'{"n": [9]}', 500)))
    assert value(page, {"response": "/api/*", "json": "n[0]"}) == 1
    rows = records(page, each={"response": "/api/*", "json": "n"}, fields={"v": {"json": "@"}})
    assert rows == [{"v": 1}, {"v": 2}, {"v": 3}]
    assert "no request" in failure(page, {"response": "/other", "json": "n"})


def test_a_slow_regex_fails_the_page_once(monkeypatch):
    monkeypatch.setattr("spa_crawler.limits.MAX_REGEX_SECONDS", 0.05)
    field = {"xpath": ".", "regex": "^(a|aa)+$", "optional": True}
    result = extract(f"<p>{'a' * 80}b" * 2000, each="p", fields={"v": field})
    assert [problem.reason for problem in result.problems] == ['field "v": slow regex']


def test_a_file_is_a_path_and_a_download():
    result = extract('<a href="/d/a b.PDF#page=2">x</a>', fields={"v": {"css": "a", "attr": "href", "type": "file"}})
    [link] = result.links
    assert (link.url, link.kind) == ("https://shop.example/d/a%20b.PDF", "file")
    assert Path(result.records[0]["v"]).match("a-b-*.pdf")


@given(st.text("./%\\2ef0:aé", max_size=400))
def test_a_file_s_name_stays_in_its_folder(name):
    path = file_path(Path("files"), f"https://shop.example/{name}")
    assert path.parent == Path("files")
    assert len(path.name.encode()) < 255
    assert not path.name.startswith(".")


@pytest.mark.parametrize(
    "field", [{"css": "script", "json": "rating"}, {"css": "meta", "attr": "content"}, {"css": "b::attr(data-rating)"}]
)
def test_data_with_three_decimals_is_not_read_by_the_page_s_language(field):
    markup = """<html lang=de><meta content=4.667><script>{"rating": "4.667"}</script><b data-rating=4.667>4.667"""
    field = field | {"type": "number"}
    assert "Set `locale`" in failure(markup, field)
    assert [value(markup, field | {"locale": locale}) for locale in ("en", "de")] == [4.667, 4667]
    assert value(markup, {"css": "b", "type": "number"}) == 4667


def test_a_srcset_is_no_url():
    assert "srcset" in failure("<img srcset='a.jpg 1x, b.jpg 2x'>", {"css": "img", "attr": "srcset", "type": "url"})


def test_markdown_keeps_powers_and_leaves_icons_out():
    markup = "<p><svg><path d='M0 0'/></svg>10<sup>3</sup> H<sub>2</sub>O"
    assert value(markup, {"css": "p", "type": "markdown"}) == "10<sup>3</sup> H<sub>2</sub>O"
