"""PostgreSQL: rows are copied to a temporary table and merged from there, all in one transaction."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, ClassVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from spa_crawler.dataset import Dataset
from spa_crawler.export.names import shortened
from spa_crawler.export.ownership import MARK, OWNER, RECORD_ID
from spa_crawler.export.records import as_text, json_text
from spa_crawler.export.shapes import Plain
from spa_crawler.export.sql import Column, Slot, Transaction, quoted, upsert
from spa_crawler.export.target import CONNECT_SECONDS, Target

_NAME_BYTES = 63
_SYSTEM_COLUMNS = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}
_ESCAPE = re.compile(r"\\(?:u0000|.)")
_INCOMING = "pg_temp." + quoted(f"incoming ({MARK})")
_COLUMNS = """
    FROM pg_class t JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
    JOIN pg_namespace n ON n.oid = t.relnamespace AND n.nspname = current_schema()"""


class Postgres(Target):
    faults = (psycopg.Error,)

    def _check(self) -> None:
        with self._transaction() as transaction:
            transaction.rehearse()

    def _write(self, dataset: Dataset) -> None:
        with self._transaction() as transaction:
            transaction.write(dataset)
            transaction.run("COMMIT")
        if transaction.scrubbed:
            self._warn(f"PostgreSQL cannot store NUL characters; they are U+FFFD in {transaction.scrubbed} values.")

    @contextmanager
    def _transaction(self) -> Iterator["_Transaction"]:
        options: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS, **conninfo_to_dict(self.address)}
        options["client_encoding"] = "utf8"
        with closing(psycopg.connect(cursor_factory=psycopg.RawCursor, **options)) as connection:
            # Workers that share a crawl end at the same moment, and would all make the same tables.
            connection.execute("SELECT pg_advisory_xact_lock(hashtext($1))", [MARK])
            yield _Transaction(self, connection)


class _Transaction(Transaction):
    types: ClassVar = {
        Plain.UNKNOWN: "text",
        Plain.TEXT: "text",
        Plain.BOOLEAN: "boolean",
        Plain.INTEGER: "bigint",
        Plain.LONG: "bigint",
        Plain.NUMBER: "double precision",
        Plain.HUGE: "numeric",
        Plain.MIXED: "jsonb",
    }
    nested_type = "jsonb"

    def __init__(self, target: Postgres, connection: psycopg.Connection[Any]) -> None:
        super().__init__(target)
        self._connection = connection
        self.scrubbed = 0

    def run(self, statement: str, *parameters: str) -> psycopg.Cursor[Any]:
        return self._connection.execute(statement, parameters or None)

    def fit(self, name: str) -> str:
        # The catalogue's tables, all named pg_*, would be found before ours.
        reserved = not name or name in _SYSTEM_COLUMNS or name.startswith("pg_")
        return shortened(f"_{name}" if reserved else name.replace("\0", "_"), _NAME_BYTES)

    def our_tables(self) -> list[str]:
        query = f"""SELECT t.relname {_COLUMNS} WHERE c.attname = $1 AND col_description(t.oid, c.attnum) = $2
                    AND has_table_privilege(t.oid, 'DELETE')"""
        return [name for (name,) in self.run(query, OWNER, MARK)]

    def columns(self, table: str) -> list[Column]:
        query = f"""SELECT c.attname, format_type(c.atttypid, c.atttypmod), col_description(t.oid, c.attnum)
                    {_COLUMNS} WHERE t.relname = $1 ORDER BY c.attnum"""
        return [Column(name, kind, note == MARK) for name, kind, note in self.run(query, table)]

    def create(self, table: str, columns: list[Column]) -> None:
        self.run(f"CREATE TABLE {quoted(table)} ()")
        for column in columns:
            self.add(table, column)
        self.run(f"ALTER TABLE {quoted(table)} ADD UNIQUE ({OWNER}, {RECORD_ID})")

    def add(self, table: str, column: Column) -> None:
        self.run(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(column.name)} {column.type}")
        self.run(f"COMMENT ON COLUMN {quoted(table)}.{quoted(column.name)} IS '{MARK}'")

    def retype(self, table: str, column: Column, keep_values: bool) -> None:
        name = quoted(column.name)
        value = (
            "NULL" if not keep_values else f"to_jsonb({name})" if column.type == "jsonb" else f"{name}::text::numeric"
        )
        self.run(f"ALTER TABLE {quoted(table)} ALTER COLUMN {name} TYPE {column.type} USING {value}")

    def cells(self, slot: Slot, values: list[Any]) -> list[Any]:
        if slot.column.type == "jsonb":
            texts = (None if value is None else json_text(value) for value in values)
            return [self._without_nul(text, as_json=True) if text and "\\u0000" in text else text for text in texts]
        if isinstance(slot.shape, Plain) and slot.shape not in (Plain.TEXT, Plain.MIXED):
            return values
        return [self._without_nul(text) if text and "\0" in text else text for text in map(as_text, values)]

    def load(self, table: str, slots: list[Slot], rows: Iterable[Sequence[Any]], prune: bool) -> None:
        names = [quoted(slot.column.name) for slot in slots]
        self.run(
            f"CREATE TABLE {_INCOMING} AS SELECT {', '.join(names)}, {OWNER}, {RECORD_ID} FROM {quoted(table)} LIMIT 0"
        )
        with self._connection.cursor().copy(f"COPY {_INCOMING} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        self.run(f"ANALYZE {_INCOMING}")
        if prune:
            self.run(
                f"DELETE FROM {quoted(table)} AS present WHERE {OWNER} = $1 AND NOT EXISTS "
                f"(SELECT FROM {_INCOMING} AS incoming WHERE incoming.{RECORD_ID} = present.{RECORD_ID})",
                self.owner,
            )
        # Rows that did not change are left alone: no dead tuples, and no triggers fired.
        old, new = (", ".join(f"{side}.{name}" for name in names) for side in (quoted(table), "excluded"))
        self.run(f"{upsert(table, slots, f'SELECT * FROM {_INCOMING}')} WHERE ({old}) IS DISTINCT FROM ({new})")
        self.run(f"DROP TABLE {_INCOMING}")

    def _without_nul(self, text: str, as_json: bool = False) -> str:
        if as_json:
            clean = _ESCAPE.sub(lambda escape: "\ufffd" if escape[0] == "\\u0000" else escape[0], text)
        else:
            clean = text.replace("\0", "\ufffd")
        self.scrubbed += clean != text
        return clean
