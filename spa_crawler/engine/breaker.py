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

    @property
    def reason(self) -> str | None:
        """Why to stop. A page still in work can take it back, since failures often come sooner than good pages."""
        for rule, count in self._failures.items():
            if count >= FIRST_PAGES and rule not in self._cleared:
                return f'the first {FIRST_PAGES} pages of rule "{rule}" all failed the same way: {self._reasons[rule]}'
        return None

    def see(self, rule: str | None, outcome: Outcome) -> None:
        if not isinstance(outcome, Done | Failed):
            return
        rule = outcome.harvest.rule if outcome.harvest else rule
        if rule is None or rule in self._cleared:
            return
        if isinstance(outcome, Done) or (outcome.harvest and outcome.harvest.records):
            self._cleared.add(rule)
        elif self._failures[rule] < FIRST_PAGES:
            self._failures[rule] += 1
            if self._reasons.setdefault(rule, outcome.reason) != outcome.reason:
                self._cleared.add(rule)
