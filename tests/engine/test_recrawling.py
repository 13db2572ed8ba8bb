"""One crawl against the one before."""

import asyncio
import json

import pytest
from aiohttp import web

from spa_crawler import Results
from spa_crawler.fetchers.cache import Cache
from spa_crawler.fetchers.state_file import write_state
from tests.engine.crawling import ITEM, crawl, rule_set
from tests.server import html_reply


def changes(rules, state):
    target = state / "changes.jsonl"
    with Results(rules, state) as results:
        results.export([str(target)], changes=True)
    return {record["name"]: record["_change"] for record in map(json.loads, target.read_text().splitlines())}


async def test_fresh_pages_are_reused_crawl_after_crawl_unless_the_rules_change(server, tmp_path):
    names = server.catalogue(3)
    for _ in range(3):
        assert (await crawl(rule_set(server, revisit="1h"), state=tmp_path)).names == names
    assert len(server.under("/item/")) == 3
    shouting = ITEM | {"fields": {"name": {"css": "h1", "regex": "Item"}}}
    assert (await crawl(rule_set(server, shouting, revisit="1h"), state=tmp_path)).names == ["Item"] * 3


async def test_stale_pages_are_asked_for_conditionally(server, tmp_path):
    def item(request):
        if request.headers.get("If-None-Match") == '"v1"':
            return web.Response(status=304)
        return html_reply("<h1>kept</h1><a href=/item/1>on</a>", headers={"ETag": '"v1"'})

    server.handle("/item/0", item)
    server.html("/item/1", "<h1>linked</h1>")
    rules = rule_set(server, start=f"{server.url}/item/0", revisit="1ms")
    for _ in range(3):
        assert (await crawl(rules, state=tmp_path)).names == ["kept", "linked"]
        await asyncio.sleep(0.01)
    assert [seen.headers.get("If-None-Match") for seen in server.asked("/item/0")] == [None, '"v1"', '"v1"']


async def test_changes_call_nothing_removed_whose_page_could_not_be_read(server, tmp_path):
    names = server.catalogue(4)
    rules = rule_set(server, ITEM | {"fields": {"name": "h1", "seen": {"from": "time"}}}, retries=0)
    await crawl(rules, state=tmp_path)
    server.catalogue(5)
    server.html("/item/0", "<h1>renamed</h1>")
    server.html("/item/1", "", status=404)
    server.html("/item/2", "", status=500)
    await crawl(rules, state=tmp_path)
    assert changes(rules, tmp_path) == {"renamed": "changed", names[1]: "removed", "Item 0004": "added"}


async def test_a_page_that_is_no_longer_linked_is_removed(server, tmp_path):
    names = server.catalogue(3)
    await crawl(rule_set(server), state=tmp_path)
    server.catalogue(2)
    await crawl(rule_set(server), state=tmp_path)
    assert changes(rule_set(server), tmp_path) == {names[2]: "removed"}


async def test_sharp_falls_are_drift(server, tmp_path):
    rules = rule_set(server, {"name": "row", "each": "li", "fields": {"name": {"css": "b", "optional": True}}})
    server.html("/", "<li><b>x</b>" * 20)
    await crawl(rules, state=tmp_path)
    server.html("/", "<li><b>x</b>" * 19)
    assert not (await crawl(rules, state=tmp_path)).summary.drift
    server.html("/", "<li><i>x</i>" * 8)
    count, fill = (await crawl(rules, state=tmp_path)).summary.drift
    assert "19 records" in count and '"name"' in fill


async def test_the_last_good_output_survives_a_failing_crawl_and_its_retries(server, tmp_path):
    server.catalogue(3)
    options = {"state": tmp_path / "state", "outputs": [tmp_path / "out.jsonl"]}
    await crawl(rule_set(server), **options)
    good = (tmp_path / "out.jsonl").read_text()
    server.html("/item/1", "", status=403)
    await crawl(rule_set(server), **options)
    await crawl(rule_set(server), retry=True, **options)
    assert (tmp_path / "out.previous.jsonl").read_text() == good
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 2


async def test_retry_replaces_a_failed_page_s_rows(server, tmp_path):
    rules = rule_set(server, {"name": "row", "each": "li", "fields": {"name": "b"}})
    server.html("/", "<li><b>a</b><li>")
    await crawl(rules, state=tmp_path)
    server.html("/", "<li><b>a</b><li><b>b</b>")
    assert (await crawl(rules, state=tmp_path, retry=True)).names == ["a", "b"]


async def test_pages_are_archived_and_broken_links_know_their_holders(server, tmp_path):
    server.links("/", "/item/0", "/gone")
    server.html("/item/0", "<h1>kept page</h1><a href=/gone>gone</a>")
    await crawl(rule_set(server), state=tmp_path / "state", outputs=[f"{tmp_path}/pages/"])
    assert any(b"kept page" in path.read_bytes() for path in (tmp_path / "pages").rglob("*.html"))
    with Results(rule_set(server), tmp_path / "state") as results:
        assert results.broken_links() == [
            (f"{server.url}/gone", "HTTP 404", [f"{server.url}/", f"{server.url}/item/0"])
        ]
        assert sum(pages for _, pages in results.throughput()) == 2


