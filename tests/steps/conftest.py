import asyncio
from typing import NamedTuple

import pytest

from spa_crawler.extract import Extractor
from spa_crawler.fetchers.protocol import Request
from spa_crawler.fetchers.stack import build_fetcher
from spa_crawler.model import Extraction, Page
from spa_crawler.rules import parse
from tests.server import Server


class Read(NamedTuple):
    page: Page
    found: Extraction

    @property
    def values(self):
        assert not self.found.problems
        return [record["v"] for record in self.found.records]

    @property
    def paths(self):
        return sorted("/" + link.url.split("/", 3)[3] for link in self.found.links)


class Site:
    """One server and one browser for many tests."""

    def __init__(self, runner):
        self.server = Server()
        self.server.json("/api", 1, delay=0.02)
        self._runner = runner
        self.fetcher = runner.run(self._open())

    def read(self, markup, timeout=30, query="", **rule):
        """Serve the markup and apply a rule to it. By default the one field `v` is the heading, or the whole row."""
        self.server.html("/", f"<meta charset=utf-8><body>{markup}")
        self.server.seen.clear()
        rule = {"name": "it", "fields": {"v": {"xpath": "."} if "each" in rule else "h1"}, **rule}
        rules = parse({"start": self.server.url, "rules": [rule]})
        reader = Extractor(rules).reader()
        request = Request(f"{self.server.url}/{query}", rule=rules.rules[0], timeout=timeout, reader=reader)
        page = self._runner.run(self.fetcher.fetch(request))
        return Read(page, reader.read(page))

    async def _open(self):
        return build_fetcher(parse({"start": self.server.url, "concurrency": 1}))


@pytest.fixture(scope="module")
def site():
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        site = Site(runner)
        yield site
        runner.run(site.fetcher.aclose())
        site.server.close()
