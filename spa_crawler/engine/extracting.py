"""Where a plain reply is parsed: on the event loop while that is cheapest, else on the other cores."""

import asyncio
import pickle
import sys
import time
from collections import deque
from contextlib import suppress

from spa_crawler import machine
from spa_crawler.extract import Extractor
from spa_crawler.model import Extraction, Link, Page
from spa_crawler.rules import RuleSet

_LARGE_PAGE = 300_000  # Bytes; parsing more would hold up the loop for tens of milliseconds.
_WINDOW_SECONDS = 0.3
_BUSY_SHARE = 0.3  # Of the loop's time, from which another process pays for its start.
_MOST_WORKERS = 6  # One loop cannot feed more.
_BACKLOG = 16
_LENGTH_BYTES = 8
# Not multiprocessing, which would import the user's main script again.
_WORKER = "import sys; sys.path[:] = sys.argv[1:]; from spa_crawler.engine.extracting import serve; serve()"


class Extracting:
    def __init__(self, rules: RuleSet, extractor: Extractor, *, may_move: bool) -> None:
        self._rules, self._extractor = rules, extractor
        # A user's code keeps its state in this process.
        movable = may_move and not any(rule.callback for rule in rules.rules)
        self._most_workers = min(int(machine.cores()) - 1, _MOST_WORKERS) if movable else 0
        self._workers: list[_Worker] = []
        self._window_began, self._spent = time.monotonic(), 0.0

    async def extract(self, page: Page, link: Link) -> Extraction:
        began = time.monotonic()
        worker = min(self._workers, key=_Worker.backlog, default=None)
        if worker and worker.backlog() < _BACKLOG and (extraction := await worker.extract(page, link)):
            return extraction
        if len(page.body) > _LARGE_PAGE:
            extraction = await asyncio.to_thread(self._extractor.extract, page, link)
        else:
            extraction = self._extractor.extract(page, link)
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
        self._task = asyncio.create_task(self._run(rules))

    def backlog(self) -> int:
        return len(self._waiting) if self._input and not self._input.is_closing() else _BACKLOG

    async def extract(self, page: Page, link: Link) -> Extraction | None:
        """None if the process has died."""
        assert self._input is not None
        answer: asyncio.Future[Extraction | None] = asyncio.Future()
        self._waiting.append(answer)
        self._input.write(_framed((page, link)))
        return await answer

    async def aclose(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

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
            process.stdin.write(_framed(rules))
            await process.stdout.readexactly(1)
            self._input, self.starting = process.stdin, False
            while True:
                length = int.from_bytes(await process.stdout.readexactly(_LENGTH_BYTES))
                extraction = pickle.loads(await process.stdout.readexactly(length))
                if not (answer := self._waiting.popleft()).done():
                    answer.set_result(extraction)
        finally:
            self._input = None
            for answer in self._waiting:
                if not answer.done():
                    answer.set_result(None)
            process.stdin.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


def _framed(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def serve() -> None:
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    messages = iter(lambda: source.read(int.from_bytes(source.read(_LENGTH_BYTES))), b"")
    extractor = Extractor(pickle.loads(next(messages)))
    sink.write(b"+")
    sink.flush()
    for message in messages:
        sink.write(_framed(extractor.extract(*pickle.loads(message))))
        sink.flush()