async def test_revisit_reuses_a_page_that_was_reached_by_a_redirect(server, tmp_path):
    names = server.catalogue(1)
    server.links("/", "/old")
    server.redirect("/old", "/item/0")
    for _ in range(3):
        assert (await crawl(rule_set(server, revisit="1h"), state=tmp_path)).names == names
    assert (len(server.asked("/old")), len(server.asked("/item/0"))) == (1, 1)
    server.links("/old", "/")
    assert (await crawl(rule_set(server, revisit="1ms"), state=tmp_path)).names == []


@pytest.mark.parametrize("setting", [{"cookies": {"shop": "de"}}, {"headers": {"X-Shop": "de"}}, {"user_agent": "de"}])
async def test_nothing_is_reused_for_another_visitor(server, tmp_path, setting):
    server.catalogue(1)
    for keys, asked in (({}, 1), (setting, 2), (setting | {"retries": 1}, 2)):
        await crawl(rule_set(server, revisit="1h", **keys), state=tmp_path)
        assert len(server.asked("/item/0")) == asked


async def test_nothing_is_reused_past_a_new_processor(server, tmp_path):
    server.catalogue(1)
    await crawl(rule_set(server), state=tmp_path)
    crawled = await crawl(rule_set(server, revisit="1h"), state=tmp_path, plugins=[lambda _: {"name": "new"}])
    assert crawled.names == ["new"]


@pytest.mark.parametrize("failing_crawls", [1, 2])
@pytest.mark.parametrize("key", [{}, {"key": "name"}])
async def test_what_a_failing_crawl_left_in_doubt_is_settled_by_the_next(server, tmp_path, key, failing_crawls):
    rules = rule_set(server, ITEM | key, retries=0)
    names = server.catalogue(4)
    await crawl(rules, state=tmp_path)
    reported = []
    for status in [500] * failing_crawls + [200, 200]:
        server.catalogue(3)
        server.html("/item/1", f"<h1>{names[1]}</h1>", status=status)
        server.html("/item/2", "", status=404)
        assert len((await crawl(rules, state=tmp_path)).records) == 1 + (status == 200)
        reported += changes(rules, tmp_path).items()
    assert sorted(reported) == [(names[2], "removed"), (names[3], "removed")]


async def test_a_sitemap_that_is_dead_for_one_crawl_removes_nothing(server, tmp_path):
    names = server.catalogue(2)
    server.html("/", "")
    entries = "<sitemap><loc>/0.txt</loc></sitemap><sitemap><loc>/1.txt</loc></sitemap>"
    server.file("/sitemap.xml", f"<sitemapindex>{entries}</sitemapindex>", "text/xml")
    server.file("/0.txt", f"{server.url}/item/0", "text/plain")
    rules, found = rule_set(server, sitemaps=True), []
    for status in (200, 404, 200, 404, 404):
        server.file("/1.txt", f"{server.url}/item/1", "text/plain", status=status)
        crawled = await crawl(rules, state=tmp_path)
        found.append((changes(rules, tmp_path), "sitemap" in crawled.notes))
    assert found[1:] == [({}, True), ({}, False), ({}, True), ({names[1]: "removed"}, False)]


async def test_a_follow_that_never_gave_a_link_is_pointed_out_also_when_pages_are_reused(server, tmp_path):
    server.catalogue(2)
    rules = rule_set(server, {"name": "list", "match": "/", "follow": ["a", "a.nxet"]}, ITEM, revisit="1h")
    for _ in range(2):
        assert (await crawl(rules, state=tmp_path)).notes.count("gave no link") == 1


async def test_a_follow_that_stops_working_is_pointed_out_under_revisit(server, tmp_path):
    server.catalogue(1)
    rules = rule_set(server, {"name": "list", "match": "/", "follow": "a"}, ITEM, revisit="0ms")
    assert "gave no link" not in (await crawl(rules, state=tmp_path)).notes
    server.html("/", "<p>moved</p>")
    assert "gave no link" in (await crawl(rules, state=tmp_path)).notes


async def test_retry_asks_for_a_lost_sitemap_again(server, tmp_path):
    names = server.catalogue(1)
    server.html("/", "")
    for status, retry in ((200, False), (404, False), (200, True)):
        server.file("/sitemap.xml", f"{server.url}/item/0", "text/plain", status=status)
        crawled = await crawl(rule_set(server, sitemaps=True), state=tmp_path, retry=retry)
    assert crawled.names == names


@pytest.mark.parametrize("reuse", ["revisit", "cache"])
async def test_nothing_is_reused_for_another_saved_session(server, tmp_path, reuse):
    server.handle("/item/0", lambda request: html_reply(f"<h1>{request.cookies['user']}</h1>"))
    keys = {"start": f"{server.url}/item/0", "login": {"state": str(tmp_path / "me.json"), "check": "h1"}}
    rules = rule_set(server, **keys, **{"revisit": "1h"} if reuse == "revisit" else {})
    for user in ("alice", "bob", "bob"):
        write_state(tmp_path / "me.json", {"cookies": [{"name": "user", "value": user, "domain": "127.0.0.1"}]})
        plugins = [Cache(tmp_path / "cache")] if reuse == "cache" else []
        assert (await crawl(rules, state=tmp_path, plugins=plugins)).names == [user]
    assert len(server.asked("/item/0")) == 2
