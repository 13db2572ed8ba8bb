"""State in PostgreSQL, which any number of workers can share."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import DiskFull, IdleInTransactionSessionTimeout

from spa_crawler.errors import StateError
from spa_crawler.store.database import Row, T, check_version, create_tables, no_crawl
from spa_crawler.text import redact

_LOCK_SPACE = 0x53504143  # The first half of our advisory locks' keys; the second is 0 or a crawl's id.
_OUTAGE_SECONDS = 120
_FEW_ROWS = 500
# A frozen worker must not sit on its locks.
_SESSION = "SET search_path = spa_crawler; SET idle_in_transaction_session_timeout = '10s'"

log = logging.getLogger("spa_crawler")


class PostgresDatabase:
    shared = True
    for_update = "FOR UPDATE"
    skip_locked = "FOR UPDATE SKIP LOCKED"

    def __init__(self, url: str, *, crawling: bool) -> None:
        self.name = redact(url.partition("?")[0])
        self._closing = Event()
        self._cursor_numbers = itertools.count()
        self._written, self._analyze_at = 0, _FEW_ROWS
        self._thread = ThreadPoolExecutor(1, "store")
        try:
            self._settings = {"connect_timeout": 10, "client_encoding": "utf8", **conninfo_to_dict(url)}
        except psycopg.Error:
            raise StateError(f"{self.name}: not a PostgreSQL URL. Percent-encode any odd characters in it.") from None
        try:
            self._connect()
        except psycopg.Error as error:
            raise self._explained(error) from None
        try:
            self.transact(lambda: self._prepare(crawling))
        except StateError:
            self.close()
            raise

    def now(self) -> float:
        return time.monotonic() + self._clock_offset

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        cursor = self._connection.execute(_native(sql), parameters)
        return cursor.fetchall() if cursor.description else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            self._written += len(rows) if sql.startswith(("INSERT INTO urls", "INSERT INTO records")) else 0
            if len(rows) == 1:  # Setting up a pipeline would cost more than it saves.
                self.execute(sql, *rows[0])
            else:
                self._connection.cursor().executemany(_native(sql), rows)

    def stream(self, sql: str, *parameters: object) -> Iterator[Row]:
        try:
            with self._connection.cursor(f"stream{next(self._cursor_numbers)}", withhold=True) as cursor:
                cursor.itersize = 200
                yield from cursor.execute(_native(sql), parameters)
        except psycopg.Error as error:
            raise self._explained(error) from None

    def transact(self, work: Callable[[], T]) -> T:
        give_up = None
        while True:
            try:
                if self._connection.closed:
                    self._connect()
                self._keep_statistics()
                with self._connection.transaction():
                    return work()
            except (psycopg.OperationalError, IdleInTransactionSessionTimeout) as error:
                if give_up is None:
                    give_up = time.monotonic() + _OUTAGE_SECONDS
                    if self._connection.closed:
                        log.warning("Lost the connection to %s; trying again.", self.name)
                if isinstance(error, DiskFull) or time.monotonic() > give_up or self._closing.wait(0.2):
                    raise self._explained(error) from None
            except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
                raise self._explained(error) from None

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self.transact, work)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._connection.transaction():
            self.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            self.execute("SET LOCAL idle_in_transaction_session_timeout = 0")  # A target may be slow.
            yield

    def lock_crawls(self) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?, 0)", _LOCK_SPACE)

    @contextmanager
    def sole_writer(self, crawl: int) -> Iterator[None]:
        self.transact(lambda: self.execute("SELECT pg_advisory_lock(?, ?)", _LOCK_SPACE, crawl))
        try:
            yield
        finally:
            with suppress(psycopg.OperationalError):  # A lost connection holds no lock.
                self.execute("SELECT pg_advisory_unlock(?, ?)", _LOCK_SPACE, crawl)

    def in_use(self, crawl: int) -> bool:
        leased = "SELECT 1 FROM urls WHERE crawl = ? AND state = 'working' AND due > ? LIMIT 1"
        lately = "SELECT 1 FROM urls WHERE crawl = ? AND state = 'done' AND settled_at > ? LIMIT 1"
        return bool(self.execute(leased, crawl, self.now()) or self.execute(lately, crawl, self.now() - 5))

    def close(self) -> None:
        self._closing.set()
        self._thread.shutdown(cancel_futures=True)
        self._connection.close()

    def _connect(self) -> None:
        self._connection = psycopg.connect(psycopg.conninfo.make_conninfo("", **self._settings), autocommit=True)
        self._connection.execute(_SESSION)
        [(now,)] = self.execute("SELECT extract(epoch FROM clock_timestamp())")
        self._clock_offset = float(now) - time.monotonic()

    def _keep_statistics(self) -> None:
        """The planner takes a new crawl for an empty one, and scans all of it for each key until autovacuum comes."""
        if self._written >= self._analyze_at:
            self._analyze_at = 3 * self._written
            self.execute("ANALYZE (SKIP_LOCKED) urls (crawl, key, state, lane, due), records (crawl, url, twin)")

    def _prepare(self, crawling: bool) -> None:
        self.lock_crawls()
        if not self.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'spa_crawler' AND tablename = 'format'"):
            if not crawling:
                raise no_crawl(self.name)
            self.execute("CREATE SCHEMA IF NOT EXISTS spa_crawler")
            create_tables(self, serial="BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", binary="BYTEA")
        check_version(self)

    def _explained(self, error: psycopg.Error) -> StateError:
        cause = redact(str(error).strip().partition("\n")[0], [str(self._settings.get("password", ""))])
        return StateError(f"{self.name}: cannot use this database for the crawl's state: {cause}")


def _native(sql: str) -> bytes:
    return sql.replace("?", "%s").encode()
