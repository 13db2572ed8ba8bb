"""Keeping the rows and links that pass through the DOM while steps run, and opening each row."""

from collections import Counter, deque
from collections.abc import Hashable
from typing import TYPE_CHECKING

from spa_crawler import limits
from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser.locate import call, exists, new_id
from spa_crawler.fetchers.browser.slots import Cause, Look, Sighting, Slots
from spa_crawler.fetchers.browser.snapshot import as_body, snapshot
from spa_crawler.fetchers.capture import link_selectors, reads_page
from spa_crawler.fetchers.protocol import Reader
from spa_crawler.model import Row
from spa_crawler.rules import Rule, Selector

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab


class LimitReached(Exception):
    """Ends the steps. What was gathered is kept, and the text becomes a warning."""


class Tracker:
    """The elements that a selector matches, each with a slot that stays the same from one look to the next."""

    def __init__(self, tab: "Tab", selectors: tuple[Selector, ...], by_row: bool = False) -> None:
        self.id = new_id()
        self.slots = Slots()
        self.selector = selectors[0]
        self._tab = tab
        self._untried = selectors[1:]
        self._by_row = by_row

    async def look(self, cause: Cause) -> list[Sighting]:
        """The rows that are new or have changed."""
        await self._choose_selector()
        live = self.slots.live
        with_order = cause not in (Cause.DOWN, Cause.ACROSS)
        reply = await call(self._tab, "look", self.id, self.selector, with_order, self._by_row)
        gone, orders = reply["gone"], reply["orders"]
        if reply["fresh"]:  # Another document, which numbers its elements from the start.
            self.slots.live = live = {-number: one for number, one in live.items()}
            for number, one in live.items():
                one.element = number
            gone = [one.element for one in sorted(live.values(), key=lambda one: one.slot)]
            orders = orders and [gone, orders[1]]
        changed = [
            Sighting(number, markup or live[number].markup, x, y, height, pinned)
            for number, x, y, height, pinned, markup in reply["changed"]
        ]
        return self.slots.update(Look(changed, gone, orders, reply["extent"], reply["screen"], reply["placed"]), cause)

    async def _choose_selector(self) -> None:
        for selector in (self.selector, *self._untried) if self._untried else ():
            if await exists(self._tab, selector):
                self.selector, self._untried = selector, ()
                return


class Rows:
    """Watches a rule's steps. With no `each`, it keeps only links."""

    def __init__(self, tab: "Tab", rule: Rule) -> None:
        self._tab, self._rule, self._id = tab, rule, new_id()
        selectors = row_selectors(rule)
        self.tracker = Tracker(tab, selectors) if selectors else None
        self.links: dict[str, None] = {}
        self._link_selectors = link_selectors(rule)
        self._rows: list[Row] = []
        self._latest: dict[int, Sighting] = {}
        self._firsts: Counter[tuple[str, ...]] = Counter()
        self._placeholders: set[tuple[str, ...]] = {()}  # What several rows showed before they were filled.
        self._bytes = 0
        self._altered = False

    async def look(self, cause: Cause) -> bool:
        """Take in what the last action did. True if rows came or changed."""
        await self._keep_links()
        changed = self._keep(await self.tracker.look(cause), cause) if self.tracker else False
        self._check_limits()
        return changed

    def gathered(self) -> tuple[Row, ...] | None:
        """None if the page still shows them all: there they can be read with their surroundings."""
        if self.tracker is None or (len(self.tracker.slots.live) == len(self._latest) and not self._altered):
            return None
        return tuple(self._rows)

    def _keep(self, seen: list[Sighting], cause: Cause) -> bool:
        self._firsts.update(one.content for one in seen if one.slot not in self._latest)
        pairs = [(self._latest.get(one.slot), one) for one in seen]
        replaced = [last.content for last, one in pairs if last and last.content != one.content]
        self._placeholders.update(content for content in replaced if self._firsts[content] > 1)
        changed = False
        for last, one in pairs:
            if last and last.content != one.content:
                self._altered |= last.content not in self._placeholders and not set(last.content) <= set(one.content)
                if cause is Cause.DOWN and one.content in self._placeholders and last.content not in self._placeholders:
                    continue  # Out of sight, it has been emptied again.
            changed = changed or last is None or last.content != one.content
            if last is None or last.markup != one.markup:
                self._latest[one.slot] = one
                self._add(Row(one.markup, one.slot))
        return changed

    def _add(self, row: Row) -> None:
        self._rows.append(row)
        self._bytes += len(row.markup) + len(row.page)

    async def _keep_links(self) -> None:
        if self._link_selectors:
            self.links |= dict.fromkeys(await call(self._tab, "newLinks", self._id, self._link_selectors))

    def _check_limits(self) -> None:
        if self.tracker and self.tracker.slots.count > limits.MAX_ROWS:
            raise LimitReached(f"stopped at the limit of {limits.MAX_ROWS:,} rows a page; there may be more")
        if self._bytes > limits.MAX_ROW_BYTES:
            raise LimitReached(f"stopped at the limit of {limits.MAX_ROW_BYTES:,} bytes of rows; there may be more")


