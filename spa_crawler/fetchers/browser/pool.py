"""A bounded set of reused tabs, on a browser that is replaced when it dies or wears out."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, Page

from spa_crawler import machine
from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser import snapshot
from spa_crawler.fetchers.browser.chromium import Chromium, Launcher
from spa_crawler.fetchers.browser.page_script import page_script
from spa_crawler.fetchers.browser.replay import Replay
from spa_crawler.fetchers.browser.tab import Tab
from spa_crawler.fetchers.network import Network

# A tab that is kept has the site's scripts compiled, but Chromium, the driver and Playwright pile up memory for it.
TAB_PAGES = 150
BROWSER_PAGES = 2000
_WEIGH_EVERY = 50  # Pages.
_RENDERER_BYTES = 700_000_000
_BROWSER_BYTES = 1_000_000_000
_OPEN_SECONDS = 60
_CLOSE_SECONDS = 10


class Pool:
    def __init__(self, network: Network, replay: Replay | None, headed: bool) -> None:
        self._network = network
        self._replay = replay
        self._launcher = Launcher(network.rules, headed, offline=replay is not None)
        self._places = asyncio.Semaphore(network.rules.concurrency or machine.default_tabs())
        self._snapshot_script = snapshot.script_for(network.rules)
        self._state: Mapping[str, Any] | None = None
        self._idle: list[Tab] = []
        self._current: set[Tab] = set()  # Those that may be used again.
        self._starting: asyncio.Task[Chromium] | None = None
        self._browsers: set[Chromium] = set()
        self._chores: set[asyncio.Task[None]] = set()

    def adopt(self, state: Mapping[str, Any]) -> None:
        self._state = state
        self._retire_tabs()

    @asynccontextmanager
    async def lease(self, prefer: Callable[[Tab], bool]) -> AsyncIterator[Tab]:
        async with self._places:
            try:
                tab = self._take_idle(prefer) or await self._open(self._state, for_crawling=True)
            except FetchError:  # The browser had died unnoticed, which is no concern of this page.
                tab = await self._open(self._state, for_crawling=True)
            try:
                yield tab
            finally:
                self._give_back(tab)

    @asynccontextmanager
    async def lease_blank(self, state: Mapping[str, Any] | None) -> AsyncIterator[Tab]:
        """A tab that may open popups. It takes no place, as waiting pages may hold them all."""
        tab = await self._open(state, for_crawling=False)
        try:
            yield tab
        finally:
            self._discard(tab)

    async def aclose(self) -> None:
        tasks = [*self._chores, *filter(None, [self._starting])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        browsers, self._browsers, self._starting, self._idle = self._browsers, set(), None, []
        await asyncio.gather(*(chromium.close() for chromium in browsers))

    def _take_idle(self, prefer: Callable[[Tab], bool]) -> Tab | None:
        for tab in [tab for tab in self._idle if not self._is_fit(tab)]:
            self._idle.remove(tab)
            self._discard(tab)
        if not self._idle:
            return None
        tab = next(filter(prefer, reversed(self._idle)), self._idle[-1])
        self._idle.remove(tab)
        return tab

    def _is_fit(self, tab: Tab) -> bool:
        return tab.reusable and tab in self._current and not tab.chromium.retired and tab.loads + tab.routes < TAB_PAGES

    def _give_back(self, tab: Tab) -> None:
        chromium = tab.chromium
        chromium.pages += 1
        chromium.retired |= chromium.pages >= BROWSER_PAGES
        if chromium.pages % _WEIGH_EVERY == 0:
            self._start(self._weigh(chromium))
        if self._is_fit(tab):
            self._idle.append(tab)
        else:
            self._discard(tab)

    async def _weigh(self, chromium: Chromium) -> None:
        with suppress(Error):
            renderer, rest = await chromium.memory()
            chromium.retired |= rest > _BROWSER_BYTES
            if renderer > _RENDERER_BYTES:
                self._retire_tabs()

    def _retire_tabs(self) -> None:
        self._current.clear()

    async def _browser(self) -> Chromium:
        """The start is a task of its own, so that a cancelled page leaves no half-started browser behind."""
        while True:
            starting = self._starting = self._starting or asyncio.create_task(self._start_browser())
            try:
                chromium = await asyncio.shield(starting)
            except Exception:
                if self._starting is starting:
                    self._starting = None
                raise
            if not chromium.retired:
                return chromium
            if self._starting is starting:
                self._starting = None
                self._start(self._close_if_done(chromium))

    async def _start_browser(self) -> Chromium:
        chromium = await Chromium.start(self._launcher)
        self._browsers.add(chromium)
        return chromium

    async def _open(self, state: Mapping[str, Any] | None, for_crawling: bool) -> Tab:
        chromium: Chromium | None = None
        context: BrowserContext | None = None
        try:
            chromium = await self._browser()
            chromium.tabs += 1
            async with asyncio.timeout(_OPEN_SECONDS):
                context = await self._new_context(chromium, state)
                now, blocked = self._replay.now if self._replay else None, self._network.rules.browser.block
                watcher = page_script(state, now, popups=not for_crawling, blocks_images="image" in blocked)
                await context.add_init_script(f"{self._snapshot_script}\n{watcher}")
                tab = await Tab.open(chromium, context, self._network, self._replay)
        except BaseException as error:
            if chromium:
                self._start(self._close(chromium, context))
            if not isinstance(error, Error | TimeoutError):
                raise
            if chromium and (isinstance(error, TimeoutError) or not await chromium.alive()):
                chromium.retired = True
            raise FetchError("browser crashed", str(error).partition("\n")[0] or "no tab opened", Fault.CRASH) from None
        if for_crawling:
            context.on("page", self._close_popup)
            if state is self._state:
                self._current.add(tab)
        return tab

    async def _new_context(self, chromium: Chromium, state: Mapping[str, Any] | None) -> BrowserContext:
        settings = self._network.rules.browser
        proxy: Any = None if self._replay else await self._network.browser_proxy()
        stored: Any = {
            "cookies": [*self._network.cookies(), *(state.get("cookies", ()) if state else ())],
            "origins": [
                {name: value for name, value in origin.items() if name != "sessionStorage"}
                for origin in (state.get("origins", ()) if state else ())
            ],
        }
        return await chromium.browser.new_context(
            viewport={"width": settings.viewport.width, "height": settings.viewport.height},
            user_agent=self._network.user_agent,
            locale=settings.locale.replace("_", "-") if settings.locale else None,
            proxy=proxy,
            storage_state=stored if any(stored.values()) else None,
            service_workers="block",
            accept_downloads=False,
        )

    def _close_popup(self, popup: Page) -> None:
        async def close() -> None:
            with suppress(Error):
                await popup.close()

        self._start(close())

    def _discard(self, tab: Tab) -> None:
        self._current.discard(tab)
        tab.abandon()
        self._start(self._close(tab.chromium, tab.page.context))

    async def _close(self, chromium: Chromium, context: BrowserContext | None) -> None:
        try:
            if context:
                await asyncio.wait_for(context.close(), _CLOSE_SECONDS)
        except TimeoutError:
            chromium.retired = True
        except Error:
            await chromium.alive()
        chromium.tabs -= 1
        await self._close_if_done(chromium)

    async def _close_if_done(self, chromium: Chromium) -> None:
        if chromium.retired and not chromium.tabs and chromium in self._browsers:
            await chromium.close()
            self._browsers.discard(chromium)

    def _start(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
