"""Starting, resuming and finishing crawls, and the notes that they keep."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from spa_crawler.errors import StateError, UsageError
from spa_crawler.store.changes import keep_doubtful
from spa_crawler.store.database import Database, Row, no_crawl
from spa_crawler.store.sealing import Seal
from spa_crawler.store.values import DEAD_LINK

MAX_NOTES = 200
FIELDS_READ = "fields read"  # The topic of a note that some page passed a rule with fields.
FOLLOWED = "followed"  # The topic of each `follow` that has given a link.
OUTLOOK = "outlook"  # The topic of each visitor, with its way to fetch and its plugins, that read pages.
OWNERS = "owner"  # The topic of each name that rows were written under, with its rule set's file. It is inherited.
_IS_LOST_SITEMAP = (
    "state = 'skipped' AND reason = ? AND extras LIKE ? AND EXISTS "
    "(SELECT 1 FROM urls was WHERE was.crawl = ? AND was.key = urls.key AND was.state IN ('done', 'failed'))"
)
_DATA = ("urls", "lanes", "records", "pages", "notes")


@dataclass(frozen=True, slots=True)
class Intent:
    """The crawl that a run is asked for."""

    config: str
    fingerprint: str  # Of all that decides the records.
    shape: str  # Of the rules' and fields' names alone.
    name: str | None = None
    fresh: bool = False
    retry: bool = False
    keeps_pages: bool = False


class Crawl:
    """One crawl's row. Each method runs inside the caller's transaction."""

    def __init__(self, database: Database, number: int, seal: Seal) -> None:
        self.database, self.id, self.seal = database, number, seal
        row = self.row("config, name, fingerprint, shape, previous, started_at, keeps_pages, pruned")
        self.config: str = row[0]
        self.name: str = row[1]
        self.fingerprint: str = row[2]
        self.shape: str = row[3]
        self.previous: int | None = row[4]
        self.started_at: float = row[5]
        self.keeps_pages = bool(row[6])
        self.pruned = bool(row[7])

    @classmethod
    def find(cls, database: Database, config: str, name: str | None, seal: Seal) -> "Crawl | None":
        """The crawl of that name, or else the latest."""
        rows = database.execute(
            "SELECT id FROM crawls WHERE config = ? AND name = coalesce(?, name) ORDER BY id DESC LIMIT 1", config, name
        )
        return cls(database, rows[0][0], seal) if rows else None

    @property
    def finished(self) -> bool:
        return self.get("finished_at") is not None

    @property
    def is_complete(self) -> bool:
        return not (self.has("urls", "state IN ('waiting', 'pending', 'working', 'failed')") or self.has_lost_sitemap)

    @property
    def has_lost_sitemap(self) -> bool:
        """One that is still named but newly dead, as while a site writes them anew. Its pages may well be there."""
        return self.previous is not None and self.has("urls", _IS_LOST_SITEMAP, *self._lost_sitemap())

    def requeue_failures(self) -> None:
        self.requeue(f"(state = 'failed' OR {_IS_LOST_SITEMAP})", *self._lost_sitemap())

    def _lost_sitemap(self) -> tuple[object, ...]:
        return DEAD_LINK, '%"kind":"sitemap"%', self.previous

    @property
    def has_result(self) -> bool:
        """Records; or none, where every page was read and those of a rule with fields rightly had none."""
        return self.has("records") or (self.has("notes", "topic = ?", FIELDS_READ) and self.is_complete)

    def before(self) -> "Crawl | None":
        if self.previous is None:
            return None
        earlier = Crawl(self.database, self.previous, self.seal)
        return None if earlier.pruned else earlier

    def reusable(self) -> "Crawl | None":
        """The previous crawl, if all of it was read by today's rules and settings."""
        earlier = self.before()
        if earlier is None or earlier.fingerprint != self.fingerprint or earlier.has("notes", "topic = 'mended'"):
            return None
        outlooks = {text for crawl in (earlier, self) for text, _, _ in crawl.notes(OUTLOOK)}
        return earlier if len(outlooks) == 1 else None

    def get(self, column: str) -> object:
        return self.row(column)[0]

    def row(self, columns: str, locking: str = "") -> Row:
        rows = self.database.execute(f"SELECT {columns} FROM crawls WHERE id = ? {locking}", self.id)
        if not rows:
            raise StateError(
                f"{self.database.name}: another run has started this crawl again, as --fresh does. "
                "To join it, run the command without --fresh."
            )
        return rows[0]

    def update(self, **columns: object) -> None:
        changes = ", ".join(f"{column} = ?" for column in columns)
        self.database.execute(f"UPDATE crawls SET {changes} WHERE id = ?", *columns.values(), self.id)

    def has(self, table: str, condition: str = "1 = 1", *parameters: object) -> bool:
        query = f"SELECT 1 FROM {table} WHERE crawl = ? AND {condition} LIMIT 1"
        return bool(self.database.execute(query, self.id, *parameters))

    def note(self, topic: str, texts: Iterable[str], url: str = "") -> None:
        """Count each text. Those on the topic "summary" are shown; the others are the crawl's memory."""
        for whole in texts:
            text = whole[:600]  # PostgreSQL cannot index much more.
            is_new = not self.has("notes", "topic = ? AND text = ?", topic, text)
            if is_new and url and len(self.notes(topic)) >= MAX_NOTES:
                text = "Further notes were left out"
            self.database.execute(
                "INSERT INTO notes VALUES (?, ?, ?, ?, 1) "
                "ON CONFLICT (crawl, topic, text) DO UPDATE SET count = notes.count + 1",
                *(self.id, topic, text, self.seal.close(url)),
            )

    def notes(self, topic: str) -> list[tuple[str, str, int]]:
        """Each text, with its first URL and its count."""
        query = "SELECT text, url, count FROM notes WHERE crawl = ? AND topic = ? ORDER BY url, text"
        return [(text, self.seal.open(url), count) for text, url, count in self.database.execute(query, self.id, topic)]

    def name_owner(self, name: str, file: str) -> None:
        self.database.execute("DELETE FROM notes WHERE crawl = ? AND topic = ? AND text = ?", self.id, OWNERS, name)
        self.note(OWNERS, [name], file)

    def requeue(self, condition: str, *parameters: object) -> int:
        """Make URLs pending again. Their records stand until new ones come, but are no longer streamed."""
        chosen = f"crawl = ? AND {condition}"
        self.database.execute(
            f"UPDATE records SET provisional = 1 WHERE crawl = ? AND url IN (SELECT id FROM urls WHERE {chosen})",
            *(self.id, self.id, *parameters),
        )
        requeued = self.database.execute(
            "UPDATE urls SET state = 'pending', due = 0, attempts = 0, crashes = 0, redirects = 0, shortcut = NULL "
            f"WHERE {chosen} RETURNING id",
            *(self.id, *parameters),
        )
        return len(requeued)

    def erase(self) -> None:
        for table in _DATA:
            self.database.execute(f"DELETE FROM {table} WHERE crawl = ?", self.id)
        self.database.execute("DELETE FROM records WHERE crawl = ?", -self.id)
        self.update(pruned=1)


