"""Reading a stored crawl, during it or after it: its summary, its records, and its outputs."""

import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import orjson

from spa_crawler.dataset import Dataset, Stored
from spa_crawler.errors import CrawlerError, OutputError, StateError, UsageError
from spa_crawler.export import Sink, Target, open_target
from spa_crawler.export.files import FileTarget, real
from spa_crawler.export.names import digest
from spa_crawler.export.ownership import kin, owner_of
from spa_crawler.model import Page, Record
from spa_crawler.page_codec import load_page
from spa_crawler.plugins import blame
from spa_crawler.rules import RuleSet
from spa_crawler.store import connect, reading, tally
from spa_crawler.store.crawls import OWNERS, Crawl
from spa_crawler.store.database import no_crawl
from spa_crawler.store.sealing import Seal
from spa_crawler.summarising import summarise
from spa_crawler.summary import Summary
from spa_crawler.text import redact


class Results:
    """The latest crawl of a rule set, or the one named."""

    def __init__(self, rules: RuleSet, state: str | Path, crawl_id: str | None = None) -> None:
        self._rules = rules
        self._database = database = connect(state, crawling=False)
        crawl = database.transact(lambda: Crawl.find(database, rules.name, crawl_id, Seal.of(rules)))
        if crawl is None:
            database.close()
            if crawl_id:
                raise StateError(f'{database.name}: this rule set has no crawl "{crawl_id}" here. Check --crawl-id.')
            raise no_crawl(database.name)
        self._crawl = crawl

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def summary(self, examples: int = 5) -> Summary:
        database, crawl = self._database, self._crawl
        return database.transact(lambda: summarise(self._rules, crawl, examples, running=database.in_use(crawl.id)))

    @property
    def complete(self) -> bool:
        """No page failed or is still to be fetched."""
        return self._database.transact(lambda: self._crawl.is_complete)

    def records(self, rule: str | None = None) -> Iterator[Record]:
        return (orjson.loads(stored.json) for stored in reading.records(self._crawl, rule))

    def incomplete(self) -> Iterator[Record]:
        """The rows of failed pages that lacked a value."""
        return tally.incomplete(self._crawl)

    def throughput(self) -> list[tuple[int, int]]:
        """Pages for each second since the epoch in which there were any."""
        return tally.throughput(self._crawl)

    def broken_links(self) -> list[tuple[str, str, list[str]]]:
        secrets = self._rules.secrets
        return [
            (redact(url, secrets), detail, [redact(holder, secrets) for holder in holders])
            for url, detail, holders in tally.broken_links(self._crawl)
        ]

    def export(self, targets: Sequence[str | Sink], changes: bool = False) -> None:
        """Write the records or, with `changes`, those added, changed and removed since the previous crawl."""
        rules, crawl = self._rules, self._crawl
        may_differ = bool(rules.plugins) or crawl.fingerprint != rules.fingerprint()
        sinks = open_sinks(targets, rules, ("_change",) if changes else (), open_columns=may_differ)
        if any(isinstance(sink, Target) and sink.needs_pages for sink in sinks) and (changes or not crawl.keeps_pages):
            raise UsageError(
                "A page archive cannot be exported: a crawl keeps its pages only if it has one among its outputs, "
                "and pages have no --changes."
            )
        complete = self.complete
        if not changes and not self._database.transact(lambda: all(can_fill(crawl, sink) for sink in sinks)):
            raise OutputError("The crawl has given no record, so the targets were left as they are.")
        hand_down_owner(rules, crawl, sinks)
        for sink in () if complete or changes else sinks:
            keep_previous(crawl, sink)
        with self._database.snapshot():
            for sink in sinks:
                write(sink, _Changes(crawl, complete) if changes else Records(crawl, complete))


def open_sinks(
    targets: Sequence[str | Path | Sink], rules: RuleSet, extra_columns: Sequence[str] = (), *, open_columns: bool
) -> list[Sink]:
    return [
        open_target(str(target), rules, extra_columns, open_columns) if isinstance(target, str | Path) else target
        for target in targets
    ]


def write(sink: Sink, dataset: Dataset) -> None:
    try:
        sink.write(dataset)
    except Exception as error:
        if isinstance(sink, Target) or isinstance(error, CrawlerError):
            raise
        raise OutputError(blame(sink, "write", error)) from error


def can_fill(crawl: Crawl, sink: Sink) -> bool:
    """A crawl that gave nothing leaves the last good output alone."""
    return crawl.has("pages") if getattr(sink, "needs_pages", False) else crawl.has_result


def hand_down_owner(rules: RuleSet, crawl: Crawl, sinks: Sequence[Sink], *, remember: bool = False) -> None:
    """An edited or moved rule set keeps the name on its rows. A copy, whose original is still there, does not."""
    fresh, here = owner_of(rules), str(rules.path.resolve() if rules.path else "")
    transact = crawl.database.transact
    files = {name: path for name, path, _ in transact(lambda: crawl.notes(OWNERS)) if kin(name) == kin(fresh)}
    own = [name for name, path in files.items() if path == here]
    moved = [name for name, path in files.items() if not os.path.exists(path)]  # noqa: PTH110 (Path's may raise)
    owner = (*own, *moved, fresh)[0]
    # A copy that is yet to be edited has its original's name, which it must not keep.
    if remember and not own and (moved or fresh not in files):
        transact(lambda: crawl.name_owner(owner, here))
    for sink in sinks:
        if isinstance(sink, Target):
            sink.owner = owner


def keep_previous(crawl: Crawl, sink: Sink) -> None:
    """Only once for a crawl, or its own output would take the place of the last good one."""
    if not isinstance(sink, FileTarget):  # A database keeps the rows that a crawl missed.
        return
    transact, place = crawl.database.transact, digest(ascii(real(sink.path)))
    if not transact(lambda: crawl.has("notes", "topic = 'kept' AND text = ?", place)):
        sink.keep_previous()
        transact(lambda: crawl.note("kept", [place]))


@dataclass(frozen=True)
class Records:
    """The Dataset of a stored crawl."""

    crawl: Crawl
    complete: bool

    @property
    def crawl_id(self) -> str:
        return self.crawl.name

    def records(self, rule: str | None = None) -> Iterator[Stored]:
        return reading.records(self.crawl, rule)

    def pages(self) -> Iterator[Page]:
        from spa_crawler.extract import Document

        for packed in reading.pages(self.crawl):
            page = load_page(zlib.decompress(packed))
            yield replace(page, body=Document(page).html().encode()) if page.rendered else page


class _Changes(Records):
    def __init__(self, crawl: Crawl, complete: bool) -> None:
        # Never `complete` to a target, which would delete the rows that did not change.
        super().__init__(crawl, complete=False)
        self._all_was_read = complete

    def records(self, rule: str | None = None) -> Iterator[Stored]:
        for change, stored in reading.changes(self.crawl, self.crawl.before(), self._all_was_read, rule):
            yield stored._replace(json=f'{stored.json[:-1]},"_change":"{change}"}}')
