"""The public class: it builds the parts of a crawl, runs them and closes them."""

import asyncio
import logging
import sys
import tempfile
from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack, aclosing, closing, suppress
from pathlib import Path
from typing import Any, TypeVar, overload

import orjson

from spa_crawler.delivery import conclude, final_records, print_lines
from spa_crawler.engine.engine import Engine
from spa_crawler.engine.extracting import Extracting
from spa_crawler.engine.visitor import Visitor
from spa_crawler.errors import StateError
from spa_crawler.export import Sink, Target
from spa_crawler.fetchers import Fetcher
from spa_crawler.model import Record
from spa_crawler.plugins import Plugins
from spa_crawler.results import open_sinks
from spa_crawler.rules import RuleSet
from spa_crawler.store import connect
from spa_crawler.store.crawls import Crawl, Intent, open_crawl
from spa_crawler.store.ledger import SharedLedger
from spa_crawler.store.sealing import Seal
from spa_crawler.summarising import summarise
from spa_crawler.summary import Stats, Summary
from spa_crawler.text import printable
from spa_crawler.typed import converter

T = TypeVar("T")
log = logging.getLogger("spa_crawler")


class Crawler:
    """One run of a crawl. With a `state` it resumes an unfinished one; without, it keeps nothing."""

    def __init__(
        self,
        rules: RuleSet,
        *,
        fetcher: Fetcher | None = None,
        state: str | Path | None = None,
        outputs: Sequence[str | Path | Sink] = (),
        plugins: Sequence[object] = (),
        fresh: bool = False,
        crawl_id: str | None = None,
        retry: bool = False,
        inspect: bool = False,
    ) -> None:
        self.rules = rules
        self.stats = Stats()
        self.summary: Summary | None = None
        self._fetcher, self._state, self._inspect = fetcher, state, inspect
        self._outputs = [outputs] if isinstance(outputs, str | Path) else outputs
        self._plugins = Plugins(rules, plugins)
        self._fresh, self._crawl_id, self._retry = fresh, crawl_id and printable(crawl_id), retry

    async def run(self) -> Summary:
        """Crawl, and write the outputs."""
        async with aclosing(self._batches(wanted=False)) as batches:
            async for _ in batches:
                pass
        assert self.summary is not None
        return self.summary

    @overload
    def records(self) -> AsyncGenerator[Record]: ...

    @overload
    def records(self, model: type[T]) -> AsyncGenerator[T]: ...

    async def records(self, model: type[Any] | None = None) -> AsyncGenerator[Any]:
        """Crawl, and give each record as it becomes final: as a dict, or as a dataclass or pydantic `model`."""
        convert = converter(model)
        async with aclosing(self._batches(wanted=True)) as batches:
            async for batch in batches:
                for line in batch:
                    yield convert(orjson.loads(line))

    async def _batches(self, *, wanted: bool) -> AsyncGenerator[list[str]]:
        async with AsyncExitStack() as stack:
            state = self._state or stack.enter_context(tempfile.TemporaryDirectory(prefix="spa-crawler-"))
            changes_columns = bool(self._plugins.processors)
            sinks = open_sinks([*self._outputs, *self._plugins.sinks], self.rules, open_columns=changes_columns)
            database = stack.enter_context(closing(connect(state, crawling=True, durable=bool(self._state))))
            # Among many workers, standard output is a target like the others: one of them writes it, at the end.
            printing = "-" in self._outputs and not database.shared
            sinks = [sink for sink in sinks if not (printing and isinstance(sink, Target) and sink.address == "-")]
            crawl = await database.run(lambda: open_crawl(database, self._intent(sinks), Seal.of(self.rules)))
            work = asyncio.create_task(self._crawl(crawl, state, sinks))
            stack.push_async_callback(_end, work)
            if not (wanted or printing):
                await asyncio.shield(work)
                return
            async for batch in final_records(crawl, work):
                if printing:
                    await asyncio.to_thread(print_lines, batch)
                yield batch

    def _intent(self, sinks: Sequence[Sink]) -> Intent:
        rules = self.rules
        shape = orjson.dumps({rule.name: sorted(rule.fields) for rule in rules.rules}, option=orjson.OPT_SORT_KEYS)
        keeps_pages = any(getattr(sink, "needs_pages", False) for sink in sinks)
        return Intent(
            rules.name, rules.fingerprint(), shape.decode(), self._crawl_id, self._fresh, self._retry, keeps_pages
        )

    async def _crawl(self, crawl: Crawl, state: str | Path, sinks: Sequence[Sink]) -> None:
        database = crawl.database
        try:
            if await database.run(lambda: crawl.finished):
                log.info('The crawl "%s" has finished already, and is not started again.', crawl.name)
                return
            if not self._retry and await database.run(lambda: crawl.has("urls", "state = 'done'")):
                log.info("%s the unfinished crawl in %s.", "Joining" if database.shared else "Resuming", database.name)
            await self._plugins.call("on_open", self)
            ledger = SharedLedger(database) if database.shared else None
            async with aclosing(Extracting(self.rules, self._plugins.parsers)) as extracting:
                await extracting.warm_up()
                visitor = Visitor(
                    self.rules, self._plugins, self._fetcher, ledger, inspect=self._inspect, extracting=extracting
                )
                async with aclosing(visitor):
                    stopped = await Engine(visitor, self._plugins, crawl, self.stats, fresh=self._fresh).run()
            await asyncio.to_thread(conclude, self.rules, state, crawl, sinks, stopped)
        finally:
            with suppress(StateError, TimeoutError):  # The error that is on its way says more.
                async with asyncio.timeout(2 if sys.exception() else None):
                    self.summary = await database.run(lambda: summarise(self.rules, crawl))
                self.stats.update(self.summary.stats)
                self.summary.stats.retries = self.stats.retries
                await self._plugins.call("on_close", self.summary)


async def _end(work: asyncio.Task[None]) -> None:
    """See the crawl closed, even if this task is cancelled meanwhile, as it is when a loop shuts down."""
    if not work.cancelling():
        work.cancel()
    while not work.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([work])
    if not work.cancelled():
        work.exception()
