"""The fetcher that a rule set asks for: plain requests, a browser when one is needed, and signing in."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from spa_crawler.fetchers.protocol import Fetcher, Request
from spa_crawler.model import Page
from spa_crawler.rules import RuleSet, Scope

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser import BrowserFetcher


def build_fetcher(rules: RuleSet, scope: Scope | None = None) -> Fetcher:
    fetchers = _ByMode(rules, scope or Scope(rules))
    if rules.setup is None and rules.login is None:
        return fetchers
    from spa_crawler.fetchers.session import SignedIn

    return SignedIn(fetchers, rules, fetchers.sign_in, fetchers.adopt)


class _ByMode:
    def __init__(self, rules: RuleSet, scope: Scope) -> None:
        # With these comes aiohttp, which commands that fetch nothing do without.
        from spa_crawler.fetchers.http import HttpFetcher
        from spa_crawler.fetchers.network import Network

        self._network = Network(rules, scope)
        self._http = HttpFetcher(self._network)
        self._browser: BrowserFetcher | None = None
        self._state: Mapping[str, Any] | None = None

    async def fetch(self, request: Request) -> Page:
        is_plain = request.mode == "http" or request.kind != "page"
        page = await (self._http if is_plain else await self._browser_fetcher()).fetch(request)
        return replace(page, session=self._state) if request.inspect else page

    async def sign_in(self, log_in: bool) -> Mapping[str, Any]:
        from spa_crawler.fetchers.browser.signin import sign_in

        return await sign_in(await self._browser_fetcher(), self._network.rules, log_in, self._state)

    async def adopt(self, state: Mapping[str, Any]) -> None:
        self._state = state
        await self._http.adopt(state)
        if self._browser:
            await self._browser.adopt(state)

    async def aclose(self) -> None:
        async with AsyncExitStack() as stack:
            for part in (self._network, self._http, self._browser):
                if part:
                    stack.push_async_callback(part.aclose)

    async def _browser_fetcher(self) -> "BrowserFetcher":
        if self._browser is None:
            from spa_crawler.fetchers.browser import BrowserFetcher

            self._browser = BrowserFetcher(self._network)
            if self._state:
                await self._browser.adopt(self._state)
        return self._browser
