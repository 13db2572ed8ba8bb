"""One Parquet table for all rules, with lists and nested records as such."""

from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from spa_crawler.dataset import Dataset
from spa_crawler.export.columns import flat_columns
from spa_crawler.export.files import FileTarget
from spa_crawler.export.records import as_text, batches, decoded
from spa_crawler.export.shapes import ListOf, Nested, Plain, Shape

_ROW_GROUP_BYTES = 24_000_000
_TYPES = {Plain.BOOLEAN: pa.bool_(), Plain.INTEGER: pa.int64(), Plain.LONG: pa.int64(), Plain.NUMBER: pa.float64()}


class Parquet(FileTarget):
    faults = (pa.ArrowException,)

    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        shape = Nested(flat_columns(self.plan, dataset))
        kind, as_they_are = _type(shape), _holds_as_it_is(shape)
        with pq.ParquetWriter(file, pa.schema(kind), compression="zstd") as writer:
            group, size = [], 0
            for batch in batches(dataset.records(), 2000):
                records = decoded(batch) if as_they_are else [_fitted(record, shape) for record in decoded(batch)]
                group.append(pa.RecordBatch.from_struct_array(pa.array(records, kind)))
                size += group[-1].nbytes
                if size >= _ROW_GROUP_BYTES:
                    writer.write_table(pa.Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(pa.Table.from_batches(group))


def _type(shape: Shape) -> Any:
    if isinstance(shape, ListOf):
        return pa.list_(_type(shape.item))
    if isinstance(shape, Nested):
        return pa.struct({name: _type(inner) for name, inner in shape.fields.items()})
    return _TYPES.get(shape, pa.string())


def _holds_as_it_is(shape: Shape) -> bool:
    if isinstance(shape, ListOf):
        return _holds_as_it_is(shape.item)
    if isinstance(shape, Nested):
        return all(map(_holds_as_it_is, shape.fields.values()))
    return shape not in (Plain.HUGE, Plain.MIXED)


def _fitted(value: Any, shape: Shape) -> Any:
    """The value, with text wherever its column has no narrower type."""
    if value is None:
        return None
    if isinstance(shape, ListOf):
        return [_fitted(item, shape.item) for item in value]
    if isinstance(shape, Nested):
        return {name: _fitted(inner, shape.fields[name]) for name, inner in value.items()}
    return value if shape in _TYPES else as_text(value)
