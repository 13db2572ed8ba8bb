"""The blocking calls. Each runs its own loop in its own thread, so they work inside a notebook's loop too."""

import asyncio
import logging
import os
from collections.abc import Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, overload

from spa_crawler.crawler import Crawler
from spa_crawler.engine import Probe
from spa_crawler.errors import CrawlerError, FetchError, Refused
from spa_crawler.extract import Document
from spa_crawler.loops import new_loop
from spa_crawler.model import Record
from spa_crawler.rules import RuleSet, load, parse

T = TypeVar("T")
Config = RuleSet | Mapping[str, Any] | str | os.PathLike[str]


@overload
def crawl(config: Config, model: None = None, **options: Any) -> list[Record]: ...


@overload
def crawl(config: Config, model: type[T], **options: Any) -> list[T]: ...


def crawl(config: Config, model: type[Any] | None = None, **options: Any) -> list[Any]:
    """All the records of a crawl. `options` are those of Crawler. Raises CrawlerError if faults left it with none."""
    if not isinstance(config, RuleSet):
        config = parse(config) if isinstance(config, Mapping) else load(config)
    crawler = Crawler(config, **options)

    async def collect() -> list[Any]:
        return [record async for record in (crawler.records() if model is None else crawler.records(model))]

    records = run_in_thread(collect())
    if crawler.summary and (trouble := crawler.summary.trouble):
        if not records:
            raise CrawlerError(trouble)
        logging.getLogger("spa_crawler").warning("%s", trouble)
    return records


def fetch(url: str, **settings: Any) -> Document:
    """One page, rendered unless `fetch="http"`. `settings` are a rule set's top-level keys."""
    rules = parse({"start": url.replace("${", "$${"), **settings})

    async def visit() -> Document:
        async with Probe(rules) as probe:
            page, _ = await probe.visit(url)
        return Document(page)

    try:
        return run_in_thread(visit())
    except (FetchError, Refused) as error:
        raise CrawlerError(f"{url}: {error}") from error


def run_in_thread(work: Coroutine[Any, Any, T]) -> T:
    """The caller's thread may have a loop running, as under a notebook or pytest-playwright."""
    loop = new_loop()
    task = loop.create_task(work)

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop):
            return loop.run_until_complete(task)

    with ThreadPoolExecutor(1, "spa-crawler") as thread:
        result = thread.submit(run)
        try:
            return result.result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
