import gzip
from pathlib import Path

import pytest
from aiohttp import web

from spa_crawler.limits import MAX_BARREN_HOPS
from tests.engine.crawling import ITEM, crawl, rule_set
from tests.server import html_reply


async def test_what_is_no_failure_is_still_listed(server, new_server):
    other = new_server()
    server.links("/", "/item/0", "/gone", "/paper", "/secret", other.url, "/" + "x" * 9000, "/away")
    server.html("/item/0", "<h1>x</h1>")
    server.file("/paper", b"%PDF", "application/pdf")
    server.redirect("/away", f"{other.url}/item/0")
    server.file("/robots.txt", "User-agent: *\nDisallow: /secret", "text/plain")
    crawled = await crawl(rule_set(server))
    assert crawled.summary.ok and not other.seen
    reasons = {"dead link": 1, "not a page": 1, "barred by robots.txt": 1, "out of scope": 2, "URL too long": 1}
    assert crawled.skipped == reasons


async def test_a_start_url_that_leaves_the_scope_names_the_host(server, new_server):
    other = new_server()
    server.redirect("/", other.url)
    [group] = (await crawl(rule_set(server))).summary.failed
    assert f"127.0.0.1:{other.port}" in group.examples[0][1] and not other.seen


async def test_a_dead_start_url_is_a_failure(server):
    assert (await crawl(rule_set(server))).failed == {"dead link": 1}


async def test_a_start_url_need_not_be_allowed(server):
    names = server.catalogue(2)
    assert (await crawl(rule_set(server, scope={"allow": "/item/*"}))).names == names


async def test_many_ways_to_one_page_give_one_record(server):
    server.links("/", "/a", "/b", "/meta", "/item/0", "/item/0?utm_source=x", "/item/0#top")
    server.redirect("/a", "/b")
    server.redirect("/b", "/item/0")
    server.html("/meta", '<meta http-equiv=refresh content="0; url=/item/0">')
    server.handle("/item/0", lambda _: html_reply(f"<h1>{len(server.seen)}</h1>"))
    assert [record["_url"] for record in (await crawl(rule_set(server))).records] == [f"{server.url}/item/0"]


@pytest.mark.parametrize("way_station", [[], [{"name": "gate", "match": "/gate", "statuses": [418]}]])
async def test_a_redirect_that_returns_with_a_cookie(server, way_station):
    def item(request):
        return html_reply("<h1>in</h1>") if request.cookies else web.Response(status=302, headers={"Location": "/gate"})

    server.handle("/item/0", item)
    server.html("/gate", "", status=302, headers={"Location": "/item/0", "Set-Cookie": "seen=1"})
    assert (await crawl(rule_set(server, ITEM, *way_station, start=f"{server.url}/item/0"))).names == ["in"]


async def test_a_redirect_to_a_rule_that_needs_a_browser_is_fetched_by_one(server):
    server.redirect("/", "/item/0")
    server.html("/item/0", "<h1>blank</h1><script>document.querySelector('h1').append(' no more')</script>")
    assert (await crawl(rule_set(server, ITEM | {"fetch": "browser"}))).names == ["blank no more"]


async def test_a_loop_of_meta_refreshes_fails(server):
    server.html("/", '<meta http-equiv=refresh content="0; url=/b">')
    server.html("/b", '<meta http-equiv=refresh content="0; url=/">')
    assert (await crawl(rule_set(server))).failed == {"too many redirects": 1}


async def test_a_slow_page_that_shortens_a_way_lets_the_crawl_go_deeper(server):
    server.links("/", "/slow", "/one")
    server.html("/slow", "<a href=/near>near</a>", delay=0.5)
    server.links("/one", "/two")
    server.links("/two", "/near")
    server.links("/near", "/item/0")
    server.html("/item/0", "<h1>deep</h1><a href=/item/1>too deep</a>")
    crawled = await crawl(rule_set(server, scope={"max_depth": 3}))
    assert (crawled.names, server.asked("/item/1")) == (["deep"], [])
    assert "max_depth" in crawled.notes


async def test_max_pages_cuts_the_crawl_short_and_says_so(server):
    names = server.catalogue(20)
    crawled = await crawl(rule_set(server, scope={"max_pages": 6}))
    assert (crawled.names, crawled.summary.ok) == (names[:5], True)
    assert "max_pages" in crawled.notes


def month_after(request):
    year, month = map(int, request.query.get("month", "2020-1").split("-"))
    return f"<h1>{year} {month}</h1><a href='/trap?month={year + month // 12}-{month % 12 + 1}'>next</a>"


@pytest.mark.parametrize(
    "page",
    [
        lambda _: "<a href=more/>more</a>",
        lambda request: f"<a href='/trap?n={len(request.query_string)}{request.query.get('n', '')}'>n</a>",
        month_after,
    ],
    ids=["growing path", "nothing new", "calendar"],
)
async def test_link_traps_end_and_are_named(server, page):
    server.fallback = lambda request: html_reply(page(request))
    server.links("/", "/trap/")
    crawled = await crawl(rule_set(server, {"name": "any", "fields": {"name": {"css": "h1", "optional": True}}}))
    assert crawled.skipped == {"link trap": 1}
    assert "link trap" in crawled.notes


