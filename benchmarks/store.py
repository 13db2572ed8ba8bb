"""The shared store's ceiling: URLs claimed and settled a second, with a million queued and nothing fetched."""

import argparse
import asyncio
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from hashlib import blake2b
from itertools import product

from spa_crawler.model import Link
from spa_crawler.store import connect
from spa_crawler.store.crawls import Intent, open_crawl
from spa_crawler.store.frontier import Frontier
from spa_crawler.store.sealing import Seal
from spa_crawler.store.values import Done, Entry, Harvest, Job, Packed

_CLAIM = 32
_BATCH = 5000
_TOGETHER = (1, 8)  # Rendered pages end one by one; plain ones in bursts.


def _entry(name: object) -> Entry:
    url = f"https://shop.example/product/{name}"
    return Entry(blake2b(url.encode(), digest_size=16).digest(), "lane", Link(url))


def _frontier(database, config: str) -> Frontier:
    return Frontier(database.transact(lambda: open_crawl(database, Intent(config, "", ""), Seal(()))))


def _done(job: Job, new_links: int) -> Done:
    name = job.key.hex()
    record = Packed(name, name, name, "product", "[]", 0, f'{{"text": "{name * 10}"}}')
    links = [_entry(f"{name}-{number}") for number in range(new_links)]
    return Done(Harvest(time.time(), "product", [record], entries=links))


async def _work(place: str, config: str, seconds: float, new_links: int, together: int) -> int:
    with closing(connect(place, crawling=True)) as database:
        frontier, settled, end = _frontier(database, config), 0, time.monotonic() + seconds
        while time.monotonic() < end:
            jobs, _ = await frontier.claim("lane", _CLAIM)
            for first in range(0, len(jobs), together):
                await asyncio.gather(*(frontier.settle(job, _done(job, new_links)) for job in jobs[first:][:together]))
            settled += len(jobs)
        return settled


def _worker(*arguments) -> int:
    return asyncio.run(_work(*arguments))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.store", description=__doc__)
    parser.add_argument("place", help="a postgresql:// URL of a scratch database")
    parser.add_argument("--queued", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    config = f"benchmark-{uuid.uuid4()}"
    with closing(connect(options.place, crawling=True)) as database:
        frontier, began = _frontier(database, config), time.monotonic()
        for first in range(0, options.queued, _BATCH):
            asyncio.run(frontier.add_starts([_entry(n) for n in range(first, min(first + _BATCH, options.queued))]))
        print(f"Queued {options.queued:,} URLs in {time.monotonic() - began:.0f} s.", flush=True)
        with ProcessPoolExecutor(options.workers) as pool:
            for together, new_links in product(_TOGETHER, (0, 1)):
                runs = [
                    pool.submit(_worker, options.place, config, options.seconds, new_links, together)
                    for _ in range(options.workers)
                ]
                speed = sum(run.result() for run in runs) / options.seconds
                print(f"{speed:,.0f} URLs a second, {together} at a time, each with {new_links} new links.", flush=True)
        database.transact(frontier.crawl.erase)


if __name__ == "__main__":
    main()
