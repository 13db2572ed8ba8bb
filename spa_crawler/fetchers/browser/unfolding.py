"""Which rows an `all` step has had in reach, since paging and scrolling bring others."""

from spa_crawler.fetchers.browser.locate import new_id
from spa_crawler.fetchers.browser.slots import Slots
from spa_crawler.rules import Step


class Unfolding:
    def __init__(self, step: Step, slots: Slots) -> None:
        self.step = step
        self.series = new_id()  # Within one, no target is clicked twice.
        self._slots = slots
        self._reached: set[int] = set()
        self._last: set[int] = set()
        self._clicks_rows = False

    @property
    def missed(self) -> int:
        return self._slots.count - len(self._reached) if self._clicks_rows else 0

    def looked(self, clicked_row: bool) -> None:
        self._clicks_rows |= clicked_row
        self._last = self._shown()
        self._reached |= self._last

    def resume(self) -> bool:
        """False unless there are new rows."""
        shown = self._shown()
        if not self._last <= shown:  # Other rows have the places, and perhaps the elements, of those clicked.
            self.series = new_id()
        return not shown <= self._reached

    def _shown(self) -> set[int]:
        return {row.slot for row in self._slots.live.values()}
