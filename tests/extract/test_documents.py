import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spa_crawler.extract.html5 import parse_html
from tests.extract.pages import extract, extractor, failure, page_of, paths, plain, records, value

FEED = """<?xml version="1.0"?><rss xmlns:dc="urn:dc" xmlns:media="urn:media"><channel><item>
<media:title>photo</media:title>
<title><![CDATA[A & B]]></title><dc:creator>Ann</dc:creator><pubDate>Wed, 04 Mar 2026 10:00:00 GMT</pubDate>
<guid isPermaLink="no" dc:kind="k"/><link>/post</link>
<description>&lt;b&gt;bold&lt;/b&gt;</description></item></channel></rss>"""
PIECES = """<a <b> </b> <p> </p> <br> </br> <svg> </svg> <script> </script> <!-- --> <style> </style> <table> <td>
<x:y @z=" "
> < & &nbsp; \x00 \x0b \ufffe <plaintext> </plaintext> <template> <textarea> <title>
<link/> <?x ]]> = xmlns xml:id é <math>
<noscript> <select> <iframe> <frameset> </html> </""".replace("\n", " ").split(" ")


def test_a_feed_is_read_without_its_namespaces():
    fields = {
        "title": "title",
        "photo": "media\\:title",
        "by": "creator",
        "also": "./dc:creator",
        "day": {"css": "pubDate", "type": "date"},
        "link": "guid::attr(isPermaLink)",
        "kind": {"css": "guid", "attr": "dc:kind"},
        "text": {"css": "description", "type": "markdown"},
    }
    result = extract(page_of(FEED, "application/rss+xml"), each="item", fields=fields, follow="item link")
    assert [list(record.values()) for record in plain(result.records)] == [
        ["A & B", "photo", "Ann", "Ann", "2026-03-04T10:00:00+00:00", "no", "k", "**bold**"]
    ]
    assert paths(result) == ["/post"]


def test_xml_loads_no_external_entity(tmp_path):
    (tmp_path / "private").write_text("private words")
    page = page_of(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><a>&e;</a>', "text/xml")
    assert "not well-formed" in failure(page, "a")


@pytest.mark.parametrize("media_type", ["application/json", "application/ld+json", "text/html", "text/plain", ""])
def test_json_under_any_label(media_type):
    page = page_of(""")]}'\n{"items": [{"n": 1}, {"n": 2}]}""", media_type)
    assert records(page, each={"json": "items"}, fields={"n": {"json": "n"}}) == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    "page",
    [
        page_of("%PDF", "application/pdf"),
        page_of("notes", "text/plain"),
        page_of("", status=204),
        page_of({"a": 1}),
        page_of(FEED, "text/xml"),
    ],
)
def test_what_a_rule_for_html_passes_over(page):
    assert extract(page, fields={"v": "h1"}).verdict == "file"


def test_a_parser_adds_a_media_type():
    class Lines:
        media_types = ("text/csv",)

        def parse(self, page):
            return page.body.decode("ascii").split()

    rules = extractor({"each": {"json": "@"}, "fields": {"v": {"json": "@"}}}, parsers=[Lines()])
    assert rules.can_read("text/csv") and not rules.can_read("image/svg+xml")
    assert plain(rules.extract(page_of("a\nb", "text/csv")).records) == [{"v": "a"}, {"v": "b"}]
    assert rules.extract(page_of("é", "text/csv")).problems[0].reason == "parser failed"


def test_content_after_a_huge_text_and_deep_nesting():
    assert value(f"<script>{'x' * 11_000_000}</script>{'<div>' * 900}<h1>here</h1>", "body") == "here"


@pytest.mark.parametrize("depth", [1_001, 3_000, 900_000])
def test_nesting_past_the_limit_is_refused(depth):
    assert "nested more than 1,000 deep" in failure("<div>" * depth + "<h1>lost</h1>", "h1")


def test_too_many_elements_are_refused():
    assert "more than 1,000,000 elements" in failure("<br>" * 1_100_000, "h1")


def test_many_tags_that_close_themselves_are_not_deep():
    assert len(value("<li>a" * 25_000, {"css": "li", "many": True})) == 25_000


def test_a_page_that_is_copied_node_by_node_reads_the_same():
    markup = "<div><template shadowrootmode=open><b title='\"\n&'>a&lt;b</b></template></div><script><!--<script>"
    assert (value(markup, "//b/.."), value(markup, "b::attr(title)")) == ("a<b", '" &')


@example("<svg><noscript><noscript>")
@example("<script><!--<script>")
@given(st.lists(st.sampled_from([*PIECES, " "]), max_size=14).map("".join))
def test_any_markup_gives_a_tree(markup):
    assert parse_html(markup).tag == "html"


@pytest.mark.parametrize("quote", ['"', "'", ""])
def test_a_placeholder_in_a_plain_page_is_warned_of_in_its_own_record(quote):
    markup = """<li><b>Loading…</b><img src="/0.png">
        <li><b>Kettle</b><img\nsrc="/grey.png" data-src="/1.png">
        <li><b>Teapot</b><img data-src="/2.png" src="/grey.png">
        <li><b>Cup</b><img src="../../img/blank.gif" data-lazy-srcset="/4.png">
        <li><b>Loading ramp</b><img src="/lazy-susan.png" data-src="/3.png">""".replace('"', quote)
    fields = {"name": "b", "photos": {"css": "img", "attr": "src", "type": "url", "many": True}}
    found = [record.get("_warnings", [""])[0] for record in extract(markup, each="li", fields=fields).records]
    assert [text.partition(" looks like a placeholder")[0] for text in found] == [
        '"Loading…"',
        *['"https://shop.example/grey.png"'] * 2,
        '"https://shop.example/img/blank.gif"',
        "",
    ]


def test_an_api_s_text_is_no_placeholder():
    assert "_warnings" not in extract({"state": "loading"}, fields={"v": {"json": "state"}}).records[0]
