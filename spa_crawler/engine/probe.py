"""Single pages, fetched as a crawl would fetch them but with no store."""

from dataclasses import replace
from typing import Self

from spa_crawler import urls
from spa_crawler.engine.visitor import Diverted, Visit, Visitor
from spa_crawler.errors import Fault, FetchError, UsageError
from spa_crawler.fetch import Fetcher
from spa_crawler.fetch.faults import too_many_redirects
from spa_crawler.model import Extraction, Link, Mode, Page
from spa_crawler.plugins import Plugins
from spa_crawler.rules import RuleSet


class Probe:
    def __init__(self, rules: RuleSet, fetcher: Fetcher | None = None) -> None:
        self._visitor = Visitor(rules, Plugins(rules), fetcher)
        self.rules, self.scope, self.extractor = rules, self._visitor.scope, self._visitor.extractor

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
