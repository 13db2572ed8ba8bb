import gzip
from dataclasses import dataclass
from datetime import date

import pytest

from spa_crawler.extract import read_sitemap
from spa_crawler.model import Link
from tests.extract.pages import URL, extract, extractor, page_of, paths, plain

LINKS = """<base href=/b/><link rel=next href=next><link rel=stylesheet href=x.css>
<nav><a href="a#top">a</a><a href=a>a</a>
<a href="/#/route"><span>r</span></a></nav><map><area href=area></map><a href="tel:1">t</a><p data-to=data></p>
<template><a href=unused></a></template>"""


@pytest.mark.parametrize(
    ("follow", "expected"),
    [
        (True, ["/b/next", "/b/a", "/#/route", "/b/area"]),
        (False, []),
        ("nav", ["/b/a", "/#/route"]),
        ("nav a:first-child", ["/b/a"]),
        ("span", ["/#/route"]),
        (["p::attr(data-to)", "area"], ["/b/data", "/b/area"]),
    ],
)
def test_follow(follow, expected):
    result = extract(LINKS, follow=follow)
    assert paths(result) == expected
    assert all(link.named == (follow is not True) for link in result.links)


def test_a_listed_url_is_crawled_onward_only_by_follow():
    listed = Link(URL, listed=True)
    assert paths(extract(LINKS, listed)) == paths(extract(LINKS, listed, match="/other")) == []
    assert paths(extract(LINKS, listed, follow="area")) == ["/b/area"]


def test_a_row_hands_its_values_to_its_link():
    fields = {"to": "a::attr(href)", "name": "a"}
    result = extract(
        "<li><a href=/d>Tea</a>", each="li", fields=fields, follow=[True, {"field": "to", "carry": "name"}]
    )
    assert result.links == (Link("https://shop.example/d", carried={"name": "Tea"}, named=True),)


@pytest.mark.parametrize(
    ("found", "template", "expected"),
    [
        ("a&b", "/api?after={cursor}", ["/api?after=a%26b"]),
        (0, "/api?page={n}", ["/api?page=0"]),
        (None, "/api?page={n}", []),
        (False, "/api?page={n}", []),
        ([{"a": 1, "b": "x"}], "/{a}/{b}", ["/1/x"]),
        ("?page=2", None, ["/p/1?page=2"]),
    ],
)
def test_an_api_s_next_page(found, template, expected):
    result = extract({"next": found}, follow={"json": "next"} | ({"template": template} if template else {}))
    assert (paths(result), result.problems) == (expected, ())


def test_a_query_is_written_in_the_page_s_encoding():
    page = page_of('<a href="/é?q=é&#x4eac;">'.encode("cp1252"), "text/html; charset=windows-1252")
    assert paths(extract(page)) == ["/%C3%A9?q=%E9%26%2320140%3B"]


@pytest.mark.parametrize(
    ("content", "redirect", "links"),
    [("0; URL='/new'", "https://shop.example/new", []), ("30;url=/new", None, ["/new"]), ("0", None, [])],
)
def test_refresh(content, redirect, links):
    result = extract(f'<meta http-equiv=Refresh content="{content}">')
    assert (result.redirect, paths(result)) == (redirect, links)


def test_rules_are_told_apart_by_when_and_verdicts_come_first():
    rules = extractor({"name": "a", "when": "h1", "blocked": "#captcha", "not_found": ".gone"}, {"name": "b"})
    results = [rules.extract(page_of(markup)) for markup in ("<h1>", "<p>", "<p id=captcha>", "<h1 class=gone>")]
    assert [(one.rule, one.verdict) for one in results] == [
        ("a", "page"),
        ("b", "page"),
        ("a", "blocked"),
        ("a", "not_found"),
    ]


def test_a_frame_has_its_own_fields_and_links():
    frame = page_of('<html><h1>in</h1><a href="n"/></html>', rendered=True, url="https://shop.example/f/")
    result = extract(page_of("<html/>", rendered=True, frame=frame), frame="#f", fields={"v": "h1"})
    assert (result.records[0]["v"], result.records[0]["_url"], paths(result)) == ("in", URL, ["/f/n"])
    assert extract(page_of("<html/>", rendered=True), frame="#f").problems[0].reason == "no frame"


def test_a_callback_gives_records_and_links_until_it_raises():
    @dataclass
    class Item:
        day: date

    def read(page):
        for item in page.css("li"):
            yield {"v": item.xpath("./b/text()").get()}
        yield Item(date(2026, 1, 2))
        yield "next"
        raise KeyError("x")

    result = extract("<li><b>a</b>", callback=read)
    assert (plain(result.records), paths(result)) == ([{"v": "a"}, {"day": "2026-01-02"}], ["/p/next"])
    assert "test_links.py:" in result.problems[0].detail and "KeyError" in result.problems[0].detail


URLSET = """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
<url><loc> <![CDATA[https://shop.example/é]]> </loc><image:image><image:loc>https://shop.example/i</image:loc></image:image></url>
<url><loc>https://shop.example/b?x=1&y=2&amp;z=3</loc></url></urlset>"""


@pytest.mark.parametrize(
    "body",
    [
        URLSET.encode(),
        f"\ufeff\n  {URLSET}".encode(),
        URLSET.encode("utf-16"),
        gzip.compress(URLSET.encode()),
        "\ufeffhttps://shop.example/é\r\n\r\n https://shop.example/b?x=1&y=2&z=3 \r\n".encode(),
    ],
)
def test_sitemaps(body):
    found = read_sitemap(page_of(body, "application/octet-stream"))
    assert found == [Link("https://shop.example/%C3%A9"), Link("https://shop.example/b?x=1&y=2&z=3")]


def test_a_sitemap_index_gives_sitemaps():
    page = page_of("<sitemapindex><sitemap><loc>/a.xml</loc></sitemap></sitemapindex>", "text/xml")
    assert read_sitemap(page) == [Link("https://shop.example/a.xml", kind="sitemap")]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"<!DOCTYPE html><p>", "HTML page"),
        (b"<urlset><url>", "not well-formed"),
        (b"Not found", "neither XML nor"),
        (gzip.compress(b"<urlset/>")[:-6], "damaged"),
        (gzip.compress(b" " * 2000), "unpacks to more"),
    ],
)
def test_a_broken_sitemap_names_the_cause(body, words, monkeypatch):
    monkeypatch.setattr("spa_crawler.extract.sitemaps.MAX_REPLY_BYTES", 1000)
    with pytest.raises(ValueError, match=words):
        read_sitemap(page_of(body, "text/xml"))
