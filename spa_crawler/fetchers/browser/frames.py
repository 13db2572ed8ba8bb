"""Pointing a tab at the document that a rule reads, or that a step's target is in."""

from typing import TYPE_CHECKING

from playwright.async_api import Frame

from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser.locate import call, handle
from spa_crawler.rules import Selector

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab


class Frames:
    def __init__(self, tab: "Tab", selector: Selector | None = None, where: str = "") -> None:
        self._tab, self._selector, self._where = tab, selector, where
        self._inner: Frame | None = None

    async def focus(self, target: Selector, shown: bool = False) -> bool:
        """Point the tab at the rule's frame if the target is there, else at the page, if it is there."""
        tool = "shows" if shown else "exists"
        if await self.enter() and await call(self._tab, tool, target):
            return True
        if self._selector is None:
            return False
        self._tab.frame = self._tab.page.main_frame
        return bool(await call(self._tab, tool, target))

    async def enter(self) -> bool:
        """Point the tab at the document that the rule reads. False if that is a frame which is not there yet."""
        tab = self._tab
        if self._selector is None:
            return True
        if self._inner is None or self._inner.is_detached():
            tab.frame = tab.page.main_frame
            element = await handle(tab, "first", self._selector)
            self._inner = await element.content_frame() if element else None
            if element is None or self._inner is None:
                return False
            # Out of sight, a frame may not load, and gets no animation frames.
            await element.evaluate("frame => frame.scrollIntoView({block: 'nearest', behavior: 'instant'})")
        tab.frame = self._inner
        return True

    async def require(self) -> None:
        if self._selector is None:
            return
        if not await self.enter() and not await self._tab.settle(until=self.enter):
            detail = f'{self._where}: "{self._selector}" matches no iframe'
            raise FetchError("the frame is missing", detail, Fault.LASTING)
        await self._tab.settle()
