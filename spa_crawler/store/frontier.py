"""Handing out URLs and settling them. One transaction settles a URL: its outcome, records and links together."""

import asyncio
import math
import secrets
from collections.abc import Collection, Sequence
from dataclasses import replace

import orjson

from spa_crawler.store.crawls import Crawl
from spa_crawler.store.database import transaction
from spa_crawler.store.queueing import Lanes, Origin, Queueing, keys_in, rows_by_key
from spa_crawler.store.settling import RECORD_COLUMNS, Settlement, Settling
from spa_crawler.store.values import (
    REDIRECTED,
    Done,
    Earlier,
    Entry,
    Failed,
    Harvest,
    Job,
    Outcome,
    Packed,
    Trail,
)

LEASE_SECONDS = 15.0
_MOST_REMEMBERED = 100_000
_JOB = "depth, id, key, url, extras, is_start, offer, hops, attempts, crashes, redirects"


class Frontier:
    """A URL is `waiting` (past max_pages), `pending`, `working`, `done`, `skipped` or `failed`.

    While it is pending, `due` is when to retry it, or 0; while it is working, `due` is when its lease ends.
    """

    def __init__(self, crawl: Crawl, max_depth: int | None = None, max_pages: int | None = None) -> None:
        self.crawl, self.database = crawl, crawl.database
        self._max_depth, self._max_pages = max_depth, max_pages
        # Most links on a page are on every page; this spares the database the question.
        self._known: dict[bytes, tuple[int, int]] = {}
        self._batch: list[Settlement] = []
        self._commit: asyncio.Task[list[Lanes | None]] | None = None  # It has yet to take the batch.
        self._committing = asyncio.Lock()

    @transaction
    def resume(self) -> None:
        queueing = self._queueing()
        queueing.give_back(0)  # scope.max_pages may have been raised.
        queueing.close()
        self.crawl.update(stopped=None)
        self._reclaim(self.database.now() if self.database.shared else math.inf)

    @transaction
    def add_starts(self, entries: Sequence[Entry], *, is_start: bool = True) -> Lanes:
        queueing = self._queueing()
        queueing.add(entries, Origin(is_start=is_start))
        return queueing.close()

    @transaction
    def survey(self) -> tuple[list[tuple[str, str, float]], bool]:
        """Each lane with pending work, a URL of it and the seconds until it is due; and whether any is in work."""
        now = self.database.now()
        self._reclaim(now)
        # One statement, or another worker could settle a URL unseen between the two questions.
        rows = self.database.execute(
            "SELECT name, sample, (SELECT min(due) FROM urls WHERE crawl = ? AND state = 'pending' AND lane = name), "
            "EXISTS (SELECT 1 FROM urls WHERE crawl = ? AND state = 'working') FROM lanes WHERE crawl = ?",
            *[self.crawl.id] * 3,
        )
        lanes = [(name, self.crawl.seal.open(url), max(0, due - now)) for name, url, due, _ in rows if due is not None]
        return lanes, any(row[3] for row in rows)

    @transaction
    def claim(self, lane: str, most: int) -> tuple[list[Job], float]:
        """Retries that are due, then the rest breadth-first; and the seconds until the lane may have more."""
        now = self.database.now()
        pending = "FROM urls WHERE crawl = ? AND state = 'pending' AND lane = ?"
        [(retry_at,)] = self.database.execute(f"SELECT min(due) {pending} AND due > 0", self.crawl.id, lane)
        retrying = retry_at is not None and retry_at <= now
        which, bound = ("due > 0 AND due <= ?", now) if retrying else ("due = ?", 0.0)
        lease = secrets.token_hex(8)
        rows = self.database.execute(
            f"WITH chosen AS MATERIALIZED (SELECT id {pending} AND {which} ORDER BY due, depth, id LIMIT ? "
            f"{self.database.skip_locked}) UPDATE urls SET state = 'working', lease = ?, due = ? "
            f"WHERE id IN (SELECT id FROM chosen) RETURNING {_JOB}",
            *(self.crawl.id, lane, bound, most, lease, now + LEASE_SECONDS),
        )
        open_link = self.crawl.seal.open_link
        jobs = [
            Job(number, lease, key, lane, open_link(url, extras), bool(is_start), depth, Trail(offer, hops), *counts)
            for depth, number, key, url, extras, is_start, offer, hops, *counts in sorted(rows)
        ]
        if retrying or len(jobs) == most:
            return jobs, 0
        return jobs, math.inf if retry_at is None else retry_at - now

    @transaction
    def renew(self, jobs: Collection[Job]) -> None:
        self._set_leases(jobs, self.database.now() + LEASE_SECONDS)

    @transaction
    def release(self, jobs: Collection[Job]) -> None:
        self._set_leases(jobs, 0.0)
        self._reclaim(self.database.now())

    async def settle(self, job: Job, outcome: Outcome) -> Lanes | None:
        """None if the claim has passed to someone else; then nothing is written.

        URLs that end at the same time share a transaction, and cancelling one of them cancels them all.
        """
        harvest = outcome.harvest if isinstance(outcome, Done | Failed) else None
        depth = 0 if self._max_depth is None else job.depth
        known = self._known
        news = [
            entry
            for entry in (harvest.entries if harvest else ())
            if (seen := known.get(entry.key)) is None
            or seen[1] > depth
            or ((entry.link.carried or not seen[0]) and entry.rank & ~seen[0])
        ]
        if self._commit is None or self._commit.done():
            self._batch = []
            self._commit = asyncio.create_task(self._settle(self._batch))
        place = len(self._batch)
        self._batch.append(Settlement(job, outcome, harvest, news))
        lanes = (await self._commit)[place]
        if lanes is not None and harvest and harvest.final is None:
            if len(known) > _MOST_REMEMBERED:
                known.clear()
            known.update((entry.key, (entry.rank, depth)) for entry in news)
        return lanes

    @transaction
    def retract(self, shortcut: str) -> int:
        """Take back all that a shortcut served, to be fetched again."""
        served = "SELECT id FROM urls WHERE crawl = ? AND shortcut = ?"
        query = f"DELETE FROM records WHERE crawl = ? AND url IN ({served})"
        self.database.execute(query, self.crawl.id, self.crawl.id, shortcut)
        return self.crawl.requeue("shortcut = ?", shortcut)

    @transaction
    def abandon(self, lane: str, reason: str, detail: str) -> bool:
        """Fail a lane's URLs if it alone has never given a page, so that a dead host cannot keep a crawl open."""
        if self.crawl.has("urls", "state = 'done' AND lane = ?", lane) or not self.crawl.has("urls", "state = 'done'"):
            return False
        self.database.execute(
            "UPDATE urls SET state = 'failed', reason = ?, detail = ? "
            "WHERE crawl = ? AND state = 'pending' AND lane = ?",
            *(reason, detail, self.crawl.id, lane),
        )
        return True

    @transaction
    def recall(self, job: Job, earlier: Crawl) -> Earlier | None:
        columns = "id, state, url, extras, fetched_at, rule, validators, shortcut, edges, carrying"
        seal, key = self.crawl.seal, job.key
        for reason, edges in rows_by_key(earlier, "reason, edges", [job.key]):
            key = edges if reason == REDIRECTED else key
        for row in rows_by_key(earlier, columns, [key]):
            number, state, url, extras, at, rule, validators, shortcut, edges, carrying = row
            if state != "done" or extras != seal.close_link(job.link)[1]:
                return None
            of_url = "WHERE crawl = ? AND url = ?"
            rows = self.database.execute(
                f"SELECT {RECORD_COLUMNS} FROM records {of_url} ORDER BY id", earlier.id, number
            )
            records = [Packed._make((*row[:-1], seal.open(row[-1]))) for row in rows]
            pages = self.database.execute(f"SELECT page FROM pages {of_url}", earlier.id, number)
            carried = orjson.loads(seal.open(carrying or "{}"))
            links = [
                replace(seal.open_link(*link), carried=carried.get(target.hex(), {}))
                for _, target, *link in sorted(rows_by_key(earlier, "id, key, url, extras", keys_in(edges)))
            ]
            harvest = Harvest(at, rule, records, shortcut=shortcut, validators=orjson.loads(validators or "{}"))
            if self.crawl.keeps_pages and pages:
                harvest = replace(harvest, page=pages[0][0])
            led_to = None if key == job.key else seal.open(url)
            return Earlier(harvest, links, led_to)
        return None

    async def _settle(self, batch: Sequence[Settlement]) -> list[Lanes | None]:
        async with self._committing:
            self._commit = None
            return await self.database.run(lambda: Settling(self.crawl, self._max_depth, self._max_pages).settle(batch))

    def _queueing(self) -> Queueing:
        return Queueing(self.crawl, self._max_depth, self._max_pages)

    def _set_leases(self, jobs: Collection[Job], end: float) -> None:
        self.database.execute_many(
            "UPDATE urls SET due = ? WHERE id IN "
            f"(SELECT id FROM urls WHERE id = ? AND lease = ? AND state = 'working' {self.database.skip_locked})",
            [(end, job.id, job.lease) for job in jobs],
        )

    def _reclaim(self, ended_before: float) -> None:
        self.database.execute(
            "UPDATE urls SET state = 'pending', due = 0 WHERE id IN (SELECT id FROM urls "
            f"WHERE crawl = ? AND state = 'working' AND due < ? {self.database.skip_locked})",
            *(self.crawl.id, ended_before),
        )
