"""A rule's records as the rows of a spreadsheet. Text too long for one cell goes on in the next."""

import re
from collections.abc import Iterable
from typing import Any

from spa_crawler.dataset import Dataset, Stored
from spa_crawler.export.columns import Columns
from spa_crawler.export.names import distinct, shortened
from spa_crawler.export.records import as_text, decoded, json_text
from spa_crawler.export.shapes import Plain

_EXACT_BELOW = 10**15  # A spreadsheet keeps 15 digits of a number.
_AS_THEY_ARE = (Plain.UNKNOWN, Plain.TEXT, Plain.BOOLEAN)


def sheet_names(names: Iterable[str]) -> dict[str, str]:
    def fit(name: str) -> str:
        return shortened(re.sub(r"[\[\]:*?/\\\0-\x1f]|^'|'$", "_", name), 31)

    return distinct(names, fit, str.casefold, taken=["history"])  # Excel keeps that name for itself.


class Grid:
    def __init__(self, columns: Columns, dataset: Dataset, rule: str, cell_limit: int) -> None:
        self._columns, self._cell_limit = columns, cell_limit
        self._widths = dict.fromkeys(columns, 1)
        self.count = self.characters = 0
        for stored in dataset.records(rule):
            self.count += 1
            self.characters += len(stored.json)
            if len(stored.json) > cell_limit // 2:
                for name, value in decoded([stored])[0].items():
                    self._widths[name] = max(self._widths[name], len(self._pieces(value)))

    @property
    def header(self) -> list[str]:
        widths = self._widths.items()
        return [f"{name} (part {part + 1})" if part else name for name, width in widths for part in range(width)]

    def columns(self, batch: list[Stored]) -> list[list[Any]]:
        """Cells are text, numbers, booleans or None."""
        records = decoded(batch)
        columns: list[list[Any]] = []
        for name, shape in self._columns.items():
            values = [record.get(name) for record in records]
            if (width := self._widths[name]) > 1:
                pieces = list(map(self._pieces, values))
                columns += ([some[part] if part < len(some) else None for some in pieces] for part in range(width))
            else:
                columns.append(values if shape in _AS_THEY_ARE else list(map(_cell, values)))
        return columns

    def _pieces(self, value: Any) -> list[Any]:
        text = as_text(value) or ""
        units = len(text.encode("utf-16-le")) // 2  # The limit counts an emoji as two.
        if units <= self._cell_limit:
            return [_cell(value)]
        size = self._cell_limit if units == len(text) else self._cell_limit // 2
        return [text[start : start + size] for start in range(0, len(text), size)]


def _cell(value: Any) -> Any:
    if isinstance(value, (list, dict)) or (type(value) is int and abs(value) >= _EXACT_BELOW):
        return json_text(value)
    return value
