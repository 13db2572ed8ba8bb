import asyncio
from typing import NamedTuple

import pytest

from spa_crawler.extract import Extractor
from spa_crawler.fetchers.browser import BrowserFetcher
from spa_crawler.fetchers.network import Network
from spa_crawler.fetchers.protocol import Request
from spa_crawler.model import Extraction, Page
from spa_crawler.rules import Scope, parse
from tests.server import Server

# Lets a page's script say `show("text")`.
SHOW = "<script>const show = (text) => { document.querySelector('h1').textContent = text }</script>"


class Result(NamedTuple):
    page: Page
    found: Extraction

    @property
    def value(self):
        assert not self.found.problems
        return self.found.records[0]["v"]


def fetcher_for(url, replay=None, **settings):
    rules = parse({"start": url, "concurrency": 1, **settings})
    return BrowserFetcher(Network(rules, Scope(rules)), replay)


class Stage:
    """One tab for many tests, each of which gets a server and a rule name of its own."""

    def __init__(self, runner, fetcher, server):
        self.server = server
        self._runner, self._fetcher = runner, fetcher

    def serve(self, path, markup, script="", **options):
        self.server.html(path, f"<meta charset=utf-8><body>{markup}{SHOW}<script>{script}</script>", **options)

    def get(self, path="/", v="h1", rule=None, **options):
        rule = {"name": f"at{self.server.port}", "fields": {"v": v}, **(rule or {})}
        rules = parse({"start": self.server.url, "rules": [rule]})
        reader = Extractor(rules).reader()
        request = Request(self.server.url + path, rule=rules.rules[0], reader=reader, **options)
        page = self._runner.run(self._fetcher.fetch(request))
        return Result(page, reader.read(page))

    def run(self, script, markup="<h1>early</h1>", **options):
        self.serve("/", markup, script)
        return self.get(**options)


@pytest.fixture(scope="module")
def shared_browser():
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        home = Server()
        fetcher = fetcher_for(home.url)
        yield runner, fetcher
        runner.run(fetcher.aclose())
        home.close()


@pytest.fixture
def stage(shared_browser, server):
    server.json("/api", "real", delay=0.05)
    server.json("/never", 1, delay=120)
    return Stage(*shared_browser, server)