def open_crawl(database: Database, intent: Intent, seal: Seal) -> Crawl:
    """The crawl to work on. It is a finished one only if it was asked for by name."""
    database.lock_crawls()
    found = Crawl.find(database, intent.config, intent.name, seal)
    if intent.retry:
        if found is None or found.pruned:
            raise no_crawl(database.name)
        return _reopen(found, intent)
    latest = Crawl.find(database, intent.config, None, seal)
    owners = latest.notes(OWNERS) if latest else []
    if found is not None and (intent.name or not found.finished):
        if not intent.fresh and (found.finished or _can_resume(found, intent)):
            return found
        found.erase()
        database.execute("DELETE FROM crawls WHERE id = ?", found.id)
        database.execute("UPDATE crawls SET previous = NULL WHERE previous = ?", found.id)
    crawl = _begin(database, intent, seal)
    for name, file, _ in owners:
        crawl.name_owner(name, file)
    return crawl


def _can_resume(crawl: Crawl, intent: Intent) -> bool:
    lacks_pages = intent.keeps_pages and not crawl.keeps_pages
    if crawl.fingerprint == intent.fingerprint and not lacks_pages:
        return True
    if not crawl.has("records") and not (crawl.database.shared and crawl.database.in_use(crawl.id)):
        return False  # Nothing can be mixed or lost by starting again.
    if lacks_pages:
        raise UsageError(
            f"{crawl.database.name}: the unfinished crawl here did not keep its pages, so it cannot fill an archive. "
            "Resume without that output, or start again with --fresh."
        )
    mend = ", or go on with the mended selectors by `spa-crawler retry`" if crawl.shape == intent.shape else ""
    raise UsageError(
        f"{crawl.database.name}: the rules have changed since the unfinished crawl here began, and resuming would mix "
        f"two kinds of record. Start again with --fresh, undo the change{mend}."
    )


def _reopen(crawl: Crawl, intent: Intent) -> Crawl:
    if crawl.shape != intent.shape:
        raise UsageError(
            f"{crawl.database.name}: the rules no longer have the same fields as this crawl's records, so `retry` "
            "would mix two kinds. Undo the change, or start again with `crawl --fresh`."
        )
    if crawl.fingerprint != intent.fingerprint:
        # Pages read under the old rules must not be reused by `revisit`.
        crawl.note("mended", [intent.fingerprint])
    crawl.update(fingerprint=intent.fingerprint, finished_at=None)
    crawl.requeue_failures()
    return Crawl(crawl.database, crawl.id, crawl.seal)


def _begin(database: Database, intent: Intent, seal: Seal) -> Crawl:
    earlier = [
        Crawl(database, number, seal)
        for (number,) in database.execute(
            "SELECT id FROM crawls WHERE config = ? AND finished_at IS NOT NULL AND pruned = 0 ORDER BY id DESC",
            intent.config,
        )
    ]
    # A crawl that gave nothing is no measure for changes or drift.
    previous = next((crawl for crawl in earlier if crawl.has_result), None)
    if previous and (oldest := previous.before()) and not previous.is_complete:
        keep_doubtful(database, previous.id, oldest.id)
    for crawl in earlier:
        if crawl is not previous:
            crawl.erase()
    now = database.now()
    name = intent.name or f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime(now))}.{int(now % 1 * 1e6):06}Z"
    [(number,)] = database.execute(
        "INSERT INTO crawls (config, name, fingerprint, shape, previous, started_at, keeps_pages) "
        "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
        *(intent.config, name, intent.fingerprint, intent.shape, previous and previous.id, now),
        int(intent.keeps_pages),
    )
    return Crawl(database, number, seal)
