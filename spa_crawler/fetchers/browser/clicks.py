"""Finding where click handlers lead, without going there."""

from collections import Counter, deque
from collections.abc import Hashable
from typing import TYPE_CHECKING

from spa_crawler import limits
from spa_crawler.fetchers.browser.locate import call
from spa_crawler.fetchers.browser.rows import LimitReached, Tracker
from spa_crawler.fetchers.browser.slots import Cause, Sighting
from spa_crawler.rules import Selector

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab


class ListDestroyed(Exception):
    """A click has taken targets away, so the page must be loaded again for them."""


class Targets:
    """Watches a rule's steps, and clicks each match of a selector once, over as many loads as that takes."""

    def __init__(self, tab: "Tab", selector: Selector) -> None:
        self.urls: dict[str, None] = {}
        self._tab, self._selector = tab, selector
        self._clicked: set[Hashable] = set()
        self.start_over()

    @property
    def clicks(self) -> int:
        return len(self._clicked)

    def start_over(self) -> None:
        self.tracker = Tracker(self._tab, (self._selector,), by_row=True)
        self._names: dict[int, Hashable] = {}
        self._equals: Counter[Hashable] = Counter()
        self._queue: deque[Sighting] = deque()

    async def look(self, cause: Cause) -> bool:
        known = len(self._names)
        await self._track(cause)
        while self._queue:
            target = self._queue.popleft()
            if self.tracker.slots.live.get(target.element) is target and self._names[target.slot] not in self._clicked:
                await self._click(target)
        return len(self._names) > known

    async def _track(self, cause: Cause) -> None:
        for target in await self.tracker.look(cause):
            if target.slot not in self._names:
                # A name that holds after a reload, even among targets that look the same.
                self._equals[target.content] += 1
                self._names[target.slot] = target.content, self._equals[target.content]
            self._queue.append(target)

    async def _click(self, target: Sighting) -> None:
        tab, slots = self._tab, self.tracker.slots
        if self.clicks >= limits.MAX_CLICKS:
            raise LimitReached(f'stopped at the limit of {limits.MAX_CLICKS:,} clicks on "{self._selector}"')
        self._clicked.add(self._names[target.slot])
        tab.restart_deadline()
        async with tab.catching_navigation() as urls:
            await call(tab, "pressRow", self.tracker.id, target.element)
            await tab.settle()
        self.urls |= dict.fromkeys(urls)
        others = {(one.slot, one.content[:1]) for one in slots.live.values() if one.slot != target.slot}
        await self._track(Cause.IN_ROW)
        if not slots.live or others - {(one.slot, one.content[:1]) for one in slots.live.values()}:
            raise ListDestroyed
