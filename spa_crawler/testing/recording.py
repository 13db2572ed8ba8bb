"""Saving pages as fixtures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from spa_crawler import urls
from spa_crawler.engine import Probe
from spa_crawler.errors import FetchError, Refused, UsageError
from spa_crawler.extract import Document, Unreadable
from spa_crawler.model import Link, Page
from spa_crawler.rules import RuleSet, start_links
from spa_crawler.testing import fixture, places, secrets, variables
from spa_crawler.testing.files import FixtureError
from spa_crawler.testing.fixture import Fixture, Origin
from spa_crawler.testing.reading import Reader, Reading
from spa_crawler.testing.remnants import without_remnants
from spa_crawler.testing.scrubber import Scrubber

_MOST_PARENTS = 10  # Start pages that are searched for the link that carries a page's values.


@dataclass(frozen=True)
class Recorded:
    url: str
    path: Path | None = None  # None: the page could not be fetched.
    rule: str | None = None
    records: int = 0
    links: int = 0
    problems: list[str] = field(default_factory=list)  # With any, the fixture fails its test.
    warnings: tuple[str, ...] = ()  # The page still had work pending.


@dataclass(frozen=True)
class Cleaned:
    """A page with nothing secret left in it, and what the rules make of it."""

    origin: Origin
    page: Page
    reading: Reading

    def write(self, folder: Path) -> None:
        fixture.write(folder, self.origin, self.page, self.reading.found)


class Recorder:
    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules
        self._variables, self._of_variables = variables.choose(rules)
        self._reader = Reader(variables.reloaded(rules, self._variables.stand_ins))

    def save(self, link: Link, page: Page, root: Path, failure: str | None = None) -> Recorded:
        cleaned = self.clean(link, page, failure)
        folder = places.case_for(root / self._rules.name, cleaned.origin.link, failure is not None)
        cleaned.write(folder)
        found = cleaned.reading.found
        problems = [problem.detail or problem.reason for problem in cleaned.reading.problems]
        counts = len(found.records), len(found.links)
        return Recorded(link.url, folder, found.rule, *counts, problems, cleaned.page.warnings)

    def clean(self, link: Link, page: Page, failure: str | None = None) -> Cleaned:
        """Only a failure keeps its screenshot, and only if no secret can be read in it."""
        scrubber = Scrubber(secrets.stand_ins_for(self._rules, page, self._of_variables))
        clean, link = secrets.clean_page(page, scrubber), secrets.clean_link(link, scrubber)
        clean = without_remnants(clean, self._rules)
        if failure is None or any(scrubber.text(text) != text for text in _visible(page)):
            clean = replace(clean, screenshot=None)
        hidden = scrubber.used & secrets.written_in(self._rules).keys()
        origin = Origin(
            link,
            self._rules.path,
            self._reader.rows_of(clean),
            self._variables,
            sorted(hidden),
            failure and scrubber.text(failure),
            self._reader.links_of(clean),
        )
        return Cleaned(origin, clean, self._reader.read(clean, link))


async def record(
    rules: RuleSet, addresses: Sequence[str], folder: Path, carried: Mapping[str, Any] | None = None
) -> list[Recorded]:
    """Fetch the pages and keep each in folder/<rule set>/<case>/."""
    recorder = Recorder(rules)
    links = _Links(rules, list(dict.fromkeys(map(_checked, addresses))), carried or {})
    links.learn(_in_fixtures(rules, folder / rules.name))
    links.learn(start_links(rules))
    results = []
    async with Probe(rules) as probe:
        while links.waiting:
            link = await links.take(probe)
            try:
                page, found = await probe.visit(link, inspect=True)
            except (FetchError, Refused) as error:
                results.append(Recorded(link.url, problems=[str(error)]))
            else:
                links.learn(found.links)
                results.append(recorder.save(link, page, folder))
    return results


class _Links:
    """The pages to record, each as a crawl would meet it: with the values that its parent carries to it."""

    def __init__(self, rules: RuleSet, addresses: list[str], carried: Mapping[str, Any]) -> None:
        self._rules, self._carried = rules, carried
        self.waiting = {self._key(url): Link(url) for url in addresses}
        self._parents = (link for link in islice(start_links(rules), _MOST_PARENTS) if not link.listed)

    def learn(self, links: Iterable[Link]) -> None:
        for link in links:
            if (link.carried or link.listed) and (known := self.waiting.get(key := self._key(link.url))):
                self.waiting[key] = replace(known, carried=link.carried, listed=link.listed)

    async def take(self, probe: Probe) -> Link:
        while all(map(self._lacks_values, self.waiting.values())) and (parent := next(self._parents, None)):
            with suppress(FetchError, Refused):  # The missing value is reported with the page that needs it.
                self.learn((await probe.visit(parent))[1].links)
        ready = (key for key, link in self.waiting.items() if not self._lacks_values(link))
        link = self.waiting.pop(next(ready, None) or next(iter(self.waiting)))
        return replace(link, carried={**link.carried, **self._carried})

    def _lacks_values(self, link: Link) -> bool:
        fields = [field for rule in self._rules.rules_for(link.url)[:1] for field in rule.all_fields()]
        return not (link.carried or self._carried) and any(field.source == "parent" for field in fields)

    def _key(self, url: str) -> str:
        return urls.identity(url, self._rules.scope.ignore_params)


def _in_fixtures(rules: RuleSet, folder: Path) -> Iterator[Link]:
    for case in places.cases_in(folder) if rules.parent_fields else ():
        with suppress(FixtureError):
            saved = Fixture(case)
            for link in (saved.origin.link, *map(fixture.link_from, saved.expected().links)):
                yield replace(link, url=variables.revealed(link.url, rules, saved.origin.variables), listed=False)


def _checked(address: str) -> str:
    url = urls.resolve(address)
    if url is None:
        raise UsageError(f'"{address}" is not a valid http or https URL. Give one such as https://example.com/.')
    return url


def _visible(page: Page) -> Iterator[str]:
    for shown in filter(None, (page, page.frame)):
        with suppress(Unreadable):
            document = Document(shown)
            yield " ".join([document.text(), *document.select("//input[not(@type='hidden')]/@value")])
