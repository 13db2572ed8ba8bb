"""How a crawl is going, or how it went: the values behind progress, the summary, `status` and `report`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from spa_crawler.text import printable


@dataclass(slots=True)
class Stats:
    """Live counts for the whole crawl, earlier runs of it included."""

    done: int = 0
    skipped: int = 0
    failed: int = 0
    pending: int = 0  # Those in work too.
    records: int = 0
    retries: int = 0  # In this run.

    def update(self, counted: "Stats") -> None:
        self.done, self.skipped, self.failed = counted.done, counted.skipped, counted.failed
        self.pending, self.records = counted.pending, counted.records


@dataclass(frozen=True, slots=True)
class RuleSummary:
    name: str
    pages: int
    records: int
    warned: int  # Records with `_warnings`.
    filled: Mapping[str, int]  # Records with a value, for each field. Empty if the rule gives no records.


@dataclass(frozen=True, slots=True)
class Group:
    """URLs that ended the same way."""

    reason: str
    count: int
    examples: Sequence[tuple[str, str]]  # URL and detail


@dataclass(frozen=True, slots=True)
class Summary:
    crawl_id: str
    state: Literal["running", "unfinished", "finished"]
    started_at: float
    ended_at: float  # Of the last page, while unfinished.
    stats: Stats
    rules: Sequence[RuleSummary]
    failed: Sequence[Group]
    skipped: Sequence[Group]
    notes: Sequence[str]  # Fallbacks, limits reached, conflicting keys, rules that matched no page.
    drift: Sequence[str]  # Sharp falls against the previous crawl.
    stopped: str | None  # Why it ended early, with URLs still pending.
    barren: bool  # Nothing could be crawled, or rules with fields gave no record.

    @property
    def ok(self) -> bool:
        return not (self.failed or self.stopped or self.barren)

    @property
    def trouble(self) -> str | None:
        """The main fault, in one line."""
        if self.stopped:
            return f"The crawl stopped early: {self.stopped}"
        if not self.failed:
            return None
        worst = self.failed[0]
        example = "".join(f" ({url}{f': {detail}' if detail else ''})" for url, detail in worst.examples[:1])
        return printable(f"Pages that failed: {self.stats.failed:,}. Most often: {worst.reason}{example}")
