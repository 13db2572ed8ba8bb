"""Running a list of steps."""

from collections.abc import AsyncIterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from playwright.async_api import Error as PlaywrightError

from spa_crawler import limits
from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser.frames import Frames
from spa_crawler.fetchers.browser.locate import call, handle
from spa_crawler.fetchers.browser.scrolling import Watcher, scroll
from spa_crawler.fetchers.browser.slots import Cause, Slots
from spa_crawler.fetchers.browser.snapshot import snapshot
from spa_crawler.fetchers.browser.unfolding import Unfolding
from spa_crawler.fetchers.browser.waits import first_line, run_script, wait_for
from spa_crawler.fetchers.capture import gathers
from spa_crawler.rules import Selector, Step

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab

_CLICKED = ("aimed", "clicked")
_MOST_FRUITLESS = 3  # Clicks in a row that change the page but bring no rows.


def _goes_through_a_list(step: Step) -> bool:
    return gathers(step) and not step.all


class Steps:
    def __init__(self, tab: "Tab", frames: Frames) -> None:
        self._tab, self._frames = tab, frames
        self._replies_before = 0  # A wait for a response is met only by one since the last action began.
        self._tour: Step | None = None  # The step that scrolls to the end, which each page of a pager needs.
        self._toured = False
        self._done_in_tabs: set[int] = set()
        self._unfoldings: list[Unfolding] = []

    async def run(self, steps: Sequence[Step], watcher: Watcher | None = None) -> None:
        self._tour = next((step for step in steps if step.action == "scroll" and step.times is None), None)
        for index, step in enumerate(steps):
            await self._begin(step)
            if id(step) in self._done_in_tabs or not (await self._has_target(step) or step.all):
                continue
            if step.all:
                await self._click_all(step, list(takewhile(_goes_through_a_list, steps[index + 1 :])), watcher)
            else:
                await self._run(step, watcher)
        for unfolding in self._unfoldings:
            if unfolding.has_missed:
                self._warn_of_missed(unfolding.step)
        await self._frames.enter()

    async def _begin(self, step: Step) -> None:
        self._tab.restart_deadline()
        if step.action != "wait":
            self._replies_before = len(self._tab.responses)
        await self._frames.enter()

    async def _has_target(self, step: Step) -> bool:
        target = step.target
        if target is None:
            return True

        there = await self._frames.focus(target)
        # A next button may rightly be hidden or disabled from the start.
        if (there and gathers(step)) or await self._becomes_ready(target, patient=not (there or step.optional)):
            return True
        if step.optional:
            return False
        if not await self._frames.focus(target):
            raise _failure(step, 'matches nothing. If it is not always there, add "optional: true"')
        if await call(self._tab, "state", target) == "disabled":
            raise _failure(step, "is disabled")
        return True

    async def _is_ready(self, target: Selector) -> bool:
        return await self._frames.focus(target) and await call(self._tab, "state", target) == "ready"

    async def _becomes_ready(self, target: Selector, patient: bool) -> bool:
        """Long timers are run for it. Polls and sockets take real time, so they are awaited only if `patient`."""

        async def is_decided() -> bool:
            return await self._is_ready(target) or not (patient or self._tab.readiness.report["leads"])

        if not await is_decided():
            await self._tab.settle(until=is_decided)
        return await self._is_ready(target)

    async def _run(self, step: Step, watcher: Watcher | None) -> None:
        if step.action == "scroll":
            await scroll(self._tab, step, watcher)
            self._toured = True
            await self._unfold_new_rows(watcher)
        elif step.repeat is not None:
            await self._click_repeatedly(step, step.repeat, watcher)
        elif step.action == "click":
            await self._after(await self._click(step, watcher, evenIfHidden=True), Cause.STEP, watcher)
        else:
            await self._act(step)
            await self._after({}, Cause.STEP, watcher)

    async def _act(self, step: Step) -> None:
        tab, text = self._tab, step.text or ""
        for wait in step.wait:
            await wait_for(tab, self._frames, wait, step.where, self._replies_before)
        try:
            if step.action == "press":
                await tab.page.keyboard.press(text)
            elif step.action == "script":
                await run_script(tab.frame.evaluate_handle, text, step.where)
            elif step.action == "select" and (complaint := await call(tab, "choose", step.target, text)):
                raise _failure(step, complaint)
            elif step.action == "hover" and (element := await handle(tab, "first", step.target)):
                await element.hover(force=True)
            elif step.action == "fill" and (element := await handle(tab, "control", step.target, "input, textarea")):
                await element.fill(text, force=True)
                await call(tab, "releaseKey", step.target)
        except PlaywrightError as error:
            if tab.page.is_closed() or "crashed" in error.message:
                raise
            if "context was destroyed" not in error.message:  # Else the step has led to another page.
                raise _failure(step, f"failed: {first_line(error)}") from None

    async def _click(self, step: Step, watcher: Watcher | None, **options: object) -> dict[str, Any]:
        tab = self._tab
        rows = watcher.tracker.selector if watcher and watcher.tracker else None
        aim: dict[str, Any] = await call(tab, "aim", step.target, {"rows": rows, **options})
        if aim["state"] == "aimed":
            await tab.page.mouse.click(aim["x"], aim["y"])
            try:
                await call(tab, "landed")
            except PlaywrightError:
                if tab.page.is_closed():  # Else the click has led to another page.
                    raise
        return aim

    async def _after(self, click: dict[str, Any], cause: Cause, watcher: Watcher | None) -> bool:
        await self._frames.enter()
        await self._tab.settle()
        return await watcher.look(Cause.IN_ROW if click.get("inRow") else cause) if watcher else False

    async def _click_all(self, step: Step, onward: Sequence[Step], watcher: Watcher | None) -> None:
        """Where the targets are tabs, each shows a list of its own, which the `onward` steps must go through."""
        tracker = watcher.tracker if watcher else None
        has_lists = bool(tracker) or any(one.repeat is not None for one in onward)
        unfolding, has_tabs = Unfolding(step, tracker.slots if tracker else Slots()), False
        if watcher:
            await self._after({}, Cause.STEP, watcher)
        async for click in self._clicks(unfolding, watcher):
            if has_lists and not (click["inRow"] or click["toggles"]):
                has_tabs = True
                await self._go_through_tab(step, onward, watcher)
        if not has_tabs:
            self._unfoldings.append(unfolding)

    async def _unfold_new_rows(self, watcher: Watcher | None) -> bool:
        has_clicked = False
        for unfolding in self._unfoldings:
            unfolding.resume()
            async for _ in self._clicks(unfolding, watcher):
                has_clicked = True
        return has_clicked

    def _warn_of_missed(self, step: Step) -> None:
        self._tab.warn(f'{step.where}: this step did not reach the rows of other pages or screens. Use "open" for that')

    async def _clicks(self, unfolding: Unfolding, watcher: Watcher | None) -> AsyncIterator[dict[str, Any]]:
        """Click each target that has had no click yet, and let the page settle."""
        step = unfolding.step
        assert step.target
        for _ in range(limits.MAX_CLICKS):
            self._tab.restart_deadline()
            await self._frames.focus(step.target)
            click = await self._click(step, watcher, evenIfHidden=True, **unfolding.options)
            unfolding.aimed(click)
            if click["state"] not in _CLICKED:
                await self._frames.enter()
                return
            await self._after(click, Cause.STEP, watcher)
            yield click
        self._tab.warn(f"{step.where}: stopped at the limit of {limits.MAX_CLICKS:,} clicks")

    async def _go_through_tab(self, tabs: Step, steps: Sequence[Step], watcher: Watcher | None) -> None:
        self._toured = False
        labels = await self._labels(tabs) if steps else set()
        for step in steps:
            await self._begin(step)
            if step.target is None or await self._frames.focus(step.target):  # A short list has no pager.
                self._done_in_tabs.add(id(step))
                await self._run(step, watcher)
        if labels and labels.isdisjoint(await self._labels(tabs)):  # They were no tabs, but part of the list.
            self._warn_of_missed(tabs)

    async def _labels(self, step: Step) -> set[str]:
        assert step.target
        await self._frames.focus(step.target)
        return set(await call(self._tab, "labels", step.target))

    async def _click_repeatedly(self, step: Step, most: int, watcher: Watcher | None) -> None:
        assert step.target
        tab, tracker = self._tab, watcher.tracker if watcher else None
        views: set[int] = set()

        async def is_new_view() -> bool:
            before = len(views)
            views.add(hash(await snapshot(tab.frame)))
            return len(views) > before

        await self._after({}, Cause.STEP, watcher)
        if tracker and not self._toured:
            await self._cover_page(watcher)
        if self._tour:
            await self._unfold_new_rows(watcher)
        if not (tracker and tracker.slots.count):
            await is_new_view()
        fruitless = 0
        for _ in range(most):
            tab.restart_deadline()
            if not await self._becomes_ready(step.target, patient=False):
                return
            known = tracker.slots.count if tracker else 0
            click = await self._click(step, watcher)
            has_news = await self._after(click, Cause.REPEAT, watcher)
            if has_news and tracker and len(tracker.slots.live) < tracker.slots.count:
                await self._cover_page(watcher)
            if await self._unfold_new_rows(watcher) and tracker:
                has_news = tracker.slots.count > known  # Rows that were only folded again are none.
            if has_news:
                if fruitless:
                    tab.warn(f"{step.where}: a click showed the same rows again, and they were counted once")
                fruitless = 0
                continue
            # A clock beside the rows must not keep the loop going.
            fruitless += bool(tracker and tracker.slots.live and not click.get("inRow"))
            if fruitless >= _MOST_FRUITLESS or not await is_new_view():
                return
        if not fruitless and await self._is_ready(step.target):
            tab.warn(f'{step.where}: stopped at "repeat: {most}" with "{step.target}" still there; there may be more')

    async def _cover_page(self, watcher: Watcher | None) -> None:
        tour = self._tour
        if tour and (tour.target is None or await self._frames.focus(tour.target)):
            await scroll(self._tab, tour, watcher)


def _failure(step: Step, complaint: str) -> FetchError:
    subject = f'{step.action}: "{step.target}"' if step.target else step.action
    return FetchError("a step failed", f"{step.where}: {subject} {complaint}", Fault.LASTING)
