"""State in a folder, for one process at a time."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path

from spa_crawler.errors import StateError
from spa_crawler.store.database import Row, T, check_version, create_tables, no_crawl

_FAULTS_OF_THE_FILE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class SqliteDatabase:
    shared = False
    for_update = skip_locked = ""

    def __init__(self, folder: Path, *, crawling: bool, durable: bool = True) -> None:
        self.name = str(folder)
        self._folder = folder
        self._crawling, self._durable = crawling, durable
        with ExitStack() as opened:
            try:
                self._open(opened)
            except (OSError, sqlite3.Error) as error:
                raise self._explained(error) from error
            self._opened = opened.pop_all()

    def now(self) -> float:
        return time.time()

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    def stream(self, sql: str, *parameters: object) -> Iterator[Row]:
        try:
            cursor = self._connection.execute(sql, parameters)
            while rows := cursor.fetchmany(16):
                yield from rows
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def transact(self, work: Callable[[], T]) -> T:
        try:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE" if self._crawling else "BEGIN")
                return work()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    async def run(self, work: Callable[[], T]) -> T:
        # A commit to the write-ahead log takes less time than a hop to a thread would.
        return self.transact(work)

    def snapshot(self) -> AbstractContextManager[object]:
        self._connection.execute("BEGIN")
        return self._connection

    def lock_crawls(self) -> None:
        """The folder's lock has seen to that."""

    def sole_writer(self, crawl: int) -> AbstractContextManager[None]:
        return nullcontext()

    def in_use(self, crawl: int) -> bool:
        lock = self._take_lock(patience=0)
        if lock is not None:
            lock.close()
        return lock is None

    def close(self) -> None:
        self._opened.close()

    def _open(self, opened: ExitStack) -> None:
        file = self._folder / "state.sqlite"
        if self._crawling:
            self._folder.mkdir(parents=True, exist_ok=True)
            lock = self._take_lock(patience=0.5)  # `status` holds it for an instant.
            if lock is None:
                raise StateError(
                    f"{self.name}: another crawl is already running with this state. "
                    "Wait for it to end, or give another --state."
                )
            opened.enter_context(closing(lock))
        elif not file.exists():
            raise no_crawl(self.name)
        self._connection = opened.enter_context(closing(_connect(file, patience=30)))
        if not self.execute("SELECT 1 FROM sqlite_master WHERE name = 'format'"):
            if not self._crawling:
                raise no_crawl(self.name)
            self.execute("PRAGMA page_size = 2048")  # A commit logs each page that it touches, whole.
            self.execute("PRAGMA journal_mode = WAL")
            self.transact(lambda: create_tables(self, serial="INTEGER PRIMARY KEY AUTOINCREMENT", binary="BLOB"))
        check_version(self)
        # A power cut may then undo the last pages, each as a whole; they are fetched again.
        self.execute(f"PRAGMA synchronous = {'NORMAL' if self._durable else 'OFF'}")
        self.execute("PRAGMA cache_size = -16000")
        self.execute("PRAGMA wal_autocheckpoint = 8000")

    def _take_lock(self, patience: float) -> sqlite3.Connection | None:
        """SQLite's own file lock works on every system, and ends with its process however that ends."""
        lock = _connect(self._folder / "lock", patience)
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            lock.close()
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
            return None
        return lock

    def _explained(self, error: Exception) -> Exception:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(_DAMAGE):
            return StateError(f"{self.name}: the state is damaged ({error}). Delete the folder to start again.")
        if isinstance(error, OSError) or code.startswith(_FAULTS_OF_THE_FILE):
            return StateError(
                f"{self.name}: cannot write the crawl's state ({error}). Check that the disk has space and that "
                "the folder is writable; the same command then resumes."
            )
        return error


def _connect(file: Path, patience: float) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=patience, isolation_level=None, check_same_thread=False)