async def test_long_pagination_is_no_trap(server):
    size = MAX_BARREN_HOPS + 20
    names = server.catalogue(size)
    for number in range(size):
        server.links(f"/list/{number}", f"/item/{number}", f"/list/{number + 1}")
    assert (await crawl(rule_set(server, start=f"{server.url}/list/0"))).names == names


async def test_carried_values_win_over_a_plain_link_to_the_same_page(server):
    server.html("/", "<a href=/item/0>featured</a><li><a href=/item/0>x</a><b>7</b></li>")
    server.html("/item/0", "<h1>x</h1>")
    fields = {"link": {"css": "a", "attr": "href", "type": "url"}, "price": "b"}
    rows = {"name": "row", "match": "/", "each": "li", "fields": fields}
    rows["follow"] = [True, {"field": "link", "carry": ["price"]}]
    crawled = await crawl(rule_set(server, rows, ITEM | {"fields": {"price": {"from": "parent"}}}))
    assert [record["price"] for record in crawled.records if record["_rule"] == "item"] == ["7"]


async def test_one_broken_sitemap_does_not_lose_the_others(server):
    names = server.catalogue(2)
    server.links("/")
    server.file("/robots.txt", "".join(f"Sitemap: {server.url}/{name}\n" for name in "abc"), "text/plain")
    server.file("/a", f"{server.url}/item/0", "text/plain")
    server.file("/b", b"\x1f\x8b\x08junk", "application/gzip")
    urlset = f"<urlset><url><loc>{server.url}/item/1</loc></url></urlset>"
    server.file("/c", gzip.compress(urlset.encode()), "application/gzip")
    crawled = await crawl(rule_set(server, sitemaps=True, scope={"max_depth": 0}))
    assert (crawled.names, crawled.failed) == (names, {"broken sitemap": 1})


async def test_files_are_downloaded_once_into_their_folder(server, new_server, tmp_path):
    store = new_server()
    store.file("/../../manual.pdf", b"%PDF", "application/pdf")
    server.links("/", "/item/0", "/item/1")
    for number in range(2):
        server.html(f"/item/{number}", f"<link href='{store.url}/..%2F..%2Fmanual.pdf'>")
    manual = {"css": "link", "attr": "href", "type": "file"}
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / f".spa-crawler-{'0' * 16}.part").write_text("left by a killed run")
    crawled = await crawl(rule_set(server, ITEM | {"fields": {"name": manual}}, files=str(tmp_path / "files")))
    [path] = set(map(Path, crawled.names))
    assert list((tmp_path / "files").iterdir()) == [path]
    assert (path.read_bytes(), len(store.under("/.."))) == (b"%PDF", 1)


async def test_via_asks_the_api_and_keeps_the_page_s_url(server):
    server.links("/", "/item/7")
    server.json("/api/7", {"name": "seven"})
    rule = {"name": "item", "match": "/item/{id}", "via": "/api/{id}", "fields": {"name": {"json": "name"}}}
    crawled = await crawl(rule_set(server, rule, scope={"allow": "/item/*"}))
    assert crawled.records == [{"name": "seven", "_url": f"{server.url}/item/7", "_rule": "item"}]
    assert not server.under("/item")


async def test_a_long_directory_of_lists_is_no_trap(server):
    size = MAX_BARREN_HOPS + 10
    names = server.catalogue(size)
    for number in range(size):
        server.links(f"/directory/{number}", f"/brand/{'x' * (number + 1)}", f"/directory/{number + 1}")
        server.links(f"/brand/{'x' * (number + 1)}", f"/item/{number}")
    assert (await crawl(rule_set(server, start=f"{server.url}/directory/0"))).names == names


async def test_a_calendar_with_empty_days_is_a_trap(server):
    def month(request):
        number = int(request.query["n"])
        return html_reply(f"<a href=/day/{number}>day</a><a href=/month?n={number + 1}>next</a>")

    server.catalogue(1)
    server.handle("/month", month)
    server.fallback = lambda request: html_reply("<a href=/item/0>offer</a><a href=/month?n=0>today</a>")
    crawled = await crawl(rule_set(server, start=f"{server.url}/month?n=0", scope={"max_pages": 400}))
    assert set(crawled.skipped) == {"link trap"}


async def test_an_old_archive_that_a_rule_follows_is_no_trap(server):
    months = [f"/item/{year}-{month}" for year in range(1940, 1950) for month in range(1, 13)]
    for month, following in zip(months, [*months[1:], months[0]], strict=True):
        server.html(month, f"<h1>{month}</h1><a href={following}>next</a>")
    crawled = await crawl(rule_set(server, ITEM | {"follow": "a"}, start=server.url + months[0]))
    assert crawled.names == sorted(months)


async def test_a_redirect_is_no_hop_when_a_shorter_way_to_it_turns_up(server):
    names = server.catalogue(1)
    server.links("/", "/slow", "/a")
    server.html("/slow", "<a href=/old>old</a>", delay=0.5)
    server.links("/a", "/b")
    server.links("/b", "/old")
    server.redirect("/old", "/new")
    server.links("/new", "/item/0")
    assert (await crawl(rule_set(server, scope={"max_depth": 3}))).names == names
