"""Reading a dataset in batches that are small in both count and size."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import from_json, to_json

from spa_crawler.dataset import Stored
from spa_crawler.model import Record

_BATCH_CHARACTERS = 1_000_000


def batches(records: Iterable[Stored], most: int = 500) -> Iterator[list[Stored]]:
    batch: list[Stored] = []
    size = 0
    for stored in records:
        batch.append(stored)
        size += len(stored.json)
        if size >= _BATCH_CHARACTERS or len(batch) >= most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def decoded(batch: list[Stored]) -> list[Record]:
    # Not orjson, which rounds integers past 64 bits.
    records: list[Record] = from_json(f"[{','.join([stored.json for stored in batch])}]", cache_strings="keys")
    return records


def json_text(value: Any) -> str:
    return to_json(value).decode()


def as_text(value: Any) -> str | None:
    """For a column of text: text as it is, any other value as JSON."""
    return value if value is None or type(value) is str else json_text(value)
