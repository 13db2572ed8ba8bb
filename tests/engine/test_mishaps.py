"""What goes wrong for one URL, one plugin or one run costs no more than that."""

import json

import pytest

from spa_crawler import Crawler, CrawlerError, parse
from tests.engine.crawling import ITEM, crawl, rule_set


async def test_quick_failures_do_not_stop_a_rule_whose_good_pages_are_slower(server):
    names = server.catalogue(30, delay=0.3)
    for number in range(1, 12):
        server.html(f"/item/{number}", "no", status=403)
    crawled = await crawl(rule_set(server, concurrency=12))
    assert crawled.names == [names[0], *names[12:]]
    assert crawled.summary.stopped is None


async def test_a_redirect_to_a_dead_host_fails_that_page_alone(server, new_server):
    names = server.catalogue(3)
    dead = new_server()
    dead.close()
    server.redirect("/item/0", f"{dead.url}/item/0")
    hosts = [{"host": f"127.0.0.1:{each.port}"} for each in (server, dead)]
    crawled = await crawl(rule_set(server, robots=False, retries=1, scope={"allow": hosts}))
    assert (crawled.names, crawled.failed, crawled.summary.state) == (names[1:], {"host unreachable": 1}, "finished")


async def test_a_url_that_its_via_cannot_serve_fails_alone(server):
    server.links("/", "/127.0.0.1/1", "/a%20b/1")
    server.json("/api", {"name": "One"})
    rule = {"match": "/{host}/1", "via": f"http://{{host}}:{server.port}/api", "fields": {"name": {"json": "name"}}}
    crawled = await crawl(rule_set(server, rule))
    assert (crawled.names, crawled.failed) == (["One"], {"bad via URL": 1})


def test_via_sends_a_graphql_int_as_a_number():
    body = {
        "query": "query($n: Int!, $id: ID) { item(n: $n, id: $id) { name } }",
        "variables": {"n": "{n}", "id": "{n}"},
    }
    rule = {"match": "/item/{n}", "fetch": "http", "via": {"url": "/graphql", "json": body}}
    [parsed] = parse({"start": "https://shop.example/", "rules": [rule]}).rules
    assert json.loads(parsed.via_link("https://shop.example/item/7").body)["variables"] == {"n": 7, "id": "7"}


async def test_middleware_that_raises_fails_its_url_alone(server):
    class Flaky:
        def wrap(self, fetcher):
            self.inner, self.aclose = fetcher, fetcher.aclose
            return self

        async def fetch(self, request):
            if request.url.endswith("/item/0"):
                raise ConnectionResetError("gone")
            return await self.inner.fetch(request)

    names = server.catalogue(2)
    crawled = await crawl(rule_set(server, retries=1), plugins=[Flaky])
    assert (crawled.names, crawled.failed) == (names[1:], {"the fetcher raised ConnectionResetError": 1})


@pytest.mark.parametrize("method", ["on_open", "on_idle", "on_error", "on_close", "write"])
async def test_a_hook_or_sink_that_raises_is_named_and_loses_nothing(server, tmp_path, method):
    names = server.catalogue(3)
    server.html("/item/0", "no", status=403)
    plugin = type("Mine", (), {method: lambda *_: 1 / 0})
    with pytest.raises(CrawlerError, match=rf"Mine.{method} \(test_mishaps.py:\d+\) raised ZeroDivision") as raised:
        await crawl(rule_set(server), state=tmp_path, plugins=[plugin])
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert (await crawl(rule_set(server), state=tmp_path)).names == names[1:]


async def test_on_idle_may_be_an_async_generator(server):
    class More:
        async def on_idle(self):
            yield f"{server.url}/item/1"

    names = server.catalogue(2)
    assert (await crawl(rule_set(server, start=f"{server.url}/item/0"), plugins=[More])).names == names


async def test_urls_added_to_a_start_file_join_the_unfinished_crawl(server, tmp_path):
    names = server.catalogue(3)
    file, state = tmp_path / "urls.txt", tmp_path / "state"
    file.write_text(f"{server.url}/item/0\n")
    with pytest.raises(CrawlerError):
        unwritable = type("Full", (), {"write": lambda *_: 1 / 0})
        await crawl(rule_set(server, start={"file": str(file)}), state=state, plugins=[unwritable])
    file.write_text("".join(f"{server.url}/item/{number}\n" for number in range(3)))
    assert (await crawl(rule_set(server, start={"file": str(file)}), state=state)).names == names
    assert len(server.asked("/item/0")) == 1


async def test_a_start_files_password_is_sent_but_not_stored(server, tmp_path):
    server.catalogue(1)
    file = tmp_path / "urls.txt"
    file.write_text(f"http://me:made-up@127.0.0.1:{server.port}/item/0\n")
    await Crawler(rule_set(server, start={"file": str(file)}), state=tmp_path / "state").run()
    assert server.asked("/item/0")[0].headers["Authorization"] == "Basic bWU6bWFkZS11cA=="
    assert not any(b"made-up" in part.read_bytes() for part in (tmp_path / "state").iterdir())


def test_a_changed_password_is_no_change_to_the_rules():
    assert len({parse({"start": f"https://me:{word}@shop.example/"}).fingerprint() for word in ("old", "new")}) == 1


def test_a_variable_that_is_only_an_origin_is_shown(cli, server, monkeypatch):
    monkeypatch.setenv("SITE", server.url)
    monkeypatch.setenv("TOKEN", "made-up")
    run = cli("crawl", cli.config(start="${SITE}/?token=${TOKEN}", fetch="http", rules=[ITEM]))
    assert f"{server.url}/?token=[hidden]" in run.stderr
