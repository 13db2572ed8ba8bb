"""Carried values reach their page, by whichever way it is found first."""

import pytest

from tests.engine.crawling import crawl, rule_set
from tests.server import html_reply

LIST = {
    "name": "list",
    "match": "/list",
    "fields": {"href": "a::attr(href)", "price": "b"},
    "follow": {"field": "href", "carry": ["price"]},
}


@pytest.mark.parametrize("optional", [False, True])
@pytest.mark.parametrize("list_first", [False, True])
@pytest.mark.parametrize(
    ("bare", "carrying"), [("/item/1", "/item/1"), ("/item/1", "/old"), ("/old", "/item/1"), ("/old", "/old")]
)
async def test_a_page_that_is_also_linked_without_values(server, bare, carrying, list_first, optional):
    server.links("/", *(("/list", bare) if list_first else (bare, "/list")))
    server.html("/list", f"<a href={carrying}>one</a><b>9</b>")
    server.redirect("/old", "/item/1")
    server.html("/item/1", "<h1>One</h1>")
    price = {"from": "parent", "optional": optional}
    item = {"name": "item", "match": "/item/*", "fields": {"name": "h1", "price": price}}
    crawled = await crawl(rule_set(server, LIST, item, concurrency=1))
    assert [record["price"] for record in crawled.records if record["_rule"] == "item"] == ["9"]
    assert crawled.summary.ok


def product(**price):
    return {"name": "item", "match": "/item/*", "fields": {"name": "h1", "price": {"from": "parent", **price}}}


def prices(crawled):
    return [record["price"] for record in crawled.records if record["_rule"] == "item"]


@pytest.mark.parametrize("first", ["<a href=/item/1>one</a>", "<a href=/list/featured>more</a>"])
async def test_a_reused_page_carries_its_own_values_and_no_other_s(server, tmp_path, first):
    def unchanging(markup):
        return lambda request: html_reply(markup, 304 if "If-None-Match" in request.headers else 200, {"ETag": "1"})

    server.handle("/", unchanging(f"{first}<a href=/list/all>all</a>"))
    server.handle("/list/featured", unchanging("<a href=/item/1>one</a>"))
    server.handle("/item/1", unchanging("<h1>One</h1>"))
    listing = LIST | {"match": "/list/*", "fields": LIST["fields"] | {"price": {"css": "b", "optional": True}}}
    rules = rule_set(server, listing, product(optional=True), revisit="0ms", concurrency=1)
    for price in ("10", "20", "20", "30"):
        server.html("/list/all", f"<a href=/item/1>one</a><b>{price}</b>")
        assert prices(await crawl(rules, state=tmp_path)) == [price]


async def test_a_reused_list_still_carries(server, tmp_path):
    server.html("/list", "<a href=/item/1>one</a><b>9</b>")
    server.html("/item/1", "<h1>One</h1>")
    rules = rule_set(server, LIST, product(), start=f"{server.url}/list", revisit="1h")
    assert [prices(await crawl(rules, state=tmp_path)) for _ in range(3)] == [["9"]] * 3
    assert len(server.under("/list") + server.under("/item")) == 2


@pytest.mark.parametrize("optional", [False, True])
@pytest.mark.parametrize("href", ["/item/1", "/old"])
async def test_retry_carries_what_a_mended_selector_finds(server, tmp_path, href, optional):
    server.html("/list", f"<a href={href}>one</a><b>9</b>")
    server.redirect("/old", "/item/1")
    server.html("/item/1", "<h1>One</h1>")
    mistyped = LIST | {"fields": LIST["fields"] | {"price": "u"}}
    for listing, retry in ((mistyped, False), (LIST, True)):
        rules = rule_set(server, listing, product(optional=optional), start=f"{server.url}/list")
        crawled = await crawl(rules, state=tmp_path, retry=retry)
    assert (prices(crawled), crawled.summary.ok) == (["9"], True)


async def test_retry_carries_a_cell_that_was_filled_in(server, tmp_path):
    server.catalogue(2)
    for cell, retry in (("", False), ("7", True)):
        (tmp_path / "start.csv").write_text(f"url,price\n{server.url}/item/0,5\n{server.url}/item/1,{cell}\n")
        rules = rule_set(server, product(), start={"file": str(tmp_path / "start.csv")})
        crawled = await crawl(rules, state=tmp_path / "state", retry=retry)
    assert sorted(prices(crawled)) == ["5", "7"]


@pytest.mark.parametrize("later", ["/list/1", "/list/2"])
@pytest.mark.parametrize("href", ["/item/1", "/old"])
async def test_a_later_row_only_fills_the_first_one_s_gaps(server, later, href):
    rows = {"/list/1": "<li><a href=/item/1></a><b>9</b><u>first</u>", "/list/2": ""}
    rows[later] += f"<li><a href={href}></a><i>new</i><u>later</u>"
    server.html("/list/1", rows["/list/1"])
    server.html("/list/2", rows["/list/2"])
    server.redirect("/old", "/item/1")
    server.html("/item/1", "<h1>One</h1>")
    fields = {name: {"css": name, "optional": True} for name in "biu"}
    listing = {"name": "list", "match": "/list/*", "each": "li", "empty": True}
    listing |= {"fields": {"href": "a::attr(href)", **fields}, "follow": {"field": "href", "carry": [*"biu"]}}
    item = {
        "name": "item",
        "match": "/item/*",
        "fields": {name: {"from": "parent", "optional": True} for name in "biu"},
    }
    crawled = await crawl(rule_set(server, listing, item, start=[server.url + path for path in rows], concurrency=1))
    [record] = [record for record in crawled.records if record["_rule"] == "item"]
    assert [record[name] for name in "biu"] == ["9", "new", "first"]


async def test_a_column_that_no_field_reads_decides_nothing(server, tmp_path):
    server.catalogue(1)
    (tmp_path / "start.csv").write_text(f"url,price,note\n{server.url}/item/0,5,\n{server.url}/item/0,7,old\n")
    assert prices(await crawl(rule_set(server, product(), start={"file": str(tmp_path / "start.csv")}))) == ["5"]
