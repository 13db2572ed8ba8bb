"""Writing how URLs ended: the outcome, records and links of each."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from spa_crawler.store.crawls import Crawl
from spa_crawler.store.queueing import Lanes, Origin, Queueing
from spa_crawler.store.values import REDIRECTED, Done, Entry, Failed, Harvest, Job, Moved, Outcome, RetryLater, Skipped

RECORD_COLUMNS = "name, twin, digest, rule, gaps, warned, json"


class Settlement(NamedTuple):
    job: Job
    outcome: Outcome
    harvest: Harvest | None
    news: Sequence[Entry]  # Those of its links that the store may not have.

    @property
    def target(self) -> Entry | None:
        if isinstance(self.outcome, Moved):
            return self.outcome.target
        return self.harvest.final if self.harvest else None

    @property
    def frees_a_place(self) -> bool:
        return isinstance(self.outcome, Skipped) and not self.outcome.requested and self.job.link.kind == "page"


class Settling:
    """Lives for one transaction."""

    def __init__(self, crawl: Crawl, max_depth: int | None, max_pages: int | None) -> None:
        self.crawl, self.database = crawl, crawl.database
        self._max_depth, self._max_pages = max_depth, max_pages

    def settle(self, batch: Sequence[Settlement]) -> list[Lanes | None]:
        """None for each whose claim has passed on. The lanes that gained work come with the first of the others."""
        # The crawl's row is locked before any URL's, by every worker, so that none waits for another in a circle.
        queues = self._max_depth is not None or any(one.news or one.target or one.frees_a_place for one in batch)
        queueing = Queueing(self.crawl, self._max_depth, self._max_pages) if queues else None
        results: list[Lanes | None] = [{} if self._settle(one, queueing) else None for one in batch]
        if queueing and {} in results:
            results[results.index({})] = queueing.close()
        return results

    def _settle(self, settlement: Settlement, queueing: Queueing | None) -> bool:
        job, outcome, harvest, news = settlement
        held = self.database.execute(
            "SELECT depth, fetched_at FROM urls WHERE id = ? AND lease = ? AND state = 'working' "
            f"{self.database.for_update}",
            *(job.id, job.lease),
        )
        if not held:
            return False
        [(depth, harvested_at)] = held
        if harvest and depth < job.depth and self._max_depth is not None:
            news = harvest.entries
        number: int | None = job.id
        if queueing and (target := settlement.target):
            self._forget_records(job.id)
            number = self._redirect(job, outcome, target, queueing, Origin(depth, job.trail, job.is_start))
        if number is not None:
            self._write_outcome(number, job, outcome, harvest)
            if (harvest or isinstance(outcome, Skipped)) and (harvested_at is not None or number != job.id):
                self._forget_records(number)
            if harvest:
                self._write_harvest(number, harvest, job.link.url)
            if harvest and news and queueing:
                # What a sitemap lists is as near as the sitemap.
                queueing.add(news, Origin(depth + (job.link.kind == "page"), harvest.trail))
        if queueing and settlement.frees_a_place:
            queueing.give_back()
        return True

    def _redirect(self, job: Job, outcome: Outcome, target: Entry, queueing: Queueing, origin: Origin) -> int | None:
        """Gives the row that the outcome belongs to, or None if that has one already."""
        self._write_outcome(job.id, job, Skipped(REDIRECTED, self.crawl.seal.close(target.link.url)))
        self.database.execute("UPDATE urls SET edges = ? WHERE id = ?", target.key, job.id)
        number, state, rank = queueing.take_over(target, origin)
        brings, lacks = target.rank & ~rank, rank & ~target.rank
        if brings and lacks:
            queueing.improve(target, origin.depth)
        if lacks and (brings or state in ("pending", "working")):
            return None  # It is yet to be read with the values that were carried to it.
        if state in ("done", "failed") or (state == "working" and isinstance(outcome, Moved)):
            is_better = brings or (state == "failed" and isinstance(outcome, Done))
            if not (is_better and queueing.may_redo(number, state)):
                return None
        if brings:
            queueing.rewrite(target)
        self.database.execute("UPDATE urls SET lane = ? WHERE id = ?", target.lane, number)
        return number

    def _write_outcome(self, number: int, job: Job, outcome: Outcome, harvest: Harvest | None = None) -> None:
        now = self.database.now()
        columns: dict[str, object]
        match outcome:
            case RetryLater(delay, attempts, crashes):
                columns = {"state": "pending", "due": now + delay}
                columns |= {"attempts": job.attempts + attempts, "crashes": job.crashes + crashes}
            case Moved():
                columns = {"state": "pending", "due": 0.0, "reason": None, "redirects": job.redirects + 1}
            case Done():
                columns = {"state": "done", "reason": None, "detail": None, "settled_at": now}
            case Skipped(reason, detail):
                columns = {"state": "skipped", "reason": reason, "detail": detail, "settled_at": now}
            case Failed(reason, detail):
                columns = {"state": "failed", "reason": reason, "detail": detail, "settled_at": now}
        if harvest:
            incomplete = orjson.dumps(harvest.incomplete, default=str).decode() if harvest.incomplete else None
            # A target's row has only the values that won, which may be another page's.
            carrying = {one.key.hex(): one.link.carried for one in reversed(harvest.entries) if one.link.carried}
            columns |= {
                "rule": harvest.rule,
                "shortcut": harvest.shortcut,
                "fetched_at": harvest.fetched_at,
                "validators": orjson.dumps(harvest.validators).decode() if harvest.validators else None,
                "incomplete": incomplete and self.crawl.seal.close(incomplete),
                "edges": b"".join([entry.key for entry in harvest.entries]),
                "carrying": self.crawl.seal.close(orjson.dumps(carrying, default=dict).decode()) if carrying else None,
            }
        self.database.execute(f"UPDATE urls SET {' = ?, '.join(columns)} = ? WHERE id = ?", *columns.values(), number)

    def _write_harvest(self, number: int, harvest: Harvest, url: str) -> None:
        owner = (self.crawl.id, number, int(harvest.shortcut is not None or harvest.uncarried))
        self.database.execute_many(
            f"INSERT INTO records (crawl, url, provisional, {RECORD_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(*owner, *record[:-1], self.crawl.seal.close(record.json)) for record in harvest.records],
        )
        if harvest.page is not None:
            self.database.execute(
                "INSERT INTO pages VALUES (?, ?, ?) ON CONFLICT (crawl, url) DO UPDATE SET page = excluded.page",
                *(self.crawl.id, number, harvest.page),
            )
        self.crawl.note("summary", harvest.notes, url)

    def _forget_records(self, number: int) -> None:
        self.database.execute("DELETE FROM records WHERE crawl = ? AND url = ?", self.crawl.id, number)
