"""Running a command's coroutine so that Ctrl-C and SIGTERM stop it cleanly, and in time."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable
from typing import TypeVar

from spa_crawler.cli import messages
from spa_crawler.loops import new_loop

GRACE_SECONDS = 4.0

T = TypeVar("T")


def run(work: Awaitable[T], advice: str = "") -> T:
    """The result of `work`. A signal cancels it and raises KeyboardInterrupt, which carries `advice` to the user."""
    signalled = False

    def give_up() -> None:
        # As safe as kill -9: the state is transactional, and the browser ends when its pipe to us closes.
        try:
            messages.interrupted(advice)
        finally:
            os._exit(messages.INTERRUPTED)

    def stop(*_: object) -> None:
        nonlocal signalled
        if signalled:  # Tools such as `timeout` signal both the process and its group.
            return
        signalled = True
        deadline = threading.Timer(GRACE_SECONDS, give_up)
        deadline.daemon = True
        deadline.start()
        if not loop.is_closed():
            loop.call_soon_threadsafe(task.cancel)

    with asyncio.Runner(loop_factory=new_loop) as runner:
        loop = runner.get_loop()
        task = asyncio.ensure_future(work, loop=loop)
        earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            return loop.run_until_complete(task)
        except (asyncio.CancelledError, Exception):
            # Ctrl-C reaches the browser's driver too, so what fails after it is no news.
            if signalled:
                raise KeyboardInterrupt(advice) from None
            raise
        finally:
            if not signalled:
                for number, handler in earlier.items():
                    signal.signal(number, handler)
