"""The scroll step, and the check that a list which needs one has it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from spa_crawler import limits
from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser.locate import call, may_be_virtual, new_id
from spa_crawler.fetchers.browser.rows import Tracker
from spa_crawler.fetchers.browser.slots import Cause
from spa_crawler.rules import Selector, Step

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab


class Watcher(Protocol):
    """Is shown the page after each action, once it has settled."""

    @property
    def tracker(self) -> Tracker | None: ...

    async def look(self, cause: Cause) -> bool:
        """True if rows came or changed."""


async def scroll(tab: "Tab", step: Step, watcher: Watcher | None) -> None:
    """Each of `times` is a trip to what was the end of the list when it began."""
    tour, trips = new_id(), 0
    tracker = watcher.tracker if watcher else None
    reply = {"changed": False, "virtual": False}
    for _ in range(limits.MAX_SCROLL_MOVES):
        move = await call(tab, "scroll", tour, tracker and tracker.selector, step.target, reply)
        if move is None:
            return
        if move == "more":
            trips += 1
            if trips >= (step.times or limits.MAX_SCROLL_TRIPS):
                tab.warn(f"{step.where}: stopped at the limit of {trips:,} trips to the end; the list goes on")
                return
            continue
        tab.restart_deadline()
        await tab.settle()
        if move == "trial":
            continue
        changed = await watcher.look(Cause.ACROSS if move == "across" else Cause.DOWN) if watcher else False
        reply = {"changed": changed, "virtual": bool(tracker and tracker.slots.virtual)}
    tab.warn(f"{step.where}: stopped at the limit of {limits.MAX_SCROLL_MOVES:,} screens; the list goes on")


async def refuse_virtual(tab: "Tab", selectors: Sequence[Selector], where: str, as_rows: bool) -> None:
    """Fail the page if it draws only the part of a list that is in sight."""
    for selector in await may_be_virtual(tab, selectors):
        if not await call(tab, "probeForVirtual", selector, as_rows):
            continue
        await tab.settle()
        if await call(tab, "wasVirtual"):
            advice = 'Add "steps: [{scroll: end}]"' if as_rows else 'Read it with "each" and "steps: [{scroll: end}]"'
            detail = f'{where}: the page draws only the "{selector}" that are in sight. {advice}'
            raise FetchError("the list is virtualised", detail, Fault.LASTING)
        await tab.settle()
