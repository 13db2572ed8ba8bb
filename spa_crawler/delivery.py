"""Getting a running crawl's records out: as a stream while it runs, and to its targets when it ends."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from spa_crawler.errors import OutputError
from spa_crawler.export import Sink
from spa_crawler.results import Records, can_fill, hand_down_owner, keep_previous, write
from spa_crawler.rules import RuleSet
from spa_crawler.store import connect, reading
from spa_crawler.store.crawls import Crawl

_STREAM_POLL_SECONDS = 0.05


def conclude(rules: RuleSet, state: str | Path, ours: Crawl, sinks: Sequence[Sink], stopped: str | None) -> None:
    """Write the outputs, and only then call the crawl finished: after a kill in between, they are written again."""
    with closing(connect(state, crawling=False)) as database, database.sole_writer(ours.id):
        crawl = database.transact(lambda: Crawl(database, ours.id, ours.seal))
        if database.transact(lambda: crawl.finished):
            return  # Another worker was first.
        hand_down_owner(rules, crawl, sinks, remember=True)
        _write(crawl, sinks)
        if database.transact(lambda: crawl.has("urls", "state IN ('pending', 'working')")):
            database.transact(lambda: crawl.update(stopped=stopped))
        else:
            database.transact(lambda: crawl.update(finished_at=database.now()))


def _write(crawl: Crawl, sinks: Sequence[Sink]) -> None:
    complete, sinks = crawl.database.transact(
        lambda: (crawl.is_complete, [sink for sink in sinks if can_fill(crawl, sink)])
    )
    faults = []
    for sink in sinks:
        try:
            if not complete:
                keep_previous(crawl, sink)
            write(sink, Records(crawl, complete))
        except OutputError as fault:  # One target's fault need not cost the others.
            faults.append(fault)
    if faults:
        advice = "The crawl's state is safe: the same command writes the outputs again."
        raise OutputError("\n".join([*map(str, faults), advice])) from faults[0].__cause__


async def final_records(crawl: Crawl, work: asyncio.Task[None]) -> AsyncGenerator[list[str]]:
    """Provisional records come last, when no audit can take them back any more."""
    if crawl.database.shared:  # Several writers commit out of order, so a cursor could pass a record by.
        await asyncio.wait([work])
    for provisional in (False, True):
        cursor = 0
        while True:
            was_done = work.done()
            read = partial(reading.records_after, crawl, cursor, provisional=provisional)
            batch, further = await crawl.database.run(read)
            if batch:
                yield batch
            if further == cursor:
                if was_done:
                    break
                await asyncio.wait([work], timeout=_STREAM_POLL_SECONDS)
            cursor = further
        work.result()


def print_lines(lines: Sequence[str]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
    sys.stdout.buffer.flush()
