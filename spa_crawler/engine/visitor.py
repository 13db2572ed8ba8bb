"""One link, fetched politely and read: all of a URL's life that needs no store."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from copy import copy
from dataclasses import dataclass, replace

from spa_crawler import urls
from spa_crawler.engine.extracting import Extracting
from spa_crawler.errors import CrawlerError, Fault, FetchError, Refused
from spa_crawler.fetchers import Fetcher, Request
from spa_crawler.fetchers.faults import PROXY_UNREACHABLE
from spa_crawler.fetchers.stack import build_fetcher
from spa_crawler.limits import MAX_URL_LENGTH
from spa_crawler.model import Extraction, Link, Mode, Page
from spa_crawler.plugins import Plugins
from spa_crawler.politeness.gate import RobotsGate
from spa_crawler.politeness.pacing import Ledger, Pacer, Paused
from spa_crawler.rules import Rule, RuleSet, Scope

OUT_OF_SCOPE = "out of scope"
ROBOTS = "barred by robots.txt"
TOO_LONG = "URL too long"
NO_CONTENT = (204, 205)


@dataclass(frozen=True, slots=True)
class Visit:
    page: Page
    extraction: Extraction | None  # None: by its status, it is no page to read.
    hopped: bool = False  # A further document was requested on the way.

    @property
    def is_sound(self) -> bool:
        found = self.extraction
        return found is not None and found.verdict == "page" and not found.problems and not found.redirect


class Diverted(Exception):
    """A redirect leads to a rule that fetches differently."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url


