"""What the pytest plugin does once it has found a fixture, or a test has asked for a page."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import pytest

from spa_crawler.blocking import run_in_thread
from spa_crawler.engine import Probe
from spa_crawler.errors import CrawlerError, FetchError, Refused
from spa_crawler.extract import Document
from spa_crawler.fetchers.cache import DAY, Cached
from spa_crawler.fetchers.stack import build_fetcher
from spa_crawler.model import Record
from spa_crawler.rules import RuleSet, load, parse
from spa_crawler.testing.compare import LINKS, PAGE, field_names, problems_of
from spa_crawler.testing.files import FixtureError
from spa_crawler.testing.fixture import Fixture
from spa_crawler.testing.suite import Result, Suite

_SUITES = pytest.StashKey[dict[tuple[Path, Path], Suite]]()


class FixtureFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        """The names come from the files alone, so that every xdist worker finds the same."""
        self.fields: list[str] = []
        with suppress(FixtureError):  # The test of the page reports it, and other tests still run.
            self.fields = field_names(*Fixture(self.path.parent).expected().records)
        for name in dict.fromkeys((*self.fields, LINKS, PAGE) if self.fields else (PAGE,)):
            item = FieldItem.from_parent(self, name=name)
            item.add_marker("spa_fixture")
            yield item

    @cached_property
    def result(self) -> Result:
        case = self.path.parent
        key = (_config_of(Fixture(case)), case.parents[1])
        suites = self.config.stash.setdefault(_SUITES, {})
        suite = suites[key] = suites.get(key) or Suite(*key)
        return run_in_thread(suite.render(case)) if self.config.getoption("spa_render") else suite.replay(case)


class FieldItem(pytest.Item):
    """One field of one fixture. `_links` is for its links, and `_page` for all else, such as a new field."""

    parent: FixtureFile

    def runtest(self) -> None:
        try:
            result = self.parent.result
        except CrawlerError as error:
            lines = [str(error)]
        else:
            own = (*self.parent.fields, LINKS) if self.parent.fields else ()
            is_unread = result.reading is None or (result.reading.found.rule is None and result.reading.problems)
            lines = [
                text
                for about, text in result.differences
                if is_unread or self.name == (about if about in own else PAGE)
            ]
        if lines:
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parents[1].name}/{self.path.parent.name}: {self.name}"


class PageSource:
    """Paths count from the current folder or, failing that, from pytest's root."""

    def __init__(self, config: pytest.Config) -> None:
        self._root = config.rootpath
        self._max_age = 0 if config.getoption("spa_refetch") else DAY

    def fetch(self, url: str, config: str | Path | None = None, fetch: str = "browser") -> Document:
        __tracebackhide__ = True
        try:
            rules = load(self._found(config)) if config else parse({"start": url.replace("${", "$${"), "fetch": fetch})
            return run_in_thread(self._fetch(rules, url))
        except (CrawlerError, FetchError, Refused) as error:
            raise pytest.fail.Exception(f"fetch_page: {error}") from None

    def records(self, config: str | Path, fixtures: str | Path | None = None) -> list[Record]:
        __tracebackhide__ = True
        suite = Suite(self._found(config), self._found(fixtures) if fixtures else None)
        if not suite.cases:
            pytest.fail(f"{config}: no fixtures in {suite.folder}. Save one with: spa-crawler record {config} URL")
        records = []
        for result in map(suite.replay, suite.cases):
            if result.reading is None or result.reading.problems:
                faults = problems_of(result.reading) if result.reading else result.differences
                pytest.fail(f"{result.case}: {'; '.join(fault.text for fault in faults)}")
            found = result.reading.found
            records += [{**record, "_rule": found.rule} for record in found.records]
        return records

    async def _fetch(self, rules: RuleSet, url: str) -> Document:
        cached = Cached(build_fetcher(rules), self._root / ".spa-crawler" / "cache", self._max_age, rules)
        async with Probe(rules, cached) as probe:
            page, _ = await probe.visit(url)
            return probe.extractor.document(page)

    def _found(self, path: str | Path) -> Path:
        return Path(path) if Path(path).exists() else self._root / path


def _config_of(fixture: Fixture) -> Path:
    """The rule set that it was recorded for or, if either has moved, the one that its folder is named after."""
    name, project = fixture.folder.parent.name, fixture.folder.parents[2]
    recorded = fixture.origin.config
    usual = [place / f"{name}{ending}" for place in (project, project / "configs") for ending in (".yaml", ".yml")]
    for path in [recorded, *usual] if recorded and recorded.stem == name else [*usual, recorded]:
        if path and path.is_file():
            return path
    raise FixtureError(f'{fixture.folder}: its rule set is not at {recorded}. Correct "config" in its fixture.json.')
