"""Explicit waits, which add to the built-in readiness."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from playwright.async_api import Error as PlaywrightError

from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser.frames import Frames
from spa_crawler.rules import Wait

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab

_POLL_SECONDS = 0.05


async def wait_for(tab: "Tab", frames: Frames, wait: Wait, where: str, replies_before: int = 0) -> None:
    """Return once the condition holds and the page has settled. The tab's deadline ends a wait in vain."""
    if wait.time is not None:
        await _sleep(tab, wait.time)
    else:

        async def holds() -> bool:
            if wait.selector:
                return await frames.focus(wait.selector)
            if wait.gone:
                return not await frames.focus(wait.gone, shown=True)
            if wait.response:
                return any(wait.response.matches(reply.url) for reply in tab.responses[replies_before:])
            return await _is_true(tab, wait.script or "", where)

        tab.waiting_for = f"{where}: {_described(wait)}"
        while not await holds() and not await tab.settle(until=holds):
            await asyncio.sleep(_POLL_SECONDS)
        tab.waiting_for = None
    await tab.settle()


async def run_script(evaluate: Callable[[str], Awaitable[Any]], script: str, where: str) -> Any:
    """A script is an expression, a function to call, or a function's body with `return` or `await` in it."""
    try:
        return await evaluate(script)
    except PlaywrightError as error:
        if not _is_misspelt(error):
            raise
    for wrapped in (f"async () => ({script}\n)", f"async () => {{{script}\n}}"):
        try:
            return await evaluate(wrapped)
        except PlaywrightError as error:
            if not _is_misspelt(error):
                raise
            cause = first_line(error)
    raise FetchError("a script is not valid", f"{where}: {cause}", Fault.LASTING)


def first_line(error: PlaywrightError) -> str:
    """Without the name of the call, and without its log, which may hold what was typed."""
    return error.message.partition("\n")[0].partition(": ")[2]


def _is_misspelt(error: PlaywrightError) -> bool:
    # One that the script itself throws, from JSON.parse say, has a frame of the script's own in its stack.
    return first_line(error).startswith("SyntaxError") and "eval at evaluate" not in error.message


async def _is_true(tab: "Tab", script: str, where: str) -> bool:
    try:
        value = await run_script(tab.frame.evaluate, script, where)
    except PlaywrightError as error:
        if tab.page.is_closed():
            raise
        tab.waiting_for = f"{where}: a script that throws {first_line(error)}"
        return False
    return isinstance(value, list | dict) or bool(value)


async def _sleep(tab: "Tab", seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        tab.restart_deadline()
        await asyncio.sleep(min(left, 0.25))
    tab.restart_deadline()


def _described(wait: Wait) -> str:
    if wait.selector:
        return f'"{wait.selector}" to appear'
    if wait.gone:
        return f'"{wait.gone}" to go'
    return f"a response that matches {wait.response}" if wait.response else "a script to give a true value"
