"""A tab of ours in a Google spreadsheet, whose rows are matched to records by two columns of their own."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from gspread.utils import absolute_range_name, rowcol_to_a1

from spa_crawler.dataset import Stored
from spa_crawler.export.grid import Grid
from spa_crawler.export.names import distinct
from spa_crawler.export.ownership import MARK, OWNER, RECORD_ID, not_ours
from spa_crawler.export.records import batches
from spa_crawler.export.sheets_api import Spreadsheet

_REQUEST_BYTES = 1_500_000  # Google advises 2 MB at most.
_ROWS_READ = 10_000


class Tab:
    """One of our tabs. Rows and columns are counted from 0, and new ones go past its edge, where nothing can be."""

    def __init__(self, book: Spreadsheet, sheet: Any, owner: str) -> None:
        self._book, self._mark, self._owner = book, mark_of(sheet), owner
        properties = sheet["properties"]
        self.title: str = properties["title"]
        self._id = properties.get("sheetId", 0)
        self._height, self._width = (properties["gridProperties"][size] for size in ("rowCount", "columnCount"))
        header = book.read([absolute_range_name(self.title, "1:1")], by="ROWS")[0]
        self._places = {str(name): place for place, name in reversed(list(enumerate(header)))}
        self.owners: set[object] = set()  # As `our_rows` found them.

    def our_rows(self) -> dict[str, int]:
        """The row of each record ID."""
        rows: dict[str, int] = {}
        if OWNER in self._places and RECORD_ID in self._places:
            for top in range(1, self._height, _ROWS_READ):
                bottom = min(top + _ROWS_READ, self._height) - 1
                ranges = [
                    self._range(top, bottom, self._places[name], self._places[name]) for name in (OWNER, RECORD_ID)
                ]
                for row, (owner, key) in enumerate(zip(*self._book.read(ranges, by="COLUMNS"), strict=False), top):
                    self.owners.add(owner)
                    if owner == self._owner:
                        rows.setdefault(key, row)
        return rows

    def write(self, grid: Grid, records: Iterable[Stored], present: dict[str, int], target: str) -> None:
        """Update or add a row for each record, and take it out of `present`."""
        names = [*distinct(grid.header, taken=(OWNER, RECORD_ID)).values(), OWNER, RECORD_ID]
        ours = self._add_columns(names, target)
        places = [self._places[name] for name in names]
        blank = ["" if place in ours else None for place in range(self._width)]
        rows: dict[int, list[Any]] = {}
        end, size = self._height, 0
        for batch in batches(records):
            for stored, *cells in zip(batch, *grid.columns(batch), strict=True):
                row = blank.copy()
                for place, cell in zip(places, (*cells, self._owner, stored.id), strict=True):
                    row[place] = "" if cell is None else cell
                more = len(json.dumps(row)) + 100  # At worst each row has a range of its own.
                if rows and size + more > _REQUEST_BYTES:
                    self._put(rows)
                    rows, size = {}, 0
                at = present.pop(stored.id, end)
                rows[at], end, size = row, max(end, at + 1), size + more
        if rows:
            self._put(rows)

    def delete(self, keys: Iterable[str]) -> None:
        rows = self.our_rows()  # Read again, in case someone sorted them meanwhile.
        runs = list(_runs(rows[key] for key in keys if key in rows))
        while runs:
            spans = [{"startIndex": run[0], "endIndex": run[-1] + 1} for run in reversed(runs[-1000:])]
            self._book.change(*({"deleteDimension": {"range": self._along("ROWS") | span}} for span in spans))
            del runs[-1000:]

    def _add_columns(self, names: list[str], target: str) -> set[int]:
        """Returns the places of all the columns that we ever made."""
        ours = json.loads(self._mark["metadataValue"])["columns"]
        for name in names:
            if name in self._places and name not in ours:
                raise not_ours(target, "column", f"{self.title}.{name}", "field")
        if missing := [name for name in names if name not in self._places]:
            left = self._width if ours else 0  # A new tab has one empty cell.
            ours = list(dict.fromkeys(ours + missing))
            cells = [{"userEnteredValue": {"stringValue": name}} for name in missing]
            start = {"sheetId": self._id, "rowIndex": 0, "columnIndex": left}
            mark = {
                "dataFilters": [{"developerMetadataLookup": {"metadataId": self._mark["metadataId"]}}],
                "developerMetadata": {"metadataValue": _note(self.title, ours)},
                "fields": "metadataValue",
            }
            self._book.change(
                {"appendDimension": self._along("COLUMNS") | {"length": left + len(missing) - self._width}},
                {"updateCells": {"start": start, "rows": [{"values": cells}], "fields": "userEnteredValue"}},
                {"updateDeveloperMetadata": mark},
            )
            self._places |= {name: place for place, name in enumerate(missing, left)}
            self._width = left + len(missing)
        return {self._places[name] for name in ours if name in self._places}

    def _put(self, rows: dict[int, list[Any]]) -> None:
        if (lacking := max(rows) + 1 - self._height) > 0:
            self._book.change({"appendDimension": self._along("ROWS") | {"length": lacking}})
            self._height += lacking
        last = self._width - 1
        self._book.write({self._range(run[0], run[-1], 0, last): [rows[at] for at in run] for run in _runs(rows)})

    def _along(self, dimension: str) -> dict[str, Any]:
        return {"sheetId": self._id, "dimension": dimension}

    def _range(self, top: int, bottom: int, left: int, right: int) -> str:
        corners = f"{rowcol_to_a1(top + 1, left + 1)}:{rowcol_to_a1(bottom + 1, right + 1)}"
        return absolute_range_name(self.title, corners)


def mark_of(sheet: Any) -> Any:
    """The hidden note on a tab of ours. A tab that was renamed or copied has it too, but is the user's to keep."""
    for note in sheet.get("developerMetadata", ()):
        if note["metadataKey"] == MARK and json.loads(note["metadataValue"])["title"] == sheet["properties"]["title"]:
            return note
    return None


def add_tabs(book: Spreadsheet, titles: Iterable[str]) -> None:
    present = {sheet["properties"]["title"].casefold(): sheet["properties"] for sheet in book.describe()["sheets"]}
    taken = {properties.get("sheetId", 0) for properties in present.values()}
    free = (number for number in range(1, 2**31) if number not in taken)
    for title, number in zip((title for title in titles if title.casefold() not in present), free, strict=False):
        properties = {"sheetId": number, "title": title, "gridProperties": {"rowCount": 1, "columnCount": 1}}
        mark = {
            "metadataKey": MARK,
            "metadataValue": _note(title, []),
            "location": {"sheetId": number},
            "visibility": "DOCUMENT",
        }
        book.change({"addSheet": {"properties": properties}}, {"createDeveloperMetadata": {"developerMetadata": mark}})


def _note(title: str, columns: list[str]) -> str:
    return json.dumps({"title": title, "columns": columns})


def _runs(numbers: Iterable[int]) -> Iterator[list[int]]:
    """The numbers in order, in runs without a gap."""
    for _, run in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]
