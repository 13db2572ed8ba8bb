"""Rates: one budget for each host, for each rule with a rate, and for each of `limits`."""

import asyncio
import math
import random
import time
from collections.abc import Mapping, Sequence
from email.utils import parsedate_to_datetime
from typing import Protocol

from aiolimiter import AsyncLimiter

from spa_crawler.rules import Rule, RuleSet
from spa_crawler.urls import split

LONGEST_PAUSE = 900.0  # A host that asks for more is left for a later run.
_FIRST_SLOWDOWN = 0.25
_MOST_SLOWDOWN = 30.0
_RECOVERY = 0.8  # What each good reply leaves of a slowdown.
_SHORT_PAUSE = 0.5  # A longer one is not waited out in a worker's slot.
_MOST_BACKOFF = 60.0


class Ledger(Protocol):
    """The same budgets as other processes have used them."""

    async def take(self, spacings: Mapping[str, float], /) -> tuple[float, float]:
        """Use a turn of every budget, or of none. Gives the seconds until a turn, and until any pause ends."""

    async def pause(self, name: str, seconds: float, /) -> None: ...


class Paused(Exception):
    """The host asked for a pause after this URL was handed out."""


class Budget:
    """Paces twice: when a URL is handed out, so that no worker idles, and again at the moment of sending."""

    def __init__(self, name: str, rate: float | None) -> None:
        self.name = name
        self.interval = 0.0
        self.slowdown = self.ceiling = 0.0
        self.enough = math.inf  # The least spacing that has had a good reply since two refusals came in a row.
        self.was_refused = False
        self.limiter: AsyncLimiter | None = None
        self.senders_waiting = 0
        self.handed_out_at = self.sent_at = self.slowed_at = self.paused_until = -1e9
        if rate:
            self.widen(1 / rate)

    @property
    def spacing(self) -> float:
        return max(self.interval, self.slowdown)

    def widen(self, interval: float) -> None:
        if interval > self.interval:
            self.interval = interval
            self.limiter = AsyncLimiter(1, interval)  # A bucket of one allows no burst.

    def due(self, now: float) -> float:
        """When the next URL may be handed out."""
        return max(self.paused_until, (now if self.senders_waiting else self.handed_out_at) + self.spacing)


class Pacer:
    def __init__(self, rules: RuleSet, ledger: Ledger | None = None) -> None:
        self._rules, self._ledger = rules, ledger
        self._hosts: dict[str, Budget] = {}
        self._of_rule = {
            rule.name: Budget(f"{rules.name} rule {rule.name}", rule.rate) for rule in rules.rules if rule.rate
        }
        self._limits = [
            (limit.match, Budget(f"{rules.name} limit {number}", limit.rate))
            for number, limit in enumerate(rules.limits)
        ]

    def host(self, url: str) -> Budget:
        host = split(url).host
        if host not in self._hosts:
            self._hosts[host] = Budget(host, self._rules.rate)
        return self._hosts[host]

    def budgets(self, url: str, rule: Rule | None) -> list[Budget]:
        """The host's comes first."""
        found = [self.host(url)]
        if rule is not None and rule.name in self._of_rule:
            found.append(self._of_rule[rule.name])
        found += [budget for matcher, budget in self._limits if matcher is None or matcher.matches(url)]
        return found

    async def turn(self, budgets: Sequence[Budget], *, patient: bool) -> None:
        """Return at the moment when a request may be sent. Unless `patient`, raise Paused for a long pause."""
        for budget in budgets:
            budget.senders_waiting += 1
        try:
            for budget in budgets:
                if budget.limiter is not None:
                    await budget.limiter.acquire()
            # A token goes stale while the next is awaited, and the limiters know of no pause or slowdown.
            while (wait := await self._wait(budgets, patient)) > 0:
                await asyncio.sleep(wait)
        finally:
            for budget in budgets:
                budget.senders_waiting -= 1
        now = time.monotonic()
        for budget in budgets:
            budget.sent_at = now

    async def pause(self, url: str, seconds: float) -> None:
        host = self.host(url)
        host.paused_until = max(host.paused_until, time.monotonic() + seconds)
        if self._ledger is not None:
            await self._ledger.pause(host.name, seconds)

    def slow_down(self, url: str, sent_at: float, attempts: int) -> None:
        host = self.host(url)
        if sent_at >= host.slowed_at:  # Refusals of requests that were already under way say nothing new.
            host.slowed_at = time.monotonic()
            if host.was_refused or not host.slowdown:
                host.enough = math.inf
            host.was_refused = True
            # Lone refusals at a pace that has worked are not about the pace, and must not add up to a standstill.
            wanted = max(2 * min(host.spacing, host.enough), host.slowdown, _FIRST_SLOWDOWN)
            # Only a URL that is refused again shows that the wait so far was too short.
            host.ceiling = max(host.ceiling, 2 * max(host.interval, _FIRST_SLOWDOWN) * 4 ** min(attempts, 4))
            host.slowdown = min(wanted, host.ceiling, _MOST_SLOWDOWN)

    def speed_up(self, url: str) -> None:
        host = self.host(url)
        host.enough, host.was_refused = min(host.enough, host.spacing), False
        host.slowdown = host.slowdown * _RECOVERY if host.slowdown > 0.005 else 0

    async def _wait(self, budgets: Sequence[Budget], patient: bool) -> float:
        host = budgets[0]
        now = time.monotonic()
        pause = host.paused_until - now
        turn = max(budget.sent_at + budget.spacing for budget in budgets) - now
        if self._ledger is not None and max(turn, pause) <= 0:
            turn, pause = await self._ledger.take({budget.name: budget.spacing for budget in budgets})
            if pause:
                host.paused_until = max(host.paused_until, time.monotonic() + pause)
        if pause > _SHORT_PAUSE and not patient:
            raise Paused
        return max(turn, pause)


def backoff(attempts: int) -> float:
    """Seconds to wait after that many earlier failures, with jitter so that retries do not come in waves."""
    return min(2.0 ** min(attempts, 10), _MOST_BACKOFF) * random.uniform(0.5, 1)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The pause that a reply asks for, in seconds."""
    value = headers.get("retry-after", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        until = parsedate_to_datetime(value).timestamp()
        # Against the server's own clock, which may differ from ours.
        return max(
            0, until - (parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else time.time())
        )
    except (ValueError, OverflowError):
        return None
