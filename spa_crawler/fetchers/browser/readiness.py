"""When a page is ready: after a load, a route change or a step. docs/readiness.md gives the rules in full."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from spa_crawler.fetchers import faults
from spa_crawler.fetchers.browser.deadline import Deadline
from spa_crawler.fetchers.browser.habits import Habits
from spa_crawler.fetchers.browser.page_script import CUT_OFF
from spa_crawler.fetchers.browser.traffic import Traffic
from spa_crawler.limits import MAX_REPLY_BYTES

Report = dict[str, Any]  # What `settle` in page/settle.js returns.
Condition = Callable[[], Awaitable[bool]]

_MOST_HURRIES = 100
_MOST_EARLIER_VIEWS = 6
_MOST_LOOKS = 4
_MOST_SCREENS = 50
_SPARE_SECONDS = 1.5  # Of the deadline, kept for reading the page.


@dataclass(frozen=True, slots=True)
class View:
    """What a tab shows. The frame is the rule's."""

    url: str
    dom: bytes
    frame: "View | None" = None


class Probe(Protocol):
    view: View

    async def ask(self, options: dict[str, Any]) -> Report:
        """Run the page's `settle` once; with the option `snapshot`, bring `view` up to date."""


class Readiness:
    """Serves one attempt."""

    def __init__(self, probe: Probe, traffic: Traffic, habits: Habits, deadline: Deadline) -> None:
        self.report: Report = {}
        self.pending: list[str] = []
        self.waited_for: dict[str, None] = {}
        self.earlier: list[View] = []  # From before timers were hurried.
        self.had_work = False  # The latest `quiet` waited for something, which may have cut a look ahead short.
        self.unanswered: set[str] = set()
        self.skipped: set[str] = set()
        self.sample = habits.next_is_sample()
        self.habits = habits
        self._probe = probe
        self._traffic = traffic
        self._deadline = deadline
        self._ignore = [] if self.sample else habits.unanswering()
        self._silent: set[str] = set()

    @property
    def time_left(self) -> bool:
        return self._deadline.left > min(4 * _SPARE_SECONDS, self._deadline.seconds / 2)

    async def quiet(self, always: dict[str, Any], **first: Any) -> Report:
        """Wait for all pending work and run the short timers. What recurs is left running."""
        ignore = [] if always.get("patient") else self._ignore
        hurries, self.had_work = 0, False
        while True:
            self._traffic.arrived.clear()
            report = self.report = await self._probe.ask({"ignore": ignore, **always, **first})
            first = {}
            if report["bytes"] > MAX_REPLY_BYTES:
                raise faults.too_large()
            loading, overdue = self._traffic.loading(ignore)
            self.pending = list(dict.fromkeys(report["pending"] + loading))
            self.waited_for |= dict.fromkeys(report["waited"] + loading)
            self.had_work |= bool(report["waited"] or loading or self._traffic.arrived)
            self.habits.answered(report["answered"])
            if report.get("busy"):
                continue
            if loading:
                await self._loaded(ignore)
            elif not self._traffic.arrived.issubset(report["ran"]):
                first = {"draw": True}
            elif "timer" in report and hurries < _MOST_HURRIES:
                hurries += 1
                first = {"hurry": True}
                self.waited_for[f"a timer of {report['timer']} ms, run early"] = None
                if report.get("viewed") and len(self.earlier) < _MOST_EARLIER_VIEWS:
                    self.earlier.append(self._probe.view)
            elif "timer" in report:
                always = always | {"timers": False}
            else:
                self.unanswered = {*report["overdue"], *overdue}
                self.skipped, self._silent = set(report["ignored"]), set(report["silent"])
                return report

    async def after_action(self, **first: Any) -> None:
        """With no records to compare yet, what the action set recurring is run until the page's text stands still."""
        report = await self.quiet({}, **first)
        if report["newNoise"]:
            report = await self.quiet({"text": True})
            for _ in range(_MOST_LOOKS):
                before, report = report, await self.quiet({"text": True}, look=True)
                if (report["text"] == before["text"] and not self.had_work) or not report["newNoise"]:
                    break

    async def pursue(self, satisfied: Condition, always: dict[str, Any], may_scroll: bool = False) -> bool:
        """Follow every lead, the unsafe and the slow included, for something that the page is known to lack."""
        began, ahead = time.monotonic(), self.report["ahead"]
        patient = always | {"patient": True}
        doubtful = bool(self.skipped or self._silent)
        while not await satisfied():
            report = self.report
            may_hurry = report["ahead"] - ahead < CUT_OFF * 1000
            if time.monotonic() - began > CUT_OFF or self._deadline.left < _SPARE_SECONDS:
                return False
            if report["leads"] and may_hurry:
                await self.quiet(always, long=True, hurry=True, reveal=True)
            elif report["scrolls"] and may_scroll:
                may_scroll = False
                await self._page_through()
                await self.quiet(always)
            elif report["noisy"] and may_hurry:
                await self.quiet(always, look=True)
            elif doubtful and self._deadline.left > CUT_OFF + _SPARE_SECONDS:
                doubtful = False
                await self.quiet(patient)
            elif report["live"] and self.time_left:
                await self.quiet(always, watch=True)
            else:
                return False
        return True

    def learn(self, complete: bool) -> None:
        """Call for a page that lacks nothing required; `complete` if it has no gaps either."""
        self.habits.waited_in_vain(self.unanswered | self._silent)
        if complete:
            self.habits.harmless |= (self.unanswered | self.skipped) & set(self.habits.unanswering())

    async def _page_through(self) -> None:
        """Older lazy loaders listen for scrolling, and so name nothing to bring into view."""
        at, end = (await self.quiet({"measure": True}))["screens"]
        give_up = time.monotonic() + CUT_OFF / 2
        if end > 1:
            for screen in range(min(math.ceil(end), _MOST_SCREENS)):
                if self.time_left and time.monotonic() < give_up:
                    await self.after_action(screen=screen, draw=True)
            await self.after_action(screen=at, draw=True)

    async def _loaded(self, ignore: list[str]) -> None:
        # Bounded, so that a dead driver is noticed by the next call to it.
        give_up = time.monotonic() + 1
        while self._traffic.loading(ignore)[0] and (left := give_up - time.monotonic()) > 0:
            await self._traffic.changed(left)
