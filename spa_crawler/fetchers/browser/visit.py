"""One attempt at one page, from an idle tab to the finished `Page`."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser.conclusion import Conclusion
from spa_crawler.fetchers.browser.interact import Found, follow_clicks, interact, needs_interaction
from spa_crawler.fetchers.browser.items import watch_items
from spa_crawler.fetchers.browser.readiness import View
from spa_crawler.fetchers.browser.reading import Reading
from spa_crawler.fetchers.browser.routing import Routers, may_be_stale, within_reach
from spa_crawler.fetchers.browser.tab import Tab
from spa_crawler.fetchers.protocol import Request
from spa_crawler.model import Mode, Page, Row
from spa_crawler.urls import identity

_MOST_AHEAD_MS = 300_000  # An app whose clock has run this far ahead is booted again, before its session seems to end.
_HTML = "text/html; charset=utf-8"


def can_route(tab: Tab, request: Request) -> bool:
    if request.mode != "app" or request.method != "GET" or request.headers or request.inspect:
        return False
    return tab.booted is not None and within_reach(tab.booted.page.url, request.url)


class Visit:
    def __init__(self, tab: Tab, request: Request, routers: Routers, now: float | None) -> None:
        self._tab = tab
        self._request = request
        self._routers = routers
        self._fetched_at = time.time() if now is None else now
        self._mode: Mode = "browser"
        rule = request.rule
        self._interactive = bool(rule and (rule.wait or rule.steps or rule.frame or rule.open))
        self._touches = bool(rule and (rule.steps or rule.open or rule.click_selectors))
        self._rows: tuple[Row, ...] | None = None
        self._links: tuple[str, ...] = ()
        self._last: Reading | None = None
        self._on_screen: Reading | None = None

    async def run(self) -> Page:
        tab, request = self._tab, self._request
        await tab.show(self._touches or bool(request.rule and request.rule.frame) or request.inspect)
        reading, admitted = None, False
        if tab.booted and can_route(tab, request) and (ways := self._routers.ways(request.url)):
            await tab.admit(request.url)
            reading = await self._route(tab.booted, ways)
            admitted = not tab.traffic.count
            if reading is None:
                tab.start_over()
        if reading is None:
            self._mode = "browser"
            await tab.navigate(request.url, admitted)
            reading = await self._read_settled(fresh=True)
        tab.check_document()
        return await self._finish(reading)

    async def _route(self, before: Reading, ways: tuple[str, ...]) -> Reading | None:
        """None if only a full load can be trusted."""
        tab, url = self._tab, self._request.url
        self._mode, tab.booted = "app", None
        tab.routes += 1
        for way in ways:
            # The gate stays shut: an app that answers a route by loading a document is simply left where it is.
            move = {"route": {"way": way, "url": url, "from": tab.screen.url if way == ways[0] else before.page.url}}
            await tab.readiness.quiet({"snapshot": True, "park": not self._interactive}, **move)
            moved = tab.screen.view.dom != before.page.body and identity(tab.screen.url) != identity(before.page.url)
            # A router that ignores this way may still touch the page, as SvelteKit's does.
            if moved and (way == ways[-1] or not (await self._read(tab.screen.view)).same_as(before)):
                break
        else:
            self._routers.ignored(url)
            return None
        if identity(tab.screen.url) != identity(url):
            return None  # Only the server can say whether it would have redirected too.
        tab.passage.open = self._interactive
        reading = await self._read_settled(settled=True)
        if may_be_stale(reading, before):
            self._routers.ignored(url)
            return None
        if reading.wanting or reading.dead or reading.page.failed_calls:
            return None
        self._routers.worked(url, way)
        return reading

    async def _read_settled(self, settled: bool = False, **first: Any) -> Reading:
        tab, rule = self._tab, self._request.rule
        self._rows, self._links = None, ()
        if self._interactive:
            if not settled:
                await tab.readiness.after_action(**first)
            found = await self._interact()
            self._rows, self._links, settled, first = found.rows, tuple(found.links), False, {}
            tab.waiting_for = None
        conclusion = Conclusion(tab.screen, tab.readiness, self._read, self._hold, partial(watch_items, tab, rule))
        reading = await conclusion.reach(self._rows is not None, settled, **first)
        self._on_screen = conclusion.on_screen
        for warning in conclusion.warnings:
            tab.warn(warning)
        may_be_virtual = tab.readiness.report["scrolls"] or tab.readiness.report["noisy"]
        if may_be_virtual and not self._interactive and needs_interaction(rule):
            await self._interact()  # It only checks that no list is virtualised.
        return reading

    async def _interact(self) -> Found:
        try:
            return await interact(self._tab, self._request)
        except FetchError as error:
            if error.fault is not Fault.LASTING or not (failed := self._tab.traffic.failed_calls()):
                raise
            # A step's target may be missing only because its data did not come this time.
            cause = f"{failed[0].url} {f'answered {failed[0].status}' if failed[0].status else 'failed'}"
            raise FetchError(error.reason, f"{error.detail} ({cause})") from None

    def _hold(self, held: bool) -> None:
        self._tab.passage.held = held

    async def _read(self, view: View) -> Reading:
        tab = self._tab
        await tab.traffic.copied()
        reply, inner = tab.passage.reply, view.frame
        page = Page(
            url=view.url,
            body=view.dom,
            status=reply.status if reply else 200,
            headers={"content-type": _HTML, **(reply.headers if reply else {})},
            requested_url=self._request.url,
            mode=self._mode,
            rendered=True,
            frame=Page(inner.url, inner.dom, rendered=True, fetched_at=self._fetched_at) if inner else None,
            rows=self._rows,
            links=self._links,
            responses=tuple(tab.responses),
            failed_calls=tab.traffic.failed_calls(),
            warnings=tuple(tab.warnings),
            fetched_at=self._fetched_at,
        )
        if self._last is None or self._last.page != page:
            self._last = Reading(page, self._request.reader)
        return self._last

    async def _finish(self, reading: Reading) -> Page:
        """The very `Page` that was read, unless there is something to add."""
        tab, request, page = self._tab, self._request, reading.page
        await tab.traffic.learn_feeds(reading)
        more: dict[str, Any] = {}
        # This page's own replies may have shown that a call matters.
        rechecks = self._touches and not page.failed_calls
        failed = tab.traffic.failed_calls() if rechecks else ()
        if request.inspect:
            more["waited_for"] = tuple(tab.readiness.waited_for)
            more["screenshot"] = await tab.screenshot()
            more["credentials"] = await tab.credentials()
        if clicked := await follow_clicks(tab, request):
            more["links"] = page.links + tuple(clicked)
        if rechecks and (failed := failed or tab.traffic.failed_calls()):
            more["failed_calls"] = failed
        if tuple(tab.warnings) != page.warnings:
            more["warnings"] = tuple(tab.warnings)
        shown = self._on_screen or reading
        as_read = tab.screen.view.dom == shown.page.body and tab.readiness.report["ahead"] < _MOST_AHEAD_MS
        tab.booted = shown if as_read and not self._touches and page.status == 200 and not page.failed_calls else None
        await tab.park()
        return replace(page, **more) if more else page
