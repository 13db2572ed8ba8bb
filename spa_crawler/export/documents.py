"""Bringing a document database up to date with a dataset: what MongoDB and Firestore do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice

from spa_crawler.dataset import Dataset
from spa_crawler.export.columns import declared_tables, surveyed_tables
from spa_crawler.export.names import digest, distinct
from spa_crawler.export.ownership import OWNER, Written, not_ours
from spa_crawler.export.records import batches, decoded
from spa_crawler.export.target import Target
from spa_crawler.model import Record

BATCH = 500


class Collections(ABC):
    """One connection. With no transaction that spans a crawl, deleting comes last: a kill loses nothing."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.owner = target.owner

    def rehearse(self) -> None:
        for name in self._claimed(declared_tables(self.target.plan)).values():
            self.delete(name, [digest(self.owner)])  # No document has this key, but it takes the right to write.

    def write(self, dataset: Dataset) -> None:
        tables = surveyed_tables(self.target.plan, dataset)
        names = self._claimed(tables)
        with Written() as written:
            for rule, name in names.items():
                fields = distinct(tables[rule], self.fit_field, taken=("_id", OWNER))
                self.prepare(name)
                for batch in batches(dataset.records(rule), BATCH):
                    documents = {
                        digest(self.owner, stored.id)[:32]: self._document(record, fields)
                        for stored, record in zip(batch, decoded(batch), strict=True)
                    }
                    self.put(name, documents)
                    written.update(f"{name}/{key}" for key in documents)
                self.target.point_out_kin(name, self.other_owners(name))
            for name in self.names() if dataset.complete else ():
                # One that is named after no rule of its documents is a copy that the user keeps.
                ours = (key for key, rule in self.our_documents(name) if name in names.values() or rule == name)
                stale = (key for key in ours if f"{name}/{key}" not in written)
                while keys := list(islice(stale, BATCH)):
                    self.delete(name, keys)

    @abstractmethod
    def fit_collection(self, name: str) -> str: ...

    @abstractmethod
    def fit_field(self, name: str) -> str: ...

    @abstractmethod
    def storable(self, value: object) -> object: ...

    @abstractmethod
    def names(self) -> list[str]:
        """The collections that may hold documents of ours."""

    @abstractmethod
    def is_foreign(self, name: str) -> bool: ...

    def prepare(self, name: str) -> None:  # noqa: B027
        """Make the collection, where that is a step of its own."""

    @abstractmethod
    def put(self, name: str, documents: dict[str, Record]) -> None: ...

    @abstractmethod
    def our_documents(self, name: str) -> Iterator[tuple[str, object]]:
        """The key and the `_rule` of each."""

    @abstractmethod
    def other_owners(self, name: str) -> Iterable[object]:
        """If any has the same `kin` as ours, at least one of those."""

    @abstractmethod
    def delete(self, name: str, keys: list[str]) -> None: ...

    def _claimed(self, rules: Iterable[str]) -> dict[str, str]:
        names = distinct(rules, self.fit_collection)
        for name in filter(self.is_foreign, names.values()):
            raise not_ours(self.target.name, "collection", name)
        return names

    def _document(self, record: Record, fields: dict[str, str]) -> Record:
        return {fields[name]: self.storable(value) for name, value in record.items()} | {OWNER: self.owner}
