"""Carried values reach their page, by whichever way it is found first."""

import pytest

from tests.engine.crawling import crawl, rule_set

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
