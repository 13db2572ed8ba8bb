import asyncio
import subprocess
import sys
from contextlib import aclosing

import psutil
import pydantic
import pytest

import spa_crawler
from spa_crawler import Crawler, CrawlerError, RuleSetError
from tests.command import wait_until
from tests.engine.crawling import ITEM, crawl, rule_set


def children():
    return {child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE}


def test_every_public_name_can_be_imported():
    assert all(getattr(spa_crawler, name) for name in spa_crawler.__all__)
    assert callable(spa_crawler.fetch)


async def test_the_blocking_calls_work_inside_a_running_loop(server):
    names = server.catalogue(2)
    assert sorted(record["name"] for record in spa_crawler.crawl(rule_set(server))) == names
    assert spa_crawler.fetch(f"{server.url}/item/1", fetch="http").css("body").xpath("h1/text()").get() == names[1]


def test_the_blocking_calls_do_not_fail_in_silence(server, caplog):
    with pytest.raises(CrawlerError, match="404"):
        spa_crawler.crawl(rule_set(server))
    with pytest.raises(CrawlerError, match="404"):
        spa_crawler.fetch(server.url, fetch="http")
    server.catalogue(2)
    server.html("/item/1", "<p>no heading")
    assert len(spa_crawler.crawl(rule_set(server))) == 1
    assert "/item/1" in caplog.text


async def test_leaving_early_closes_the_browser_and_leaves_a_crawl_that_resumes(server, tmp_path):
    names = server.catalogue(12, delay=0.1)
    before = children()
    rules = rule_set(server, fetch="browser", concurrency=2)
    async with aclosing(Crawler(rules, state=tmp_path).records()) as records:
        await anext(records)
        assert children() - before
    wait_until(lambda: not children() - before, seconds=10)
    assert len(server.under("/item/")) < len(names)
    assert (await crawl(rule_set(server), state=tmp_path)).names == names


def test_a_script_that_breaks_out_of_the_loop_ends_cleanly(server):
    server.catalogue(200, delay=0.2)
    script = f"""
import asyncio, spa_crawler
async def main():
    rules = spa_crawler.parse({{"start": "{server.url}", "rate": "none", "concurrency": 2, "rules": [{ITEM}]}})
    async for record in spa_crawler.Crawler(rules).records():
        break
asyncio.run(main())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stderr) == (0, "")
    assert len(server.under("/item/")) < 100


async def test_records_as_a_strict_pydantic_model(server):
    class Item(pydantic.BaseModel, extra="forbid"):
        name: str
        source: str = pydantic.Field(alias="_url")

    server.catalogue(1)
    [item] = [item async for item in Crawler(rule_set(server)).records(Item)]
    assert (item.name, item.source) == ("Item 0000", f"{server.url}/item/0")


async def test_hooks_come_in_order_and_a_raising_processor_fails_its_page_alone(server):
    names = server.catalogue(2)
    events = []

    class Watcher:
        async def on_open(self, crawler):
            events.append(crawler.stats.done)

        def process(self, record):
            return {"name": record["name"], "share": 1 / int(record["name"][-1])}

        def on_error(self, failure):
            events.append(failure.reason)

        async def on_idle(self):
            await asyncio.sleep(0)
            events.append("idle")

        def on_close(self, summary):
            events.append(summary.state)

    crawled = await crawl(rule_set(server), plugins=[Watcher])
    assert crawled.records == [{"name": names[1], "share": 1, "_url": f"{server.url}/item/1", "_rule": "item"}]
    assert (events[0], events[2:]) == (0, ["idle", "finished"]) and "ZeroDivisionError" in events[1]


def test_plugins_are_named_in_yaml(cli, server):
    server.catalogue(1)
    (cli.folder / "mine.py").write_text("def shout(record):\n    return {'NAME': record['name'].upper()}\n")
    config = cli.config(start=server.url, fetch="http", plugins=["mine:shout"], rules=[ITEM])
    assert cli("crawl", config, "-o", "out.csv").returncode == 0
    assert (cli.folder / "out.csv").read_text("utf-8-sig").startswith("NAME,_url")


def test_an_object_that_is_no_plugin_is_refused(server):
    with pytest.raises(RuleSetError, match="does nothing"):
        Crawler(rule_set(server), plugins=[object()])
