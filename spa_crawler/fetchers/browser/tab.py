"""A browser context with its one page, and what an attempt does with it."""

import time
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

from playwright.async_api import BrowserContext, CDPSession, Error, Frame, Page

from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers import faults
from spa_crawler.fetchers.browser.bookmark import Bookmark
from spa_crawler.fetchers.browser.chromium import Chromium
from spa_crawler.fetchers.browser.deadline import Deadline
from spa_crawler.fetchers.browser.gate import Gate, Passage, Undrawn
from spa_crawler.fetchers.browser.habits import Habits
from spa_crawler.fetchers.browser.net_errors import translate
from spa_crawler.fetchers.browser.page_script import API
from spa_crawler.fetchers.browser.readiness import Condition, Readiness
from spa_crawler.fetchers.browser.reading import Reading
from spa_crawler.fetchers.browser.replay import Replay
from spa_crawler.fetchers.browser.screen import Screen
from spa_crawler.fetchers.browser.traffic import Traffic
from spa_crawler.fetchers.network import Network
from spa_crawler.fetchers.protocol import Request
from spa_crawler.model import Exchange
from spa_crawler.rules import Matcher, Rule, Selector

_MOST_NAMED = 5
_ONE_PIXEL = {"width": 1, "height": 1}


class Tab:
    # These last for one attempt.
    passage: Passage
    readiness: Readiness
    warnings: list[str]
    waiting_for: str | None  # Named if the attempt times out.
    bookmark: Bookmark | None  # From before any list was scrolled or paged.
    first_targets: dict[Selector, set[int]]  # What `follow: {click}` matched before any list was paged.

    def __init__(
        self,
        chromium: Chromium,
        page: Page,
        session: CDPSession,
        frame_id: str,
        network: Network,
        replay: Replay | None,
    ) -> None:
        self.chromium = chromium
        self.page = page
        self.screen = Screen(page, session)
        self.traffic = Traffic(page, network.scope, network.rules.login)
        self.loads = 0
        self.routes = 0
        self.reusable = True
        self.first_rows: dict[str, set[int]] = {}  # By URL, what each list began with before it was paged.
        self.booted: Reading | None = None  # What the app shows, if it is fit to move to another route.
        self._visible = True
        self._session = session
        self._network = network
        self._replay = replay
        self._gate = Gate(session, frame_id, network, replay)
        page.on("crash", self._died)
        page.on("close", self._died)

    @classmethod
    async def open(cls, chromium: Chromium, context: BrowserContext, network: Network, replay: Replay | None) -> Self:
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        tree = await session.send("Page.getFrameTree")
        tab = cls(chromium, page, session, tree["frameTree"]["frame"]["id"], network, replay)
        await tab._gate.install()
        return tab

    @asynccontextmanager
    async def attempt(self, request: Request, habits: Habits) -> AsyncIterator[None]:
        """Run the block under the request's deadline, and turn the browser's errors into ours."""
        deadline = Deadline(request.timeout)
        self.passage = self._gate.passage = Passage(request, deadline)
        self.readiness = Readiness(self.screen, self.traffic, habits, deadline)
        self.bookmark, self.first_targets = None, {}
        self.start_over()
        # A page that fails or is cancelled half way may leave scripts running.
        reusable, self.reusable = self.reusable, False
        try:
            async with deadline.running(self._late):
                yield
        except Error as error:
            raise await self._explain(error) from None
        except Undrawn:
            self.reusable = reusable and not self.passage.arrived
            raise
        else:
            self.reusable = reusable
        finally:
            self._gate.shut()

    def start_over(self) -> None:
        """Forget what this attempt has seen so far."""
        request = self.passage.request
        self.warnings, self.waiting_for = [], None
        self.readiness.earlier.clear()
        self.screen.reset(whole=request.inspect)
        # A redirect may lead to any rule.
        rules = [*filter(None, [request.rule]), *self._network.rules.rules]
        self.traffic.begin(request.url, self.readiness.habits, _kept_responses(rules), request.inspect)

    @property
    def frame(self) -> Frame:
        """The frame that the rule reads."""
        return self.screen.frame

    @frame.setter
    def frame(self, frame: Frame) -> None:
        self.screen.frame = frame

    @property
    def responses(self) -> list[Exchange]:
        return self.traffic.responses

    @property
    def pending(self) -> list[str]:
        return self.readiness.pending

    def restart_deadline(self) -> None:
        self.passage.deadline.restart()

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    async def evaluate(self, expression: str) -> Any:
        """The value of an expression in the rule's frame. Raises ScriptFailed if it throws in the main frame."""
        return await self.screen.evaluate(expression, self.frame)

    async def load(self, url: str) -> None:
        await self.navigate(url)
        await self.readiness.after_action(fresh=True)

    async def settle(self, until: Condition | None = None) -> bool:
        """Wait for what an action set going. While `until` is false, also follow slower leads; False if none helps."""
        self.passage.hops = 0
        await self.readiness.after_action(acted=True, draw=True)
        await self.traffic.copied()
        return until is None or await self.readiness.pursue(until, {})

    async def admit(self, url: str) -> None:
        await self.passage.admit(url, None if self._replay else self._network)

    async def navigate(self, url: str, admitted: bool = False) -> None:
        """Start a full load, and return once its document has replaced the last one."""
        passage = self.passage
        passage.open = passage.arrived = False
        self.booted, self.screen.frame = None, self.page.main_frame
        self.loads += 1
        if url.partition("#")[0] in (known.partition("#")[0] for known in (self.screen.url, self.page.url)):
            # The browser would keep the document, and with it the last view.
            await self._session.send("Page.navigate", {"url": "about:blank"})
        if not admitted:
            await self.admit(url)
        passage.open, passage.first, passage.hops, passage.url, passage.reply = True, True, 0, url, None
        self.traffic.begin_load()
        self.waiting_for = "a reply"
        failure = (await self._session.send("Page.navigate", {"url": url})).get("errorText")
        self.waiting_for, self.screen.url = None, passage.url
        if failure and passage.reply and passage.reply.status >= 400:
            raise Undrawn(passage.reply)  # The browser shows its own page for an error with no body.
        if failure:
            raise self._network.explain(passage.url) or translate(failure, passage.url, self._network.rules.redirects)
        self.screen.refresh = passage.reply.headers.get("refresh") if passage.reply else None

    @asynccontextmanager
    async def catching_navigation(self) -> AsyncIterator[list[str]]:
        """Cancel navigations and popups. Where they led is in the list once the block ends."""
        urls: list[str] = []
        frames = {self.page.main_frame, self.frame}
        self.passage.held, self.passage.turned_back = True, urls
        for frame in frames:
            await self.screen.evaluate(f"{API}.catchMoves(true)", frame)
        try:
            yield urls
            for frame in frames:
                if not frame.is_detached():
                    urls += await self.screen.evaluate(f"{API}.catchMoves(false)", frame)
        finally:
            self.passage.held, self.passage.turned_back = False, []

    async def show(self, visible: bool) -> None:
        """Paint the whole viewport, for the mouse or a screenshot, or one pixel of it. The page sees the same size."""
        settings = self._network.rules.browser
        if visible != self._visible and not settings.headed:
            size = {"width": settings.viewport.width, "height": settings.viewport.height} if visible else _ONE_PIXEL
            self._visible = visible
            with suppress(Error):  # The command is deprecated; without it a page only costs more.
                await self._session.send("Emulation.setVisibleSize", size)

    async def park(self) -> None:
        """Be done with the page: hold its timers, and undo what it stored of its list's place."""
        if not self.screen.parked:  # Reading it for the last time has mostly seen to that.
            await self.screen.ask({"ignore": [], "park": True, "timers": False})
        bookmark, self.bookmark = self.bookmark, None
        if bookmark:
            await bookmark.restore(self)

    async def screenshot(self) -> bytes:
        return b64decode((await self._session.send("Page.captureScreenshot"))["data"])

    async def credentials(self) -> tuple[str, ...]:
        """The cookies, tokens and passwords in use, so that a recording can hide them."""
        cookies = [cookie.get("value", "") for cookie in await self.page.context.cookies()]
        typed = await self.evaluate("Array.from(document.querySelectorAll('[type=password]'), (box) => box.value)")
        return tuple(dict.fromkeys(filter(None, [*cookies, *self.traffic.tokens(), *typed])))

    def check_document(self) -> None:
        if self.traffic.broken_document:
            raise faults.cut_off(self.traffic.broken_document)
        if not self.screen.url.startswith(("http://", "https://")):
            raise FetchError("page left", f"its script went to {self.screen.url[:80]}", Fault.LASTING)

    def abandon(self) -> None:
        self._gate.close()

    def _late(self) -> FetchError:
        seconds, asked_at = self.passage.deadline.seconds, self.screen.asked_at
        # A live page answers every second, even while it waits; one that is on its way elsewhere may not.
        is_silent = asked_at is not None and time.monotonic() - asked_at > max(seconds / 2, 1.5)
        if is_silent and not self.waiting_for and not self.traffic.awaits_document:
            detail = f"not ready within {seconds:g}s; its script never stops, or never stops opening dialogs"
            return FetchError("page frozen", detail, Fault.LASTING)
        pending = [*filter(None, [self.waiting_for]), *self.pending][:_MOST_NAMED]
        cause = f"still waiting for {', '.join(pending)}" if pending else "the page does not respond, or never stops"
        return FetchError("timeout", f"not ready within {seconds:g}s; {cause}")

    async def _explain(self, error: Error) -> FetchError:
        line = error.message.partition("\n")[0]
        if not await self.chromium.alive():
            return FetchError("browser crashed", "the browser or its driver died", Fault.CRASH)
        if self.page.is_closed() or "crashed" in line or "has been closed" in line:
            return _crashed()
        return FetchError("browser error", line)

    def _died(self, _: Page) -> None:
        self.reusable = False
        if self._gate.passage:
            self._gate.passage.deadline.end(_crashed())


def _crashed() -> FetchError:
    return FetchError("browser crashed", "the page's process died", Fault.CRASH)


def _kept_responses(rules: list[Rule]) -> list[Matcher]:
    waits = [wait for rule in rules for wait in (*rule.wait, *(one for step in rule.steps for one in step.wait))]
    return [
        *(matcher for rule in rules for matcher in rule.response_matchers),
        *filter(None, (w.response for w in waits)),
    ]
