import socket
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from spa_crawler.politeness.pacing import retry_after
from tests.engine.crawling import ITEM, crawl, rule_set
from tests.server import html_reply
from tests.services import free_port


def are_spaced(requests, began, seconds=0.33):
    """Counted from the start, since a request that the server notices late would shorten the gap to the next."""
    times = sorted(seen.at for seen in requests)
    return len(times) > 1 and all(at - began >= number * seconds for number, at in enumerate(times))


@pytest.mark.parametrize("budget", ["host", "rule", "limit", "crawl-delay"])
async def test_requests_are_spaced_from_the_first(server, budget):
    names = server.catalogue(4)
    rate = {"rate": "3/s"}
    if budget == "crawl-delay":
        server.file("/robots.txt", "User-agent: spa-crawler\nCrawl-delay: 0.34", "text/plain")
    keys = {"host": rate, "limit": {"limits": [{"match": "/item/*"} | rate]}}.get(budget, {})
    began = time.monotonic()
    crawled = await crawl(rule_set(server, ITEM | (rate if budget == "rule" else {}), **keys))
    assert crawled.names == names
    assert are_spaced(server.under("/item/"), began)


async def test_a_limit_without_a_match_covers_all_hosts(new_server):
    servers = [new_server() for _ in range(4)]
    for server in servers:
        server.html("/item/0", "<h1>x</h1>")
    began = time.monotonic()
    await crawl(rule_set(servers[0], start=[f"{one.url}/item/0" for one in servers], limits=[{"rate": "3/s"}]))
    assert are_spaced([seen for one in servers for seen in one.under("/item/")], began)


async def test_redirect_hops_wait_their_turn_too(server):
    server.redirect("/", "/item/0")
    server.html("/item/0", "<h1>x</h1>")
    began = time.monotonic()
    await crawl(rule_set(server, rate="3/s"))
    assert are_spaced(server.asked("/") + server.asked("/item/0"), began)


@pytest.mark.parametrize("slowness", ["delay", "crawl-delay", "robots"])
async def test_a_slow_host_does_not_hold_up_another(new_server, slowness):
    slow, fast = new_server(), new_server()
    slow.catalogue(4, delay=1 if slowness == "delay" else 0)
    robots = "User-agent: *\nCrawl-delay: 0.6" if slowness == "crawl-delay" else ""
    slow.file("/robots.txt", robots, "text/plain", delay=2 if slowness == "robots" else 0)
    fast.catalogue(20)
    crawled = await crawl(rule_set(slow, start=[slow.url, fast.url], concurrency=2))
    assert len(crawled.records) == 24
    assert fast.seen[-1].at < slow.under("/item/")[2].at


async def test_barred_urls_use_up_no_turns(server):
    server.catalogue(400)
    server.file("/robots.txt", "User-agent: *\nDisallow: /item/\nAllow: /item/399", "text/plain")
    crawled = await crawl(rule_set(server, rate="1/s"))  # A turn for each would pass the test's deadline.
    assert (crawled.names, crawled.skipped) == (["Item 0399"], {"barred by robots.txt": 399})


async def test_retry_after_pauses_the_host_and_slows_it_down(server):
    names = server.catalogue(4)
    replies = iter([web.Response(status=503, headers={"Retry-After": "1"})])
    server.handle("/item/0", lambda _: next(replies, None) or html_reply(f"<h1>{names[0]}</h1>"))
    crawled = await crawl(rule_set(server, concurrency=1))
    refused, resumed, slowed, *_ = (seen.at for seen in server.under("/item/"))
    assert (crawled.names, crawled.summary.stats.retries) == (names, 1)
    assert resumed - refused > 0.95 and slowed - refused > 1.1


async def test_a_pause_of_hours_leaves_the_urls_pending(server):
    server.catalogue(3)
    server.html("/item/0", "", status=429, headers={"Retry-After": "86400"})
    summary = (await crawl(rule_set(server, concurrency=1))).summary
    assert "Retry-After" in summary.stopped
    assert (summary.stats.pending, len(server.under("/item/"))) == (3, 1)


def test_retry_after_as_a_date_follows_the_server_s_clock():
    headers = {"retry-after": formatdate(1_000_030, usegmt=True), "date": formatdate(1_000_000, usegmt=True)}
    assert retry_after(headers) == 30
    assert 25 < retry_after({"retry-after": formatdate(time.time() + 30, usegmt=True)}) <= 30
    assert [retry_after({"retry-after": text}) for text in ("soon", "-1", "", "1.5")] == [None, None, None, 1.5]


@pytest.mark.parametrize(("status", "is_crawled"), [(404, True), (403, True), (429, False), (500, False)])
async def test_the_status_of_robots_txt(server, status, is_crawled):
    server.catalogue(1)
    server.file("/robots.txt", "User-agent: *\nDisallow: /", "text/plain", status=status)
    crawled = await crawl(rule_set(server, retries=1))
    assert (bool(server.asked("/")), crawled.summary.ok) == (is_crawled, is_crawled)
    assert len(server.asked("/robots.txt")) == (1 if is_crawled else 2)


async def test_a_host_that_goes_down_keeps_its_urls_pending(new_server, tmp_path):
    server = new_server(port=free_port())
    names = server.catalogue(30)
    rules = rule_set(server, concurrency=2)

    def close_server(record):
        server.close()
        return record

    first = await crawl(rules, state=tmp_path, plugins=[close_server])
    assert "unreachable" in first.summary.stopped
    assert first.summary.stats.pending > 20 and not first.failed
    new_server(port=server.port).catalogue(30)
    assert (await crawl(rules, state=tmp_path)).names == names


async def test_a_host_that_never_answers_fails_in_the_second_run(server, tmp_path):
    names = server.catalogue(2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        rules = rule_set(server, start=[server.url, f"http://127.0.0.1:{unheard.getsockname()[1]}/"])
        first, second = [await crawl(rules, state=tmp_path) for _ in range(2)]
    assert (first.names, first.summary.state, first.summary.stats.pending) == (names, "unfinished", 1)
    assert (second.names, second.summary.state, second.failed) == (names, "finished", {"host unreachable": 1})
