"""Where a plain reply is parsed: on the event loop while that is cheapest, else on the other cores."""

import asyncio
import socket
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from spa_crawler import machine
from spa_crawler.extract import ContentParser, Extractor
from spa_crawler.extract.worker import LENGTH_BYTES, framed, question, read_answer
from spa_crawler.model import Extraction, Link, Page
from spa_crawler.rules import RuleSet

_LARGE_PAGE = 300_000  # Bytes; parsing more would hold up the loop for tens of milliseconds.
_WINDOW_SECONDS = 0.1
_BUSY_SHARE = 0.3  # Of the loop's time, from which another process pays for its start.
_MOST_WORKERS = 6  # One loop cannot feed more.
_BATCH = 12  # Pages in one message. Those that come back together are also stored together.
_BUFFER_BYTES = 2**22  # Room for the backlog, or a worker would starve while the loop is busy.
_BACKLOG = 24  # Pages waiting for a worker, beyond which the loop reads them itself.
# Not multiprocessing, which would import the user's main script again.
_WORKER = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; from spa_crawler.extract.worker import serve; serve()"
)


class Extracting:
    def __init__(self, rules: RuleSet, parsers: Sequence[ContentParser] = (), *, may_move: bool = True) -> None:
        self._rules, self.extractor = rules, Extractor(rules, parsers)
        # A user's code keeps its state in this process.
        movable = may_move and not parsers and not any(rule.callback for rule in rules.rules)
        self._most_workers = min(int(machine.cores()) - 1, _MOST_WORKERS) if movable else 0
        self._workers: list[_Worker] = []
        self._window_began, self._spent = time.monotonic(), 0.0

    async def warm_up(self) -> None:
        """Where only the CPU will limit the crawl, let a process start while this one is still importing."""
        rules = self._rules
        plain = [rule for rule in rules.rules if rules.mode_of(rule) == "http" and not (rule.via or rule.rate)]
        reads_markup = any(field.selectors for rule in plain for field in rule.all_fields())
        if self._most_workers and reads_markup and not rules.rate:
            self._workers.append(_Worker(rules))
            await asyncio.sleep(0)

    async def extract(self, page: Page, link: Link) -> Extraction:
        began = time.monotonic()
        worker = min(self._workers, key=_Worker.backlog, default=None)
        if worker and worker.backlog() < _BACKLOG and (extraction := await worker.extract(page, link)):
            return extraction
        if len(page.body) > _LARGE_PAGE:
            extraction = await asyncio.to_thread(self.extractor.extract, page, link)
        else:
            extraction = self.extractor.extract(page, link)
        self._count(began)
        return extraction

    async def aclose(self) -> None:
        for worker in self._workers:
            await worker.aclose()

    def _count(self, began: float) -> None:
        now = time.monotonic()
        self._spent += now - began
        if (window := now - self._window_began) > _WINDOW_SECONDS:
            starting = any(worker.starting for worker in self._workers)
            if self._spent > _BUSY_SHARE * window and len(self._workers) < self._most_workers and not starting:
                self._workers.append(_Worker(self._rules))
            self._window_began, self._spent = now, 0.0


class _Worker:
    """A process that ends when its input does, so it cannot outlive us."""

    def __init__(self, rules: RuleSet) -> None:
        self.starting = True
        self._input: asyncio.StreamWriter | None = None
        self._waiting: deque[asyncio.Future[Extraction | None]] = deque()
        self._unsent: list[tuple[Page, Link]] = []
        self._task = asyncio.create_task(self._run(rules))

    def backlog(self) -> int:
        return len(self._waiting) if self._input and not self._input.is_closing() else _BACKLOG

    async def extract(self, page: Page, link: Link) -> Extraction | None:
        """None if the process has died, or the page cannot be sent to it."""
        answer: asyncio.Future[Extraction | None] = asyncio.Future()
        self._waiting.append(answer)
        self._unsent.append((page, link))
        if len(self._unsent) == 1:
            asyncio.get_running_loop().call_soon(self._send)
        elif len(self._unsent) == _BATCH:
            self._send()
        return await answer

    async def aclose(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    def _send(self) -> None:
        pages, self._unsent = self._unsent, []
        if pages and self._input and not self._input.is_closing():
            try:
                self._input.write(question(pages))
            except Exception:  # A user's fetcher may put into a page what cannot be pickled.
                for answer in [self._waiting.pop() for _ in pages]:
                    _give(answer, None)

    async def _run(self, rules: RuleSet) -> None:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _WORKER, *sys.path),
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.DEVNULL,  # What fails there is redone here, and shows here.
            start_new_session=True,
            limit=2**20,
        )
        assert process.stdin and process.stdout
        try:
            if channel := process.stdin.get_extra_info("socket"):
                with suppress(OSError):
                    channel.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
            process.stdin.write(framed(rules))
            await process.stdout.readexactly(1)
            self._input, self.starting = process.stdin, False
            while True:
                length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
                for extraction in read_answer(await process.stdout.readexactly(length)):
                    _give(self._waiting.popleft(), extraction)
        finally:
            self._input = None
            for answer in self._waiting:
                _give(answer, None)
            process.stdin.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


def _give(answer: asyncio.Future[Extraction | None], extraction: Extraction | None) -> None:
    if not answer.done():
        answer.set_result(extraction)
