import asyncio

import pytest
from aiohttp import web

from spa_crawler import Fault, FetchError, Page, Results
from spa_crawler.engine.judge import MOST_CRASHES
from spa_crawler.errors import OutputError
from spa_crawler.model import Exchange
from tests.engine.crawling import ITEM, crawl, rule_set
from tests.server import html_reply

ROWS = {"name": "row", "each": "li", "fields": {"name": "b", "size": {"css": "i", "optional": True}}}


@pytest.mark.parametrize(("status", "attempts"), [(500, 3), (408, 3), (403, 1), (400, 1)])
async def test_only_passing_faults_are_retried(server, status, attempts):
    server.html("/", "", status=status)
    crawled = await crawl(rule_set(server, retries=2))
    assert (crawled.failed, len(server.asked("/"))) == ({f"HTTP {status}": 1}, attempts)


@pytest.mark.parametrize("script", ["for (;;);", "for (;;) alert(1)"])
async def test_a_page_that_never_yields_costs_one_deadline(server, script):
    server.html("/", f"<h1>x</h1><script>{script}</script>")
    crawled = await crawl(rule_set(server, fetch="browser", timeout="5s"))
    assert (crawled.failed, len(server.asked("/"))) == ({"page frozen": 1}, 1)


async def test_markers_of_missing_and_refused_pages(server):
    names = server.catalogue(2)
    server.html("/item/0", "<p class=lost></p>")
    replies = iter(["<p class=captcha></p>", f"<h1>{names[1]}</h1>"])
    server.handle("/item/1", lambda _: html_reply(next(replies)))
    crawled = await crawl(rule_set(server, ITEM | {"not_found": ".lost", "blocked": ".captcha"}))
    assert (crawled.names, crawled.skipped, crawled.summary.ok) == (names[1:], {"dead link": 1}, True)


async def test_a_failed_page_keeps_its_whole_rows_its_other_rows_and_its_links(server, tmp_path):
    server.html("/", "<li><b>whole</b><li><i>9</i></li><a href=/next>next</a>")
    server.html("/next", "<li><b>further</b>")
    rules = rule_set(server, ROWS)
    crawled = await crawl(rules, state=tmp_path)
    assert (crawled.names, crawled.summary.stats.failed) == (["further", "whole"], 1)
    assert crawled.summary.rules[0].filled == {"name": 2, "size": 0}
    with Results(rules, tmp_path) as results:
        assert [row["size"] for row in results.incomplete()] == ["9"]


async def test_a_key_is_written_once_and_a_conflict_is_reported(server):
    server.html("/", "<li><b>a</b><i>1</i><li><b>b</b></li><a href=/next>next</a>")
    server.html("/next", "<li><b>a</b><i>2</i><li><b>b</b>")
    keyed, plain = [await crawl(rule_set(server, ROWS | key)) for key in ({"key": "name"}, {})]
    assert (keyed.names, plain.names) == (["a", "b"], ["a", "a", "b", "b"])
    assert '"size" is "1"' in keyed.notes and not plain.notes


async def test_a_mistyped_selector_stops_the_crawl_and_its_mending_starts_afresh(server, tmp_path):
    names = server.catalogue(50)
    stopped = await crawl(rule_set(server, ITEM | {"fields": {"name": "h2"}}, concurrency=2), state=tmp_path)
    assert "first 10 pages" in stopped.summary.stopped and stopped.summary.stats.pending >= 38
    assert (await crawl(rule_set(server), state=tmp_path)).names == names


async def test_a_list_that_is_rightly_empty_is_a_result(server, tmp_path):
    rules = rule_set(server, {"each": "li", "empty": ".none", "fields": {"name": "."}})
    output = tmp_path / "out.jsonl"
    for markup, ok, lines in (("<li>a", True, 1), ("<p>", False, 1), ("<p class=none>", True, 0)):
        server.html("/", markup)
        crawled = await crawl(rules, state=tmp_path / "state", outputs=[output])
        assert (crawled.summary.ok, len(output.read_text().splitlines())) == (ok, lines)


