"""Firestore: a collection for each rule, a document for each record."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from google.api_core.exceptions import GoogleAPIError
from google.api_core.retry import Retry
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import GoogleAuthError
from google.cloud.firestore import Client, FieldFilter

from spa_crawler.dataset import Dataset
from spa_crawler.errors import UsageError
from spa_crawler.export.documents import BATCH, Collections
from spa_crawler.export.google import credentials, place
from spa_crawler.export.names import shortened
from spa_crawler.export.ownership import OWNER, kin
from spa_crawler.export.records import json_text
from spa_crawler.export.target import CONNECT_SECONDS, Target
from spa_crawler.model import Record

_SCOPE = "https://www.googleapis.com/auth/datastore"
_RESERVED = re.compile(r"__.*__|\.{0,2}", re.DOTALL)
_OUR_KEY = re.compile(r"[0-9a-f]{32}")
_NAME_BYTES = 120
_DEEPEST = 19
_WRITE_SECONDS = 120


class Firestore(Target):
    faults = (GoogleAPIError, GoogleAuthError)

    def _check(self) -> None:
        with self._connected(CONNECT_SECONDS) as collections:
            collections.rehearse()

    def _write(self, dataset: Dataset) -> None:
        with self._connected(_WRITE_SECONDS) as collections:
            collections.write(dataset)

    @contextmanager
    def _connected(self, patience: float) -> Iterator["_Collections"]:
        project, *database = place(self)
        if not project or len(database) > 1:
            raise UsageError(f"{self.name}: write it as firestore://PROJECT or firestore://PROJECT/DATABASE.")
        emulated = "FIRESTORE_EMULATOR_HOST" in os.environ
        key = AnonymousCredentials() if emulated else credentials(self, _SCOPE)  # type: ignore[no-untyped-call]
        with closing(Client(project, key, *database)) as client:
            yield _Collections(self, client, patience)


class _Collections(Collections):
    def __init__(self, target: Firestore, client: Client, patience: float) -> None:
        super().__init__(target)
        self._client = client
        # Every call can be repeated safely. Queries are retried whole, as the client would resume one for ever.
        self._retried = Retry(timeout=patience)
        self._once: dict[str, Any] = {"retry": Retry(predicate=lambda error: False), "timeout": patience}

    def fit_collection(self, name: str) -> str:
        return self.fit_field(name.replace("/", "_"))

    def fit_field(self, name: str) -> str:
        return shortened(f"x{name}" if _RESERVED.fullmatch(name) else name, _NAME_BYTES)

    def storable(self, value: object) -> object:
        return value if _is_storable(value) else json_text(value)

    def names(self) -> list[str]:
        return [collection.id for collection in self._retried(lambda: list(self._client.collections(**self._once)))()]

    def is_foreign(self, name: str) -> bool:
        collection = self._client.collection(name)
        return bool(self._get(collection.limit(1))) and not self._get(collection.order_by(OWNER).limit(1))

    def put(self, name: str, documents: dict[str, Record]) -> None:
        batch = self._client.batch()
        for key, document in documents.items():
            batch.set(self._client.document(name, key), document)
        self._retried(batch.commit)(**self._once)

    def our_documents(self, name: str) -> Iterator[tuple[str, object]]:
        ours = self._client.collection(name).where(filter=FieldFilter(OWNER, "==", self.owner))
        query = first = ours.select(["_rule"]).order_by("__name__").limit(BATCH)
        while found := self._get(query):
            # A user's copy of one of our documents has our name in it, but another kind of key.
            yield from ((one.id, one.to_dict().get("_rule")) for one in found if _OUR_KEY.fullmatch(one.id))
            query = first.start_after(found[-1])

    def other_owners(self, name: str) -> Iterator[object]:
        ordered = self._client.collection(name).select([OWNER]).order_by(OWNER)
        for query in (ordered.start_at([kin(self.owner)]), ordered.start_after([self.owner])):
            yield from (one.get(OWNER) for one in self._get(query.limit(1)))

    def delete(self, name: str, keys: list[str]) -> None:
        batch = self._client.batch()
        for key in keys:
            batch.delete(self._client.document(name, key))
        self._retried(batch.commit)(**self._once)

    def _get(self, query: Any) -> list[Any]:
        return list(self._retried(query.get)(**self._once))


def _is_storable(value: object, depth: int = 0) -> bool:
    if isinstance(value, list):
        return depth < _DEEPEST and all(not isinstance(item, list) and _is_storable(item, depth + 1) for item in value)
    if isinstance(value, dict):
        return depth < _DEEPEST and all(
            not _RESERVED.fullmatch(key) and _is_storable(inner, depth + 1) for key, inner in value.items()
        )
    return not isinstance(value, int) or -(2**63) <= value < 2**63
