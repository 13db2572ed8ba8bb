"""Each origin's robots.txt, fetched once and before anything else."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from spa_crawler.errors import Fault, FetchError, Refused
from spa_crawler.model import Page
from spa_crawler.politeness.pacing import LONGEST_PAUSE, Pacer, backoff, retry_after
from spa_crawler.politeness.robots import Robots
from spa_crawler.rules import RuleSet

_FRESH_SECONDS = 24 * 3600  # RFC 9309, 2.4
_MOST_AT_ONCE = 64


class RobotsGate:
    def __init__(self, rules: RuleSet, pacer: Pacer, fetch: Callable[[str], Awaitable[Page]]) -> None:
        self._rules, self._pacer, self._fetch = rules, pacer, fetch
        self._loads: dict[str, tuple[float, asyncio.Task[Robots | FetchError]]] = {}
        self._slots = asyncio.Semaphore(rules.concurrency or _MOST_AT_ONCE)

    def load(self, origin: str) -> asyncio.Task[Robots | FetchError]:
        """The task gives the rules, or why they are unknown; then the whole origin is barred."""
        now = time.monotonic()
        if origin not in self._loads or now - self._loads[origin][0] > _FRESH_SECONDS:
            self._loads[origin] = (now, asyncio.create_task(self._load(origin)))
        return self._loads[origin][1]

    def known(self, origin: str) -> Robots | None:
        _, load = self._loads.get(origin, (0, None))
        return found if load and load.done() and isinstance(found := load.result(), Robots) else None

    async def robots(self, origin: str) -> Robots:
        load = self.load(origin)
        found = load.result() if load.done() else await asyncio.shield(load)
        if isinstance(found, FetchError):
            raise FetchError(found.reason, found.detail, Fault.LASTING)
        return found

    async def aclose(self) -> None:
        for _, load in self._loads.values():
            load.cancel()
        await asyncio.gather(*(load for _, load in self._loads.values()), return_exceptions=True)

    async def _load(self, origin: str) -> Robots | FetchError:
        url = f"{origin}/robots.txt"
        attempts = 0
        while True:
            pause = backoff(attempts)
            try:
                async with self._slots:
                    page = await self._fetch(url)
                if page.status != 429 and page.status < 500:
                    return self._adopt(url, page.status, page.body)
                pause = max(pause, retry_after(page.headers) or 0)
                raise FetchError("robots.txt unreadable", f"HTTP {page.status}, which by RFC 9309 bars the whole site")
            except Refused:
                return self._adopt(url, 404, b"")  # Any page behind the same bar is refused in its turn.
            except FetchError as error:
                if error.reason == "too many redirects":
                    return self._adopt(url, 404, b"")  # RFC 9309, 2.3.1.2
                if error.fault is Fault.LASTING or attempts >= self._rules.retries or pause > LONGEST_PAUSE:
                    return FetchError(error.reason, f"{url}: {error.detail}", error.fault)
            attempts += 1
            await asyncio.sleep(pause)

    def _adopt(self, url: str, status: int, body: bytes) -> Robots:
        robots = Robots.from_reply(status, body, self._rules.user_agent)
        if robots.delay and self._rules.robots:
            self._pacer.host(url).widen(robots.delay)
        return robots
