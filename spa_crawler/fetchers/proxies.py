"""Taking proxies in turn, and resting those that fail."""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.faults import PROXY_UNREACHABLE

FIRST_REST = 30.0
LONGEST_REST = 600.0
GATEWAY_STATUSES = (502, 503, 504)

T = TypeVar("T")


class Proxies:
    def __init__(self, urls: Iterable[str], clock: Callable[[], float] = time.monotonic) -> None:
        self._turn = deque(dict.fromkeys(urls))
        self._clock = clock
        self._rests: dict[str, tuple[float, float]] = {}  # Until when, and for how long.

    def __bool__(self) -> bool:
        return bool(self._turn)

    def next(self, besides: Iterable[str] = ()) -> str | None:
        """The next that is not resting or, if all are, the one whose rest ends first."""
        now, left_out = self._clock(), set(besides)
        chosen = min(
            (url for url in self._turn if url not in left_out),
            key=lambda url: max(now, self._rests.get(url, (now,))[0]),
            default=None,
        )
        if chosen is not None:
            self._turn.remove(chosen)
            self._turn.append(chosen)
        return chosen

    def failed(self, url: str) -> None:
        now = self._clock()
        until, rest = self._rests.get(url, (now, FIRST_REST / 2))
        if until <= now:  # Requests that fail together count once.
            rest = min(2 * rest, LONGEST_REST)
            self._rests[url] = (now + rest, rest)

    def worked(self, url: str) -> None:
        self._rests.pop(url, None)

    async def attempt(self, send: Callable[[str], Awaitable[T]], is_suspect: Callable[[T], bool] | None = None) -> T:
        """Send through one proxy after another, so that a dead one costs the page nothing.

        A timeout, a hang-up or a suspect reply may be the host's doing. It earns one more proxy, and counts against
        the first only if the second gets through.
        """
        tried: list[str] = []
        doubted: str | None = None
        outcomes: dict[str, T | FetchError] = {}
        while (proxy := self.next(tried)) is not None:
            tried.append(proxy)
            try:
                outcomes[proxy] = result = await send(proxy)
            except FetchError as error:
                if error.fault is Fault.LASTING:
                    raise
                outcomes[proxy] = error
                if error.reason == PROXY_UNREACHABLE:
                    self.failed(proxy)
                    continue
            else:
                if not (is_suspect and is_suspect(result)):
                    self.worked(proxy)
                    if doubted:
                        self.failed(doubted)
                    return result
            if doubted:
                break
            doubted = proxy
        outcome = outcomes[doubted or tried[-1]]
        if isinstance(outcome, FetchError):
            raise outcome
        return outcome
