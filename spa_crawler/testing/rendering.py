"""Fetching a fixture's page anew, with its recorded traffic in place of the network."""

import re
from contextlib import AsyncExitStack
from dataclasses import replace

from spa_crawler import urls
from spa_crawler.engine import Probe
from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers import Request
from spa_crawler.fetchers.browser import Replay
from spa_crawler.fetchers.faults import too_many_redirects
from spa_crawler.fetchers.network import Network
from spa_crawler.model import Exchange, Page
from spa_crawler.rules import BrowserSettings, RuleSet, Scope
from spa_crawler.testing.fixture import Fixture
from spa_crawler.testing.playback import Playback
from spa_crawler.testing.scrubber import Scrubber
from spa_crawler.testing.secrets import clean_page, clean_url, without_passwords, written_in

_INTEGRITY = re.compile(rb"(<(?:script|link)\b[^<>]*\s)(?=integrity\s*=)", re.IGNORECASE)


class Rendering:
    """A Fetcher for one fixture. `browser` names a real program, where `rules` may hold a stand-in for it."""

    def __init__(self, fixture: Fixture, rules: RuleSet, browser: BrowserSettings) -> None:
        self._fixture = fixture
        browser = rules.browser.model_copy(update={"executable": browser.executable, "endpoint": browser.endpoint})
        offline = {"robots": False, "rate": None, "limits": (), "proxy": (), "setup": None, "login": None}
        self._rules = rules.model_copy(update={**offline, "browser": browser})
        # The rule set still types and sends what it spells out.
        places = written_in(rules)
        self._scrubber = Scrubber({places[name]: name for name in fixture.origin.hidden if name in places})
        self.traffic = fixture.traffic()
        typed = [step.text or "" for rule in rules.rules for step in rule.steps]
        self.playback = Playback(self.traffic, [fixture.requested_url, *typed])

    async def page(self) -> Page:
        """Raises FetchError or Refused."""
        async with Probe(self._rules, self) as probe:
            page, _ = await probe.visit(replace(self._fixture.origin.link, url=self._fixture.requested_url))
        # A call that was still open when the page was recorded fails now. If that matters, the records show it.
        failed_calls = tuple(call for call in page.failed_calls if call.status)
        return clean_page(replace(page, fetched_at=self._fixture.recorded, failed_calls=failed_calls), self._scrubber)

    async def fetch(self, request: Request) -> Page:
        if request.mode == "http":
            return self._plain(request)
        from spa_crawler.fetchers.browser import BrowserFetcher

        async with AsyncExitStack() as stack:
            network = Network(self._rules, Scope(self._rules))
            stack.push_async_callback(network.aclose)
            browser = BrowserFetcher(network, replay=Replay(self._fixture.recorded, self._answer))
            stack.push_async_callback(browser.aclose)
            if self._fixture.session:
                await browser.adopt(self._fixture.session)
            return await browser.fetch(request)

    async def aclose(self) -> None:
        """Each fetch closes its own browser."""

    def _answer(self, method: str, url: str, body: bytes) -> Exchange | None:
        reply = self.playback.answer(
            method, clean_url(url, self._scrubber), without_passwords(self._scrubber.data(body))
        )
        if reply is None or reply.resource != "document":
            return reply and replace(reply, url=url)
        # A script with a stand-in in it no longer has the hash that the page names.
        return replace(reply, url=url, body=_INTEGRITY.sub(rb"\1data-", reply.body))

    def _plain(self, request: Request) -> Page:
        url, method, body = request.url, request.method, (request.body or "").encode()
        for _ in range(self._rules.redirects + 1):
            reply = self._answer(method, url, body)
            if reply is None:
                raise FetchError("not recorded", f"the fixture holds no reply to {method} {url}", Fault.LASTING)
            target = 300 <= reply.status < 400 and urls.resolve(reply.headers.get("location", ""), url)
            if not target or "location" not in reply.headers:
                return Page(url, reply.body, reply.status, reply.headers, request.url)
            url = target if "#" in target or "#" not in url else f"{target}#{url.partition('#')[2]}"
            if reply.status in (301, 302, 303):
                method, body = "GET", b""
        raise too_many_redirects(self._rules.redirects)