class OpenedRows(Rows):
    """Opens each row as it appears, and keeps it as it is then."""

    tracker: Tracker

    def __init__(self, tab: "Tab", rule: Rule, reader: Reader | None) -> None:
        super().__init__(tab, rule)
        self._reader = reader
        self._opener = rule.open if isinstance(rule.open, Selector) else None
        self._reads_page = reads_page(rule)
        self._closed_page = b""
        self._queue: deque[Sighting] = deque()
        self._by_slot: dict[int, Sighting] = {}
        self._done: set[Hashable] = set()
        self._missed: dict[Hashable, Sighting] = {}
        self._openable = False

    async def look(self, cause: Cause) -> bool:
        before = len(self._rows)
        await self._track(cause)
        if self._reads_page and not self._closed_page:
            self._closed_page = as_body(await call(self._tab, "pageAround", self.tracker.id, 0))
        while self._queue:
            row = self._queue.popleft()
            if self.tracker.slots.live.get(row.element) is row:
                await self._visit(row)
                self._check_limits()
        return len(self._rows) > before

    def gathered(self) -> tuple[Row, ...]:
        if self._rows and not self._openable:
            detail = f'{self._rule.where}: "{self._opener}" matches nothing inside any row'
            raise FetchError("no row could be opened", detail, Fault.LASTING)
        if self._missed:
            self._tab.warn(f"{len(self._missed)} rows left the page before they could be opened, and are missing")
        return tuple(self._rows)

    def _key(self, row: Sighting) -> Hashable | None:
        if not (self._rule.key and self._reader):
            return None
        key = self._reader.row_key(self._rule, row.markup, self._tab.frame.url)
        return None if key is None else ("key", key)

    async def _track(self, cause: Cause) -> None:
        await self._keep_links()
        for row in await self.tracker.look(cause):
            self._by_slot[row.slot] = row
            key = self._key(row)
            if (key or row.slot) not in self._done:
                self._missed[key or row.content] = row
                self._queue.append(row)

    async def _visit(self, row: Sighting) -> None:
        key = self._key(row)
        if (key or row.slot) in self._done:
            return
        self._tab.restart_deadline()
        outcome = await call(self._tab, "open", self.tracker.id, row.element, self._opener, self._reads_page)
        if outcome == "gone":
            await self._track(Cause.IN_ROW)
            return
        self._done |= {key or row.slot, row.slot}
        self._missed.pop(key or row.content, None)
        self._openable = self._openable or outcome != "absent"
        if outcome == "clicked":
            await self._tab.settle()
            await self._read_opened(row, key)
        else:
            self._add(Row(row.markup, row.slot, self._closed_page))

    async def _read_opened(self, row: Sighting, key: Hashable | None) -> None:
        tab, tracker = self._tab, self.tracker
        if await call(tab, "hasLeft", tracker.id, tracker.selector):
            self._add(Row(row.markup, row.slot, await snapshot(tab.frame)))
            await self._keep_links()
            await tab.evaluate("history.back()")
            await tab.settle(until=lambda: exists(tab, tracker.selector))
            await self._track(Cause.STEP)
            return
        await self._track(Cause.IN_ROW)
        opened = self._find_again(row, key)
        page = as_body(await call(tab, "pageAround", tracker.id, opened.element)) if self._reads_page else b""
        if key and self._key(opened) != key:
            self._add(Row(row.markup, row.slot, page))
        self._add(Row(opened.markup, row.slot, page))
        self._done |= {opened.slot, self._key(opened)}
        self._missed.pop(self._key(opened) or opened.content, None)
        if self._reads_page and await call(tab, "hasNewDialog", tracker.id):
            await tab.page.keyboard.press("Escape")
            await tab.settle()
            await self._track(Cause.IN_ROW)

    def _find_again(self, row: Sighting, key: Hashable | None) -> Sighting:
        live = self.tracker.slots.live
        latest = self._by_slot[row.slot]
        if live.get(latest.element) is latest and (key is None or self._key(latest) in (key, None)):
            return latest
        found = next((one for one in live.values() if key and self._key(one) == key), None)
        if found is None and not self._reads_page:
            self._tab.warn("a row left the page when it was opened, and was read as it was before the click")
        return found or row


def row_selectors(rule: Rule) -> tuple[Selector, ...]:
    """The selectors of `each`, if its rows are elements rather than JSON."""
    each = rule.each
    return each.selectors if each and not (each.json or each.response or each.regex) else ()
