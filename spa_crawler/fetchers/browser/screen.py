"""Calling into a tab's documents, and remembering what they last showed."""

import asyncio
import json
import time
from typing import Any

from playwright.async_api import CDPSession, Error, Frame, Page

from spa_crawler.errors import FetchError
from spa_crawler.fetchers.browser import snapshot
from spa_crawler.fetchers.browser.page_script import API
from spa_crawler.fetchers.browser.readiness import Report, View
from spa_crawler.fetchers.credentials import split_credentials
from spa_crawler.urls import without_anchor

_NAVIGATED = ("context was destroyed", "navigated or closed", "Cannot find context", "Cannot find default execution")
_LISTS = ("pending", "overdue", "silent", "ignored", "answered", "waited")
_FLAGS = ("busy", "noisy", "newNoise", "live", "leads", "endlessImages")
_AGAIN_SECONDS = 0.005


class ScriptFailed(FetchError):
    """An expression threw in the page."""


class Screen:
    def __init__(self, page: Page, session: CDPSession) -> None:
        self.frame = page.main_frame
        self.view = View("about:blank", b"")
        self.url = "about:blank"
        self.parked = False
        self.asked_at: float | None = None  # Of a call that has not returned.
        self.whole = False  # Snapshots keep all scripts and styles.
        self.refresh: str | None = None  # The document's Refresh header.
        self._main = page.main_frame
        self._session = session
        self._views: dict[Frame, View] = {}

    def reset(self, whole: bool) -> None:
        self.frame, self.whole = self._main, whole
        self._views = {self._main: self._views[self._main]} if self._main in self._views else {}

    async def evaluate(self, expression: str, frame: Frame | None = None) -> Any:
        if frame not in (None, self._main):
            return await frame.evaluate(expression)
        # Playwright's own evaluate first injects its helpers into every document.
        call = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        self.asked_at = time.monotonic()
        reply = await self._session.send("Runtime.evaluate", call)
        self.asked_at = None
        if problem := reply.get("exceptionDetails"):
            text = problem.get("exception", {}).get("description") or problem["text"]
            raise ScriptFailed("script failed", text.partition("\n")[0])
        return reply["result"].get("value")

    async def ask(self, options: dict[str, Any]) -> Report:
        report = await self._settle(self._main, options | {"refresh": self.refresh})
        self.url, self.parked = report["url"], bool(options.get("park"))
        if self.frame is not self._main:
            if self.frame.is_detached():
                raise FetchError("frame gone", "the page removed the rule's frame while it was being read")
            _merge(report, await self._settle(self.frame, options))
        if report.get("viewed"):
            main = self._views[self._main]
            self.view = main if self.frame is self._main else View(main.url, main.dom, self._views[self.frame])
        return report

    async def _settle(self, frame: Frame, options: dict[str, Any]) -> Report:
        expression = snapshot.WHOLE_EXPRESSION if self.whole else snapshot.EXPRESSION
        reader = f", () => {expression}" if options.get("snapshot") else ""
        options = options | {"resend": frame not in self._views}
        while True:
            try:
                report: Report = await self.evaluate(f"{API}.settle({json.dumps(options)}{reader})", frame)
                if not report.get("stale"):
                    break
            except Error as error:
                if not any(sign in error.message for sign in _NAVIGATED):
                    raise
                options.pop("route", None)
            await asyncio.sleep(_AGAIN_SECONDS)
        if report.get("viewed"):
            dom = snapshot.as_body(report.pop("dom")) if "dom" in report else self._views[frame].dom
            self._views[frame] = View(without_anchor(split_credentials(report["url"])[0]), dom)
        return report


def _merge(report: Report, inner: Report) -> None:
    for name in _LISTS:
        report[name] += inner[name]
    for name in _FLAGS:
        report[name] = report.get(name) or inner.get(name)
    report["viewed"] = report.get("viewed") and inner.get("viewed")
    report["ahead"] = max(report["ahead"], inner["ahead"])
    report["text"] = (report.get("text"), inner.get("text"))
    if "timer" in inner:
        report.setdefault("timer", inner["timer"])
