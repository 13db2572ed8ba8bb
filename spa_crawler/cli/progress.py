"""Showing how a crawl advances: a live bar on a terminal, an occasional line anywhere else."""

import asyncio
import sys
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict

from spa_crawler.cli import messages
from spa_crawler.report.wording import count
from spa_crawler.summary import Stats

_LINE_SECONDS = 10
_FRAME_SECONDS = 0.2
_PACE_SECONDS = 10


@asynccontextmanager
async def showing(stats: Callable[[], Stats]) -> AsyncIterator[None]:
    live = sys.stderr.isatty() and not (messages.settings.json or messages.settings.quiet)
    task = asyncio.create_task(_draw_bar(stats) if live else _print_lines(stats))
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


class _Pace:
    """Pages a second, lately."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()

    def measure(self, stats: Stats) -> float:
        if stats == Stats():  # The state is not open yet; the pages of earlier runs are still to appear.
            return 0
        now = time.monotonic()
        self._samples.append((now, _settled(stats)))
        while len(self._samples) > 2 and self._samples[0][0] < now - _PACE_SECONDS:
            self._samples.popleft()
        then, settled = self._samples[0]
        return (_settled(stats) - settled) / (now - then) if now > then else 0


def _settled(stats: Stats) -> int:
    return stats.done + stats.skipped + stats.failed


def _describe(stats: Stats, pace: float) -> str:
    others = {"pending": stats.pending, "failed": stats.failed, "skipped": stats.skipped, "retried": stats.retries}
    parts = [count(stats.done, "page"), count(stats.records, "record")]
    parts += [f"{number:,} {what}" for what, number in others.items() if number]
    return ", ".join([*parts, f"{pace:.1f} pages/s"])


async def _print_lines(read: Callable[[], Stats]) -> None:
    pace = _Pace()
    while True:
        for _ in range(_LINE_SECONDS):
            await asyncio.sleep(1)
            stats = read()
            rate = pace.measure(stats)
        messages.say(_describe(stats, rate), event="progress", **asdict(stats), pages_per_second=round(rate, 1))


async def _draw_bar(read: Callable[[], Stats]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    bar = Progress(
        SpinnerColumn(),
        TimeElapsedColumn(),
        BarColumn(bar_width=16),
        TextColumn("{task.description}"),
        console=Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    row, pace = bar.add_task("Starting", total=None), _Pace()
    with bar:
        bar.console.show_cursor()  # A killed crawl could not bring it back.
        while True:
            await asyncio.sleep(_FRAME_SECONDS)
            stats = read()
            settled, text = _settled(stats), _describe(stats, pace.measure(stats))
            bar.update(row, completed=settled, total=settled + max(stats.pending, 1), description=text, refresh=True)
