"""MongoDB: a collection for each rule, a document for each record."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bson.errors import BSONError
from pymongo import MongoClient, ReplaceOne
from pymongo.database import Database
from pymongo.errors import BulkWriteError, PyMongoError

from spa_crawler.dataset import Dataset
from spa_crawler.export.documents import Collections
from spa_crawler.export.names import shortened
from spa_crawler.export.ownership import MARK, OWNER
from spa_crawler.export.records import json_text
from spa_crawler.export.target import CONNECT_SECONDS, Target
from spa_crawler.model import Record

_NAME_BYTES = 120


class MongoDB(Target):
    faults = (PyMongoError, BSONError)

    def _check(self) -> None:
        with self._connected() as collections:
            collections.rehearse()

    def _write(self, dataset: Dataset) -> None:
        with self._connected() as collections:
            collections.write(dataset)

    def _describe(self, fault: Exception) -> str:
        if isinstance(fault, BulkWriteError) and fault.details.get("writeErrors"):
            return str(fault.details["writeErrors"][0]["errmsg"])  # The whole error would quote whole documents.
        return re.split(r" \(configured timeouts|, Timeout: |, full error", super()._describe(fault))[0]

    @contextmanager
    def _connected(self) -> Iterator["_Collections"]:
        options: dict[str, Any] = {}
        if "serverselectiontimeoutms" not in self.address.lower():
            options["serverSelectionTimeoutMS"] = CONNECT_SECONDS * 1000
        try:
            client: MongoClient[Record] = MongoClient(self.address, connect=False, **options)
        except ValueError as error:
            raise PyMongoError(str(error)) from error
        with client:
            yield _Collections(self, client.get_default_database("spa_crawler"))


class _Collections(Collections):
    def __init__(self, target: MongoDB, database: Database[Record]) -> None:
        super().__init__(target)
        self._database = database

    def fit_collection(self, name: str) -> str:
        return shortened(re.sub(r"[$.\0]", "_", name), _NAME_BYTES)

    def fit_field(self, name: str) -> str:
        return re.sub(r"^\$|[.\0]", "_", name)  # A query would read them as an operator and a path.

    def storable(self, value: object) -> object:
        if isinstance(value, list):
            return list(map(self.storable, value))
        if isinstance(value, dict):
            if any("\0" in key for key in value):
                return json_text(value)
            return {key: self.storable(inner) for key, inner in value.items()}
        return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value

    def names(self) -> list[str]:
        found = self._database.list_collection_names(filter={"type": "collection", "name": {"$regex": r"^[^.]+$"}})
        return list(filter(self._is_marked, found))

    def is_foreign(self, name: str) -> bool:
        return not self._is_marked(name) and self._database[name].find_one({}, {"_id": True}) is not None

    def prepare(self, name: str) -> None:
        self._database[name].create_index([(OWNER, 1), ("_id", 1)], name=MARK)

    def put(self, name: str, documents: dict[str, Record]) -> None:
        changes = [ReplaceOne({"_id": key}, document, upsert=True) for key, document in documents.items()]
        self._database[name].bulk_write(changes, ordered=False)

    def our_documents(self, name: str) -> Iterator[tuple[str, object]]:
        # A user's copy of one of our documents has our name in it, but a key of the server's making.
        ours = {OWNER: self.owner, "_id": {"$type": "string"}}
        found = self._database[name].find(ours, {"_rule": True}, batch_size=10_000)
        return ((document["_id"], document.get("_rule")) for document in found)

    def other_owners(self, name: str) -> list[object]:
        return self._database[name].distinct(OWNER)

    def delete(self, name: str, keys: list[str]) -> None:
        self._database[name].delete_many({"_id": {"$in": keys}})

    def _is_marked(self, name: str) -> bool:
        return MARK in self._database[name].index_information()
