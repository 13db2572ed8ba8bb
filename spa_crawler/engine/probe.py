"""Single pages, fetched as a crawl would fetch them but with no store."""

from copy import copy
from dataclasses import replace
from typing import Self

from spa_crawler import urls
from spa_crawler.engine.intake import Intake
from spa_crawler.engine.packing import Packer
from spa_crawler.engine.visitor import ROBOTS, Diverted, Visit, Visitor
from spa_crawler.errors import Fault, FetchError, UsageError
from spa_crawler.fetchers import Fetcher
from spa_crawler.fetchers.faults import too_many_redirects
from spa_crawler.model import Extraction, Link, Mode, Page, Record
from spa_crawler.plugins import Plugins
from spa_crawler.rules import RuleSet


class Probe:
    def __init__(self, rules: RuleSet, fetcher: Fetcher | None = None) -> None:
        self._plugins = Plugins(rules)
        self._use(Visitor(rules, self._plugins, fetcher))

    def _use(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._intake = Intake(visitor.rules, visitor.scope, visitor.pacer)
        self.rules, self.scope, self.extractor = visitor.rules, visitor.scope, visitor.extractor

    def under(self, rules: RuleSet) -> "Probe":
        """Other rules on this probe's browser, session and pace. It needs no closing of its own."""
        other = copy(self)
        other._use(self._visitor.under(rules, self._plugins))
        return other

    def barred(self, link: Link) -> str | None:
        """Why a crawl would not follow the link, as far as can be told without a request."""
        robots = self._visitor.gate.known(urls.split(link.url).origin) if self.rules.robots else None
        return self._intake.check(link).barred or (ROBOTS if robots and not robots.allows(link.url) else None)

    def processed(self, found: Extraction) -> list[Record]:
        """The records as a crawl would store them."""
        packer = Packer(self.rules, self._plugins.processors)
        return [record for record in map(packer.processed, found.records) if record is not None]

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._visitor.aclose()

    async def visit(self, url: str | Link, inspect: bool = False, mode: Mode | None = None) -> tuple[Page, Extraction]:
        """One attempt. An error status is a FetchError, and shortcuts are not taken."""
        link = Link(url) if isinstance(url, str) else url
        resolved = urls.resolve(link.url)
        if resolved is None:
            raise UsageError(f'"{link.url}" is not a valid http or https URL.')
        self._visitor.inspect = inspect
        for _ in range(self.rules.redirects + 1):
            try:
                visit = await self._visit(replace(link, url=resolved), mode)
            except Diverted as diverted:
                resolved = diverted.url
                continue
            if visit.extraction is None:
                raise FetchError(f"HTTP {visit.page.status}", visit.page.url, Fault.LASTING)
            if visit.extraction.redirect is None:
                return visit.page, visit.extraction
            resolved = visit.extraction.redirect
            self._visitor.check_scope(resolved)
        raise too_many_redirects(self.rules.redirects)

    async def _visit(self, link: Link, mode: Mode | None) -> Visit:
        is_plain = self.rules.mode_of(self.rules.rule_for(link.url)) == "http"
        return await self._visitor.visit(link, mode or ("http" if is_plain else "browser"), patient=True)