class Visitor:
    def __init__(
        self,
        rules: RuleSet,
        plugins: Plugins,
        fetcher: Fetcher | None = None,
        ledger: Ledger | None = None,
        *,
        inspect: bool = False,
        extracting: Extracting | None = None,
    ) -> None:
        self.rules, self.scope = rules, Scope(rules)
        self._extracting = extracting or Extracting(rules, plugins.parsers)
        self.extractor = self._extracting.extractor
        self.pacer = Pacer(rules, ledger)
        self.gate = RobotsGate(rules, self.pacer, self._fetch_robots)
        self.inspect = inspect
        self._fetcher = plugins.wrap(build_fetcher(rules, self.scope) if fetcher is None else _Paced(fetcher))

    def under(self, rules: RuleSet, plugins: Plugins) -> "Visitor":
        """Other rules on the same fetcher, for single pages."""
        other = copy(self)
        other._extracting = Extracting(rules, plugins.parsers, may_move=False)
        other.rules, other.scope, other.extractor = rules, Scope(rules), other._extracting.extractor
        return other

    async def visit(
        self, link: Link, mode: Mode, headers: Mapping[str, str] | None = None, *, patient: bool = False
    ) -> Visit:
        """Raises FetchError, Refused, Diverted or, unless `patient`, Paused."""
        rule = self.rules.rule_for(link.url) if link.kind == "page" else None
        sent = rule.via_link(link.url) if rule and rule.via else link
        await self._check_robots(sent.url)
        first = sent.url.partition("#")[0]
        hops: list[str] = []

        async def admit(url: str) -> None:
            if url.partition("#")[0] == first:
                await self.pacer.turn(self.pacer.budgets(url, rule), patient=patient or bool(hops))
                return
            hops.append(url)
            hop_rule = rule if sent is not link or link.kind != "page" else self._check_hop(url, rule)
            await self._check_robots(url)
            await self.pacer.turn(self.pacer.budgets(url, hop_rule), patient=True)

        reader = self.extractor.reader(link)
        timeout = self.rules.timeout_of(rule)
        request = Request(
            sent.url, sent.method, sent.body, headers or {}, link.kind, mode, rule, timeout, reader, admit, self.inspect
        )
        try:
            page = await self._fetch(request)
        except FetchError as error:
            is_elsewhere = bool(hops) and urls.split(hops[-1]).origin != urls.split(first).origin
            if is_elsewhere and error.fault is Fault.UNREACHABLE and error.reason != PROXY_UNREACHABLE:
                raise FetchError(error.reason, error.detail) from error  # The host that redirected is up.
            raise
        if link.kind != "page":
            return Visit(page, None)
        if sent is not link:
            page = replace(page, url=link.url, requested_url=link.url)
        elif page.url != link.url:
            self._check_arrival(page.url, link, rule)
        if not self._is_page(page, rule):
            return Visit(page, None, bool(hops))
        extraction = reader.read(page) if page.rendered else await self._extracting.extract(page, link)
        return Visit(page, extraction, bool(hops))

    def check_scope(self, url: str) -> None:
        if len(url) > MAX_URL_LENGTH:
            raise Refused(TOO_LONG, url[:200])
        if not self.scope.allows(url):
            raise Refused(OUT_OF_SCOPE, url)

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            for part in (self._fetcher, self._extracting, self.gate):
                stack.push_async_callback(part.aclose)

    def _is_page(self, page: Page, rule: Rule | None) -> bool:
        if 200 <= page.status < 300 and page.status not in NO_CONTENT:
            return True
        return any(page.status in known.statuses for known in (rule, *self.rules.rules_for(page.url)) if known)

    def _check_hop(self, url: str, rule: Rule | None) -> Rule | None:
        self.check_scope(url)
        target = self.rules.rule_for(url)
        # A hop with no rule may only be passing through, to fetch a cookie, say.
        if target is not None and not acts(rule) and self._differs(rule, target):
            raise Diverted(url)
        return target

    def _check_arrival(self, url: str, link: Link, rule: Rule | None) -> None:
        """Routers and custom fetchers arrive without any hop that could have been checked."""
        if urls.resolve(url) is None:
            raise FetchError("left the web", f"the page went on to {url[:200]}", Fault.LASTING)
        if not self.scope.covers_host(url) and urls.split(url).origin != urls.split(link.url).origin:
            raise Refused(OUT_OF_SCOPE, url)
        target = self.rules.rule_for(url)
        ignored = self.rules.scope.ignore_params
        moved = urls.identity(url, ignored) != urls.identity(link.url, ignored)
        if moved and not acts(rule) and self._differs(rule, target):
            raise Diverted(url)

    def _differs(self, rule: Rule | None, target: Rule | None) -> bool:
        if target is rule:
            return False
        if self.rules.mode_of(target) != self.rules.mode_of(rule):
            return True
        return target is not None and bool(target.browser_keys() or target.via or target.statuses)

    async def _check_robots(self, url: str) -> None:
        if self.rules.robots and not (await self.gate.robots(urls.split(url).origin)).allows(url):
            raise Refused(ROBOTS, url)

    async def _fetch_robots(self, url: str) -> Page:
        return await self._fetch(Request(url, kind="robots", mode="http", timeout=self.rules.timeout))

    async def _fetch(self, request: Request) -> Page:
        """A user's fetcher lets its own library's errors through. One URL's fault must not end every run."""
        try:
            return await self._fetcher.fetch(request)
        except (FetchError, Refused, Diverted, Paused, CrawlerError):
            raise
        except Exception as error:
            raise FetchError(f"the fetcher raised {type(error).__name__}", str(error)) from error


def acts(rule: Rule | None) -> bool:
    """Where a rule's own steps lead is no redirect, and could not be reached again by its URL alone."""
    return rule is not None and bool(rule.steps or rule.open)


class _Paced:
    """Keeps the rates for a fetcher of the user's own, which need not know of `admit`."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    async def fetch(self, request: Request) -> Page:
        await request.admit(request.url)
        admitted = {request.url}

        async def admit(url: str) -> None:
            if url in admitted:
                admitted.clear()
            else:
                await request.admit(url)

        return await self._fetcher.fetch(replace(request, admit=admit))

    async def aclose(self) -> None:
        await self._fetcher.aclose()
