"""The fetcher that renders."""

from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from spa_crawler.errors import Fault, FetchError, Refused
from spa_crawler.fetchers.browser.gate import Undrawn
from spa_crawler.fetchers.browser.habits import Habits
from spa_crawler.fetchers.browser.interact import BeganElsewhere
from spa_crawler.fetchers.browser.pool import Pool
from spa_crawler.fetchers.browser.replay import Replay
from spa_crawler.fetchers.browser.routing import Routers
from spa_crawler.fetchers.browser.tab import Tab
from spa_crawler.fetchers.browser.visit import Visit, can_route
from spa_crawler.fetchers.network import Network
from spa_crawler.fetchers.protocol import Request
from spa_crawler.model import Page
from spa_crawler.urls import resolve, without_anchor


class BrowserFetcher:
    def __init__(self, network: Network, replay: Replay | None = None) -> None:
        self._network = network
        self._replay = replay
        self._pool = Pool(network, replay, network.rules.browser.headed)
        self._habits: defaultdict[str | None, Habits] = defaultdict(Habits)
        self._routers = Routers()

    async def fetch(self, request: Request) -> Page:
        if resolve(request.url) is None:
            raise Refused("not http(s)", request.url)
        habits = self._habits[request.rule.name if request.rule else None]
        while True:
            with suppress(BeganElsewhere):  # Each time a tab is given up, and a new one has nothing to compare.
                return await self._attempt(request, habits)

    async def _attempt(self, request: Request, habits: Habits) -> Page:
        async with self._pool.lease(prefer=lambda tab: can_route(tab, request)) as tab:
            try:
                async with tab.attempt(request, habits):
                    page = await Visit(tab, request, self._routers, self._replay.now if self._replay else None).run()
                    if self._network.shares_cookies:
                        self._network.jar.adopt(await tab.page.context.cookies())
                    return page
            except Undrawn as undrawn:
                reply = undrawn.reply
                hops = [*tab.passage.replies[:-1], reply] if request.inspect else []
                page = Page(without_anchor(reply.url), reply.body, reply.status, reply.headers, request.url, "browser")
                return replace(page, responses=tuple(hops))

    async def adopt(self, state: Mapping[str, Any]) -> None:
        self._pool.adopt(state)

    @asynccontextmanager
    async def blank_tab(
        self, timeout: float, state: Mapping[str, Any] | None = None, headed: bool = False
    ) -> AsyncIterator[Tab]:
        """A tab with no scope, and no state but the given one, for signing in."""
        async with AsyncExitStack() as stack:
            pool = self._pool
            if headed and not self._network.rules.browser.headed:
                pool = Pool(self._network, self._replay, headed=True)
                stack.push_async_callback(pool.aclose)
            tab = await stack.enter_async_context(pool.lease_blank(state))
            try:
                async with tab.attempt(Request("http://localhost/", timeout=timeout), Habits()):
                    tab.passage.any_status = True
                    yield tab
            except Undrawn as undrawn:
                reply = undrawn.reply
                raise FetchError(
                    "not a page", f"{reply.url} answered {reply.status} with no HTML", Fault.LASTING
                ) from None

    async def aclose(self) -> None:
        await self._pool.aclose()
