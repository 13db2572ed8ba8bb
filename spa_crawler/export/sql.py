"""Bringing a SQL database up to date with a dataset: what SQLite and PostgreSQL do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from spa_crawler.dataset import Dataset, Stored
from spa_crawler.export.columns import Columns, declared_tables, surveyed_tables
from spa_crawler.export.names import distinct
from spa_crawler.export.ownership import OWNER, RECORD_ID, not_ours
from spa_crawler.export.records import batches, decoded
from spa_crawler.export.shapes import Plain, Shape
from spa_crawler.export.target import Target


class Column(NamedTuple):
    name: str
    type: str
    ours: bool = True


class Slot(NamedTuple):
    """Where a field's values go."""

    field: str | None  # None: the rule no longer has the field that this column was made for.
    shape: Shape
    column: Column


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def upsert(table: str, slots: list[Slot], rows: str) -> str:
    """Rows are updated in place, so that columns and foreign keys that a user added keep their values."""
    names = [quoted(slot.column.name) for slot in slots]
    changes = ", ".join(f"{name} = excluded.{name}" for name in names)
    return (
        f"INSERT INTO {quoted(table)} ({', '.join(names)}, {OWNER}, {RECORD_ID}) {rows} "
        f"ON CONFLICT ({OWNER}, {RECORD_ID}) DO UPDATE SET {changes}"
    )


class Transaction(ABC):
    """One open transaction. Parameters are written $1, $2 and so on."""

    types: ClassVar[dict[Plain, str]]
    nested_type: ClassVar[str]

    def __init__(self, target: Target) -> None:
        self.target = target
        self.owner = target.owner

    def rehearse(self) -> None:
        """Do what shows that the tables are ours and can be written. The caller rolls it back."""
        tables = declared_tables(self.target.plan)
        for rule, table in self._names(tables).items():
            self._slots(table, tables[rule])
            self.run(f"DELETE FROM {quoted(table)} WHERE 0 = 1")

    def write(self, dataset: Dataset) -> None:
        tables = surveyed_tables(self.target.plan, dataset)
        names = self._names(tables)
        for rule, table in names.items():
            slots = [self._widened(table, slot, dataset.complete) for slot in self._slots(table, tables[rule])]
            self.load(table, slots, self._rows(slots, dataset.records(rule)), prune=dataset.complete)
            owners = self.run(f"SELECT DISTINCT {OWNER} FROM {quoted(table)}")
            self.target.point_out_kin(table, (owner for (owner,) in owners))
        if dataset.complete:
            current = set(map(self.fold, names.values()))
            for table in self.our_tables():
                if self.fold(table) not in current:
                    # Its rule is gone. If it is not named after that rule, it is a copy that the user keeps.
                    self.run(f"DELETE FROM {quoted(table)} WHERE {OWNER} = $1 AND _rule = $2", self.owner, table)

    @abstractmethod
    def run(self, statement: str, *parameters: str) -> Any: ...

    @abstractmethod
    def fit(self, name: str) -> str: ...

    def fold(self, name: str) -> str:
        return name

    @abstractmethod
    def our_tables(self) -> list[str]: ...

    @abstractmethod
    def columns(self, table: str) -> list[Column]:
        """Empty if there is no such table."""

    @abstractmethod
    def create(self, table: str, columns: list[Column]) -> None: ...

    @abstractmethod
    def add(self, table: str, column: Column) -> None: ...

    @abstractmethod
    def retype(self, table: str, column: Column, keep_values: bool) -> None: ...

    @abstractmethod
    def cells(self, slot: Slot, values: list[Any]) -> list[Any]: ...

    @abstractmethod
    def load(self, table: str, slots: list[Slot], rows: Iterable[Sequence[Any]], prune: bool) -> None:
        """Insert or update the rows and, with `prune`, delete the rule set's others."""

    def _names(self, names: Iterable[str]) -> dict[str, str]:
        return distinct(names, self.fit, self.fold, taken=(OWNER, RECORD_ID))

    def _type(self, shape: Shape) -> str:
        return self.types[shape] if isinstance(shape, Plain) else self.nested_type

    def _slots(self, table: str, fields: Columns) -> list[Slot]:
        """Make the table and the columns that are missing."""
        wanted = {field: Column(name, self._type(fields[field])) for field, name in self._names(fields).items()}
        if not self.columns(table):
            self.create(
                table, [*wanted.values(), *(Column(name, self._type(Plain.TEXT)) for name in (OWNER, RECORD_ID))]
            )
        present = {self.fold(column.name): column for column in self.columns(table)}
        if not all(name in present and present.pop(name).ours for name in (OWNER, RECORD_ID)):
            raise not_ours(self.target.name, "table", table)
        slots = []
        for field, column in wanted.items():
            found = present.pop(self.fold(column.name), None)
            if found is None:
                self.add(table, column)
            elif not found.ours:
                raise not_ours(self.target.name, "column", f"{table}.{found.name}", "field")
            slots.append(Slot(field, fields[field], found or column))
        return slots + [Slot(None, Plain.UNKNOWN, column) for column in present.values() if column.ours]

    def _widened(self, table: str, slot: Slot, complete: bool) -> Slot:
        """Give the column a type that holds the new values, and those of the rows that stay."""
        present, wanted = slot.column.type, self._type(slot.shape)
        integer, number, huge, anything = map(self._type, (Plain.INTEGER, Plain.NUMBER, Plain.HUGE, Plain.MIXED))
        numeric = {present, wanted} <= {integer, number, huge}
        if (
            slot.shape is Plain.UNKNOWN
            or present in (wanted, anything)
            or present not in self.types.values()  # The user chose it.
            or (numeric and (present == huge or slot.shape is Plain.INTEGER))
        ):
            return slot
        others = f"AND coalesce({OWNER}, '') <> $1" if complete else ""
        staying = f"SELECT 1 FROM {quoted(table)} WHERE {quoted(slot.column.name)} IS NOT NULL {others} LIMIT 1"
        keep_values = self.run(staying, *([self.owner] if complete else [])).fetchone() is not None
        column = slot.column._replace(type=(huge if numeric else anything) if keep_values else wanted)
        self.retype(table, column, keep_values)
        return slot._replace(column=column)

    def _rows(self, slots: list[Slot], records: Iterable[Stored]) -> Iterator[Sequence[Any]]:
        for batch in batches(records):
            found: list[dict[Any, Any]] = decoded(batch)
            columns = [self.cells(slot, [record.get(slot.field) for record in found]) for slot in slots]
            yield from zip(*columns, [self.owner] * len(batch), [stored.id for stored in batch], strict=True)
