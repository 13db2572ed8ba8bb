"""The little that differs between SQLite and PostgreSQL; the store's logic is written once, against this."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from spa_crawler.errors import StateError

FORMAT_VERSION = 1

Row = tuple[Any, ...]
T = TypeVar("T")
P = ParamSpec("P")

_TABLES = """
CREATE TABLE format (version INTEGER NOT NULL);
CREATE TABLE crawls (
    id {serial}, config TEXT NOT NULL, name TEXT NOT NULL, fingerprint TEXT NOT NULL, shape TEXT NOT NULL,
    previous BIGINT, started_at DOUBLE PRECISION NOT NULL, finished_at DOUBLE PRECISION, stopped TEXT,
    seeded INTEGER NOT NULL DEFAULT 0, taken BIGINT NOT NULL DEFAULT 0, keeps_pages INTEGER NOT NULL,
    pruned INTEGER NOT NULL DEFAULT 0, UNIQUE (config, name)
);
CREATE TABLE urls (
    id {serial}, crawl BIGINT NOT NULL, key {bytes} NOT NULL, state TEXT NOT NULL, lane TEXT NOT NULL,
    due DOUBLE PRECISION NOT NULL DEFAULT 0, depth INTEGER NOT NULL, rank INTEGER NOT NULL,
    url TEXT NOT NULL, extras TEXT, is_start INTEGER NOT NULL, offer TEXT NOT NULL, hops INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, crashes INTEGER NOT NULL DEFAULT 0, redirects INTEGER NOT NULL DEFAULT 0,
    lease TEXT, reason TEXT, detail TEXT, rule TEXT, shortcut TEXT, fetched_at DOUBLE PRECISION,
    settled_at DOUBLE PRECISION, validators TEXT, incomplete TEXT, edges {bytes}, carrying TEXT,
    UNIQUE (crawl, key)
);
CREATE INDEX urls_queue ON urls (crawl, state, lane, due, depth, id);
CREATE TABLE lanes (crawl BIGINT NOT NULL, name TEXT NOT NULL, sample TEXT NOT NULL, PRIMARY KEY (crawl, name));
CREATE TABLE records (
    id {serial}, crawl BIGINT NOT NULL, url BIGINT NOT NULL, provisional INTEGER NOT NULL, name TEXT NOT NULL,
    twin TEXT NOT NULL, digest TEXT NOT NULL, rule TEXT NOT NULL, gaps TEXT NOT NULL, warned INTEGER NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX records_of_url ON records (crawl, url, id);
CREATE INDEX records_twins ON records (crawl, twin, provisional, id);
CREATE TABLE pages (crawl BIGINT NOT NULL, url BIGINT NOT NULL, page {bytes} NOT NULL, PRIMARY KEY (crawl, url));
CREATE TABLE notes (
    crawl BIGINT NOT NULL, topic TEXT NOT NULL, text TEXT NOT NULL, url TEXT NOT NULL, count BIGINT NOT NULL,
    PRIMARY KEY (crawl, topic, text)
);
CREATE TABLE budgets (
    name TEXT PRIMARY KEY, next_at DOUBLE PRECISION NOT NULL, paused_until DOUBLE PRECISION NOT NULL
)
"""


class Database(Protocol):
    """SQL is written with `?` for parameters. Faults come out as StateError."""

    name: str
    shared: bool  # Other processes may be working on the same crawl.
    for_update: str
    skip_locked: str

    def now(self) -> float:
        """The time on which all workers agree."""

    def execute(self, sql: str, *parameters: object) -> list[Row]: ...

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def stream(self, sql: str, *parameters: object) -> Iterator[Row]:
        """For large results, outside a transaction."""

    def transact(self, work: Callable[[], T]) -> T:
        """Run `work` as one transaction, perhaps more than once."""

    async def run(self, work: Callable[[], T]) -> T:
        """`transact`, for the event loop."""

    def snapshot(self) -> AbstractContextManager[object]:
        """Every `stream` within sees the state of one moment, even while a crawl goes on."""

    def lock_crawls(self) -> None:
        """Keep other workers from starting crawls until this transaction ends."""

    def sole_writer(self, crawl: int) -> AbstractContextManager[None]:
        """Wait until no other worker is writing the crawl's outputs."""

    def in_use(self, crawl: int) -> bool: ...

    def close(self) -> None: ...


def create_tables(database: Database, *, serial: str, binary: str) -> None:
    for statement in _TABLES.format(serial=serial, bytes=binary).split(";"):
        database.execute(statement)
    database.execute("INSERT INTO format VALUES (?)", FORMAT_VERSION)


def check_version(database: Database) -> None:
    [(version,)] = database.execute("SELECT version FROM format")
    if version > FORMAT_VERSION:
        raise StateError(
            f"{database.name}: this state has format version {version}, from a newer spa-crawler; this one reads "
            f"up to version {FORMAT_VERSION}. Upgrade, or give another --state."
        )


def no_crawl(name: str) -> StateError:
    return StateError(f"{name}: no crawl of this rule set is stored here. Run `crawl` first, or give its --state.")


class _HasDatabase(Protocol):
    database: Database


Owner = TypeVar("Owner", bound=_HasDatabase)


def transaction(method: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], Coroutine[Any, Any, T]]:
    """Make a blocking method an awaitable transaction."""

    @wraps(method)
    async def run(self: Owner, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.run(lambda: method(self, *args, **kwargs))

    return run
