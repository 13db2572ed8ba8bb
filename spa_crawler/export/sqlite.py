"""A SQLite file, changed in place by one transaction so that the user's other tables stay."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, ClassVar

from spa_crawler.dataset import Dataset
from spa_crawler.export.files import LocalTarget, check_file, real
from spa_crawler.export.ownership import MARK, OWNER, RECORD_ID
from spa_crawler.export.records import json_text
from spa_crawler.export.shapes import Plain
from spa_crawler.export.sql import Column, Slot, Transaction, quoted, upsert

_LOCK_SECONDS = 30
_CACHE_KILOBYTES = 64_000


class Sqlite(LocalTarget):
    faults = (sqlite3.Error,)

    def _check(self) -> None:
        check_file(self.path)
        if self.path.exists():
            with self._transaction() as transaction:
                transaction.rehearse()

    def _write(self, dataset: Dataset) -> None:
        real(self.path).parent.mkdir(parents=True, exist_ok=True)
        with self._transaction() as transaction:
            transaction.write(dataset)
            transaction.run("COMMIT")

    @contextmanager
    def _transaction(self) -> Iterator["_Transaction"]:
        with closing(sqlite3.connect(self.path, timeout=_LOCK_SECONDS, isolation_level=None)) as connection:
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            connection.execute("BEGIN IMMEDIATE")
            yield _Transaction(self, connection)


class _Transaction(Transaction):
    # A column with no type keeps each value as it is given.
    types: ClassVar = dict.fromkeys(Plain, "") | {
        Plain.TEXT: "TEXT",
        Plain.BOOLEAN: "BOOLEAN",
        Plain.INTEGER: "INTEGER",
        Plain.LONG: "INTEGER",
        Plain.NUMBER: "REAL",
    }
    nested_type = "TEXT"

    def __init__(self, target: Sqlite, connection: sqlite3.Connection) -> None:
        super().__init__(target)
        self._connection = connection

    def run(self, statement: str, *parameters: str) -> sqlite3.Cursor:
        return self._connection.execute(statement, {str(number): value for number, value in enumerate(parameters, 1)})

    def fit(self, name: str) -> str:
        name = name.replace("\0", "_")
        return f"_{name}" if name.lower().startswith("sqlite_") else name

    def fold(self, name: str) -> str:
        return name.encode().lower().decode()  # SQLite ignores the case of ASCII letters only.

    def our_tables(self) -> list[str]:
        tables = self.run("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
        return [name for name, definition in tables if _marked(OWNER) in definition]

    def columns(self, table: str) -> list[Column]:
        query = """SELECT c.name, c.type, t.sql FROM sqlite_master t, pragma_table_info(t.name) c
                   WHERE t.type IN ('table', 'view') AND t.name = ? COLLATE NOCASE"""
        found = self._connection.execute(query, (table,))
        return [Column(name, kind, _marked(name) in definition) for name, kind, definition in found]

    def create(self, table: str, columns: list[Column]) -> None:
        self.run(f"CREATE TABLE {quoted(table)} ({', '.join(map(_defined, columns))}, UNIQUE ({OWNER}, {RECORD_ID}))")

    def add(self, table: str, column: Column) -> None:
        self.run(f"ALTER TABLE {quoted(table)} ADD COLUMN {_defined(column)}")

    def retype(self, table: str, column: Column, keep_values: bool) -> None:
        # SQLite cannot change a column's type, only put another in its place.
        spare = column._replace(name=f"{column.name} ({MARK})")
        self.add(table, spare)
        if keep_values:
            self.run(f"UPDATE {quoted(table)} SET {quoted(spare.name)} = {quoted(column.name)}")
        self.run(f"ALTER TABLE {quoted(table)} DROP COLUMN {quoted(column.name)}")
        self.run(f"ALTER TABLE {quoted(table)} RENAME COLUMN {quoted(spare.name)} TO {quoted(column.name)}")

    def cells(self, slot: Slot, values: list[Any]) -> list[Any]:
        if isinstance(slot.shape, Plain) and slot.shape not in (Plain.HUGE, Plain.MIXED):
            return values
        return list(map(_cell, values))

    def load(self, table: str, slots: list[Slot], rows: Iterable[Sequence[Any]], prune: bool) -> None:
        statement = upsert(table, slots, f"VALUES ({', '.join('?' * (len(slots) + 2))})")
        if not (prune and self.run(f"SELECT 1 FROM {quoted(table)} WHERE {OWNER} = $1 LIMIT 1", self.owner).fetchone()):
            self._connection.executemany(statement, rows)
            return
        written = quoted(f"written ({MARK})")
        self.run(f"CREATE TEMP TABLE {written} (id TEXT)")
        rows = iter(rows)
        while some := list(islice(rows, 20)):
            self._connection.executemany(statement, some)
            self._connection.executemany(f"INSERT INTO {written} VALUES (?)", [row[-1:] for row in some])
        self.run(f"DELETE FROM {quoted(table)} WHERE {OWNER} = $1 AND {RECORD_ID} NOT IN {written}", self.owner)
        self.run(f"DROP TABLE {written}")


def _marked(name: str) -> str:
    return f"{quoted(name)} /* {MARK} */"  # SQLite keeps a table's definition as it was typed.


def _defined(column: Column) -> str:
    return f"{_marked(column.name)} {column.type} NULL"


def _cell(value: Any) -> Any:
    too_big = isinstance(value, int) and not -(2**63) <= value < 2**63
    return json_text(value) if too_big or isinstance(value, (list, dict)) else value
