"""One CSV table for all rules, which a spreadsheet opens without running any of it."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

from spa_crawler.dataset import Dataset
from spa_crawler.export.columns import flat_columns
from spa_crawler.export.files import FileTarget
from spa_crawler.export.records import batches, decoded, json_text

# A negative number is the one text of this kind that a spreadsheet shows as it was written.
_FORMULA = re.compile(r"(?!-[0-9]+(?:[.,][0-9]+)?\Z)(?:[\t\r\n]|[\s\0]*[=+\-@＝＋－＠])")


class Csv(FileTarget):
    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        names = list(flat_columns(self.plan, dataset))
        file.write(codecs.BOM_UTF8)  # Without it, Excel reads the file in the machine's legacy encoding.
        file.write(_encoded([_cells(names)]))
        for batch in batches(dataset.records()):
            records = decoded(batch)
            columns = [_cells([record.get(name) for record in records]) for name in names]
            file.write(_encoded(zip(*columns, strict=True)))


def _cells(values: list[Any]) -> list[Any]:
    is_formula = _FORMULA.match
    return [
        ("'" + value if is_formula(value) else value)
        if type(value) is str
        else (json_text(value) if isinstance(value, (list, dict, bool)) else value)
        for value in values
    ]


def _encoded(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
