"""Stopping a crawl whose rule is plainly wrong, before it has cost the site and the user every page."""

from collections import Counter
from collections.abc import Iterable

from spa_crawler.store.values import Done, Failed, Outcome

FIRST_PAGES = 10


class Breaker:
    def __init__(self, tried: Iterable[str]) -> None:
        self._cleared = set(tried)
        self._reasons: dict[str, str] = {}
        self._failures: Counter[str] = Counter()

    def see(self, rule: str | None, outcome: Outcome) -> str | None:
        """Gives the reason to stop, once there is one."""
        if not isinstance(outcome, Done | Failed):
            return None
        rule = outcome.harvest.rule if outcome.harvest else rule
        if rule is None or rule in self._cleared:
            return None
        if (
            isinstance(outcome, Done)
            or (outcome.harvest and outcome.harvest.records)
            or self._reasons.setdefault(rule, outcome.reason) != outcome.reason
        ):
            self._cleared.add(rule)
            return None
        self._failures[rule] += 1
        if self._failures[rule] < FIRST_PAGES:
            return None
        return f'the first {FIRST_PAGES} pages of rule "{rule}" all failed the same way: {outcome.reason}'
