"""The time that a page has, and the one way to end its attempt from outside."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._timeout: asyncio.Timeout | None = None
        self._cause: BaseException | None = None

    @asynccontextmanager
    async def running(self, late: Callable[[], Exception]) -> AsyncIterator[None]:
        timeout = asyncio.timeout(self.seconds)
        try:
            async with timeout as self._timeout:
                yield
        except Exception:
            if self._cause is None and not timeout.expired():
                raise
            raise self._cause or late() from None
        finally:
            self._timeout = None
        if self._cause:
            raise self._cause

    @property
    def left(self) -> float:
        when = self._timeout and self._timeout.when()
        return when - asyncio.get_running_loop().time() if when else math.inf

    def restart(self) -> None:
        self._move(self.seconds)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._move(None)
        try:
            yield
        finally:
            self.restart()

    def end(self, cause: BaseException) -> None:
        """Interrupt the attempt, which then raises `cause`. For event handlers; the first cause holds."""
        self._move(0)
        self._cause = self._cause or cause

    def _move(self, seconds: float | None) -> None:
        if self._timeout and not self._timeout.expired() and self._cause is None:
            self._timeout.reschedule(None if seconds is None else asyncio.get_running_loop().time() + seconds)
