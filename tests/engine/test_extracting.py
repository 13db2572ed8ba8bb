import asyncio
from dataclasses import replace
from types import MappingProxyType

import psutil

from spa_crawler import Page, machine
from spa_crawler.engine import extracting
from spa_crawler.extract import Extractor
from spa_crawler.model import Link
from tests.engine.crawling import rule_set


async def test_a_worker_process_gives_the_same_and_its_death_costs_nothing(server, monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 2)
    monkeypatch.setattr(extracting, "_BUSY_SHARE", 0)
    fields = {"name": "h1", "next": {"css": "a", "type": "url"}}
    rules = rule_set(server, {"fields": fields, "follow": [True, {"field": "next", "carry": ["name"]}]})
    page = Page(f"{server.url}/item/0", b"<h1>x</h1><a href=1>next</a><a href=2>last</a>")
    here = []

    class Counting(Extractor):
        def extract(self, *arguments):
            here.append(1)
            return super().extract(*arguments)

    pool, wanted = extracting.Extracting(rules), Extractor(rules).extract(page)
    pool.extractor = Counting(rules)
    try:
        async with asyncio.timeout(60):
            while True:
                here.clear()
                assert await pool.extract(page, Link(page.url)) == wanted
                if not here:
                    break
                await asyncio.sleep(0.02)
        unsendable = replace(page, body=b"<h1>y</h1><a href=3></a>", headers=MappingProxyType({}))
        async with asyncio.timeout(10):
            first = asyncio.create_task(pool.extract(unsendable, Link(page.url)))
            await asyncio.sleep(0.01)
            second = asyncio.create_task(pool.extract(page, Link(page.url)))
            assert await first == Extractor(rules).extract(unsendable)
            assert await second == wanted
        living = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
        [worker] = [child for child in living if "extract.worker" in " ".join(child.cmdline())]
        worker.kill()
        assert [await pool.extract(page, Link(page.url)) for _ in range(3)] == [wanted] * 3
    finally:
        await pool.aclose()
