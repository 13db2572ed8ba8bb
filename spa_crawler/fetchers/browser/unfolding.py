"""Which rows an `all` step has had in reach, since paging and scrolling bring others."""

from typing import Any

from spa_crawler.fetchers.browser.locate import new_id
from spa_crawler.fetchers.browser.slots import Slots
from spa_crawler.rules import Step


class Unfolding:
    def __init__(self, step: Step, slots: Slots) -> None:
        self.step = step
        self.options: dict[str, object] = {"seriesId": new_id()}  # Within a series, no target is clicked twice.
        self._slots = slots
        self._reached: set[int] = set()
        self._last: set[int] = set()
        self._clicks_rows = self._passed_over = False

    @property
    def has_missed(self) -> bool:
        return self._passed_over or (self._clicks_rows and self._slots.count > len(self._reached))

    def aimed(self, aim: dict[str, Any]) -> None:
        self._clicks_rows |= aim.get("inRow", False)
        self._passed_over |= aim.get("passedOver", False)
        self._last = self._shown()
        self._reached |= self._last

    def resume(self) -> None:
        """Only what says that it is folded is safe to click again: another target may keep its state, or be a link."""
        stayed = self._last and self._last <= self._shown()  # Else the elements may show other rows now.
        self.options = {"seriesId": new_id(), "after": self.options["seriesId"] if stayed else None, "onlyFolded": True}

    def _shown(self) -> set[int]:
        return {row.slot for row in self._slots.live.values()}
