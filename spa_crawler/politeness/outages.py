"""Telling a host that is down from pages that fail, so that its URLs keep their retries."""

import time
from dataclasses import dataclass, field

from spa_crawler.politeness.pacing import backoff
from spa_crawler.urls import split

_AILING_SECONDS = 30
_AILING_URLS = 10


@dataclass(slots=True)
class _Trouble:
    since: float
    strikes: int = 0
    struck_at: float = -1e9
    urls: set[str] = field(default_factory=set)


class Outages:
    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._troubles: dict[str, _Trouble] = {}

    def answered(self, url: str) -> None:
        if self._troubles:
            self._troubles.pop(split(url).origin, None)

    def unreachable(self, url: str, began_at: float) -> float | None:
        """The seconds to leave the host alone, or None if it has had its retries."""
        trouble = self._trouble(url)
        if began_at < trouble.struck_at:  # Attempts that were under way together fail together.
            return 0
        trouble.strikes += 1
        trouble.struck_at = time.monotonic()
        return backoff(trouble.strikes - 1) if trouble.strikes <= self._retries else None

    def ailing(self, url: str) -> bool:
        """Count a timeout or a gateway's error. True once the host has long given nothing else, on many URLs."""
        trouble = self._trouble(url)
        if len(trouble.urls) < _AILING_URLS:
            trouble.urls.add(url)
        return len(trouble.urls) >= _AILING_URLS and time.monotonic() - trouble.since > _AILING_SECONDS

    def _trouble(self, url: str) -> _Trouble:
        return self._troubles.setdefault(split(url).origin, _Trouble(time.monotonic()))
