import json
import shutil

import pytest
from aiohttp import web

from spa_crawler import Crawler, load
from spa_crawler.limits import MAX_SAVED_LIKE_FAILURES
from spa_crawler.testing import FailureSaver

PRODUCT = '<h1>Oolong</h1><b class="price">$4.50</b><i class="tag">green</i><a href="/p/2">next</a><a href="//x.test/">'
FIELDS = {"name": "h1", "price": {"css": ".price", "type": "number"}, "tags": {"css": ".tag", "many": True}}


@pytest.fixture
def shop(project, server):
    server.html("/p/1", PRODUCT)
    rules = [{"name": "product", "match": "/p/*", "fields": FIELDS}, {"name": "help", "match": "/help"}]
    project.write(server.url, *rules, fetch="http")
    project.record(f"{server.url}/p/1")
    server.seen.clear()
    return project


def test_record_and_test_from_the_command_line(cli, server):
    server.html("/p/1", PRODUCT)
    config = cli.config(start=server.url, fetch="http", rules=[{"name": "product", "fields": FIELDS}])
    run = cli("record", config, "/p/1", "/missing")
    assert run.returncode == 1 and "1 record, 1 link" in run.stderr and "HTTP 404" in run.stderr
    [case] = (cli.folder / "fixtures" / "site").glob("[!.]*")
    assert {path.name for path in case.iterdir()} == {"fixture.json", "page.html", "traffic.har", "expected.json"}
    assert json.loads((case / "expected.json").read_bytes()) == {
        "rule": "product",
        "records": [{"name": "Oolong", "price": 4.5, "tags": ["green"], "_url": f"{server.url}/p/1"}],
        "links": [f"{server.url}/p/2"],
    }
    assert cli("test", config).returncode == 0


def test_rules_without_a_fixture_are_listed(shop, server):
    for result in (shop.test(), shop.test("--render")):
        assert result.exit_code == 0 and "rules without a fixture: help\n" in result.output
    assert server.seen == []


def test_each_of_several_rule_sets_needs_fixtures(shop):
    shutil.copy(shop.config, "other.yaml")
    result = shop.test("other.yaml")
    assert result.exit_code == 1
    assert "1 passed" in result.output and "other.yaml: no fixtures" in result.output


def test_a_change_fails_until_it_is_updated(shop):
    shop.edit("name: h1", "name: .tag")
    result = shop.test()
    assert result.exit_code == 1 and 'field "name": expected "Oolong", actual "green"' in result.output
    result = shop.test("--update")
    assert result.exit_code == 0
    assert '-      "name": "Oolong",\n+      "name": "green",' in result.stdout
    assert shop.test().exit_code == 0 and shop.test("--update").stdout == ""


def test_a_failing_page_is_never_stored_as_expected(shop):
    shop.edit("name: h1", "name: h9")
    assert shop.test("--update").exit_code == 1
    assert shop.expected("p-1")["records"][0]["name"] == "Oolong"


def test_links_are_tested(shop, server):
    shop.edit("rate: none", "rate: none\nscope: {deny: /p/2}")
    assert shop.faults() == [f'link no longer followed: "{server.url}/p/2"']


def test_a_snapshot_does_not_vouch_for_another_way_to_fetch(shop):
    shop.edit("fetch: http", "fetch: browser")
    assert "Record it again" in shop.faults()[0]


def test_live_tells_broken_selectors_from_new_values(shop, server):
    server.html("/p/1", PRODUCT.replace("4.50", "5"))
    result = shop.test("--live")
    assert result.exit_code == 0 and "new values: price" in result.output
    assert shop.test("--live", "--update").exit_code == 0
    assert shop.expected("p-1")["records"][0]["price"] == 5 and shop.faults() == []
    server.html("/p/1", '<h1>Oolong</h1><b class="price-now">$5</b><i class="label">green</i>')
    result = shop.test("--live")
    assert result.exit_code == 1 and 'field "name"' not in result.output
    assert '".price" matched nothing. Closest: ".price-now"' in result.output
    assert '".tag" gave ["green"], and gives nothing today' in result.output
    assert 'linked to pages of rule "product"' in result.output


def test_pages_with_like_names_keep_their_own_folders(project, server):
    server.fallback = lambda request: web.Response(text=f"<h1>{request.path}</h1>", content_type="text/html")
    project.write(server.url, {"fields": {"path": "h1"}}, fetch="http")
    for _ in range(2):
        project.record(*(server.url + path for path in ("/a/b", "/a-b", "/A/b", "/茶", "/")))
    assert len(list(project.root.glob("site/*/fixture.json"))) == 5 and project.faults() == []


def test_carried_values_the_time_downloads_and_via(project, server, monkeypatch):
    server.html("/", '<li><a href="/p/7">Sencha</a></li><li><a href="/p/8">Assam</a></li>')
    server.redirect("/api", "/api/2", 307)
    server.json("/api/2", {"stock": 3, "photo": "/7.png"})
    row = {"title": "a", "link": {"css": "a", "type": "url"}}
    listing = {"name": "list", "match": "/", "each": "li", "fields": row, "follow": {"field": "link", "carry": "title"}}
    fields = {"title": {"from": "parent"}, "seen": {"from": "time"}, "photo": {"json": "photo", "type": "file"}}
    detail = {"name": "detail", "match": "/p/{id}", "via": {"url": "/api", "json": {"id": "{id}"}}, "fields": fields}
    project.write(server.url, listing, detail, fetch="http")
    project.record(f"{server.url}/p/7")
    project.record(f"{server.url}/p/9", carried={"title": "Given"})
    [found], [given] = project.expected("p-7")["records"], project.expected("p-9")["records"]
    assert (found["title"], given["title"]) == ("Sencha", "Given") and found["photo"].startswith("files/7-")
    assert project.faults() == project.faults(render=True) == []
    project.edit("url: /api", "url: /api/3")
    assert "no reply to POST" in project.faults(render=True)[0]


def test_failed_pages_are_saved_with_a_screenshot(cli, server):
    server.html("/", '<h1 class="title-new">Oolong</h1>')
    rule = {"fields": {"name": ".title"}}
    config = cli.config(start=server.url, retries=0, rules=[rule])
    assert cli("crawl", config, "--save-failures", "failed").returncode == 1
    assert (cli.folder / "failed/site/index/screenshot.png").read_bytes().startswith(b"\x89PNG")
    run = cli("test", config, "--fixtures", "failed")
    assert run.returncode == 1 and ".title-new" in run.stderr


async def test_a_failure_does_not_replace_a_recorded_page(shop, server):
    server.links("/", "/p/1")
    server.html("/p/1", "Down for repairs", status=403)
    rules = load(shop.config)
    await Crawler(rules, plugins=[FailureSaver(rules, shop.root)], inspect=True).run()
    assert shop.expected("p-1")["records"] and not shop.expected("p-1.failed")["records"]
    assert shop.faults() == ["the page's status is 403"]


async def test_saved_failures_are_bounded(project, server):
    server.catalogue(MAX_SAVED_LIKE_FAILURES + 5)
    project.write(server.url, {"match": "/item/*", "fields": {"name": "h2"}}, fetch="http")
    rules = load(project.config)
    summary = await Crawler(rules, plugins=[FailureSaver(rules, project.root)], inspect=True).run()
    assert summary.stats.failed > MAX_SAVED_LIKE_FAILURES == len(list(project.root.glob("site/*/fixture.json")))
    project.edit("h2", "h1")
    assert project.faults(update=True) == project.faults() == []