async def test_a_page_that_failed_and_then_met_no_rule_empties_no_output(server, tmp_path):
    rules, output = rule_set(server, {"when": "main", "fields": {"name": "h1"}}), tmp_path / "out.jsonl"
    for markup, retry in (("<main><h1>a", False), ("<main>", False), ("<p>Back soon", True)):
        server.html("/", markup)
        crawled = await crawl(rules, state=tmp_path / "state", outputs=[output], retry=retry)
    assert (crawled.summary.ok, len(output.read_text().splitlines())) == (False, 1)


async def test_exporting_a_crawl_whose_rules_never_applied_empties_no_output(server, tmp_path):
    server.html("/", "<p>Back soon")
    output = tmp_path / "out.jsonl"
    output.write_text("{}\n")
    await crawl(rules := rule_set(server), state=tmp_path / "state")
    with Results(rules, tmp_path / "state") as results, pytest.raises(OutputError, match="no record"):
        results.export([output])
    assert output.read_text() == "{}\n"


async def test_a_rule_that_matches_nothing_is_pointed_out(server):
    server.catalogue(1)
    crawled = await crawl(rule_set(server, ITEM | {"match": "/iten/*"}))
    assert crawled.summary.barren and not crawled.summary.ok
    assert 'Rule "item" matched no page' in crawled.notes


class Scripted:
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    async def fetch(self, request):
        self.asked.append(request.url)
        return await self.answer(request)

    async def aclose(self):
        pass


async def test_a_page_that_always_crashes_the_browser_fails_alone(server):
    crashes = 0

    async def answer(request):
        nonlocal crashes
        before = crashes
        await asyncio.sleep(0.01 if request.url.endswith("/0") else 0.03)
        crashes += request.url.endswith("/0")
        if crashes != before:
            raise FetchError("browser crashed", fault=Fault.CRASH)
        return Page(request.url, b"<h1>fine</h1>")

    fetcher = Scripted(answer)
    start = [f"{server.url}/item/{number}" for number in range(6)]
    crawled = await crawl(rule_set(server, start=start, robots=False, retries=0), fetcher=fetcher)
    assert (len(crawled.records), crawled.failed) == (5, {"browser crashed": 1})
    assert fetcher.asked.count(start[0]) == MOST_CRASHES


async def test_behind_a_call_that_keeps_failing_only_full_records_are_kept(server):
    async def answer(request):
        body = b"<li><b>full</b><i>1</i><li><b>gap</b>"
        return Page(request.url, body, failed_calls=(Exchange(f"{server.url}/api/sizes", 500),))

    fetcher = Scripted(answer)
    crawled = await crawl(rule_set(server, ROWS, robots=False, retries=2), fetcher=fetcher)
    assert (crawled.names, crawled.failed, len(fetcher.asked)) == (["full"], {"a data call failed": 1}, 3)
    assert "/api/sizes" in crawled.records[0]["_warnings"][0]
    assert crawled.summary.rules[0].warned == 1


async def test_secrets_stay_out_of_the_state_and_the_summary(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "sesame-open")
    server.handle("/", lambda request: html_reply(f"<li><b>x</b><a href='/on?{request.query_string}'>on</a>"))
    server.handle("/on", lambda _: web.Response(status=403))
    crawled = await crawl(rule_set(server, ROWS, start=server.url + "/?key=${TOKEN}"), state=tmp_path)
    assert server.asked("/on?key=sesame-open") and crawled.records[0]["_url"].endswith("key=[hidden]")
    assert "sesame" not in repr(crawled.summary)
    assert not [path for path in tmp_path.iterdir() if b"sesame" in path.read_bytes()]


def test_a_credential_in_a_start_url_reaches_no_output(cli, server, monkeypatch):
    monkeypatch.setenv("KEY", "s3cr3tvalue")
    monkeypatch.setenv("WORD", "kettle")
    server.html("/", "<h1>kettle</h1>")
    start = server.url + "/?keyword=${WORD}&api_key=${KEY}"
    config = cli.config(start=start, fetch="http", rules=[{"fields": {"name": "h1"}}])
    assert cli("crawl", config, "-o", "out.jsonl", "-o", "pages/").returncode == 0
    assert server.asked("/?keyword=kettle&api_key=s3cr3tvalue")
    assert [record["_url"] for record in cli.records()] == [f"{server.url}/?keyword=kettle&api_key=[hidden]"]
    [page] = (cli.folder / "pages").iterdir()
    assert "s3cr3t" not in page.name + page.read_text()
