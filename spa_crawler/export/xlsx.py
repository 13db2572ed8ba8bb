"""An Excel workbook with a sheet for each rule, and further ones past a sheet's last row.

XlsxWriter makes the workbook with empty sheets. The rows are streamed into those here, since giving it
one cell at a time takes several times as long and needs temporary files.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any, BinaryIO
from xml.sax.saxutils import escape
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range

from spa_crawler.dataset import Dataset, Stored
from spa_crawler.export.columns import surveyed_tables
from spa_crawler.export.files import FileTarget
from spa_crawler.export.grid import Grid, sheet_names
from spa_crawler.export.records import batches

SHEET_RECORDS = 1_048_575  # Below the header.
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
# What XML cannot hold is written as _xHHHH_, and so is the start of text that looks like that already.
_UNWRITABLE = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SPECIAL = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff&<>_]")


class Xlsx(FileTarget):
    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        sheets: list[tuple[str, Grid, Iterator[Stored], int]] = []
        for rule, columns in surveyed_tables(self.plan, dataset).items():
            grid, records = Grid(columns, dataset, rule, _CELL_CHARACTERS), dataset.records(rule)
            if len(grid.header) > _SHEET_COLUMNS:
                raise self._error(f'rule "{rule}" has more than a sheet\'s 16,384 columns. Use .jsonl instead.')
            for part, first in enumerate(range(0, grid.count or 1, SHEET_RECORDS), 1):
                title = f"{rule} ({part})" if first else rule
                left = grid.count - first
                # The last sheet reads to the end, which lets the store close its cursor.
                its_records = islice(records, SHEET_RECORDS) if left > SHEET_RECORDS else records
                sheets.append((title, grid, its_records, min(left, SHEET_RECORDS)))
        parts = _empty_workbook(sheet_names(title for title, *_ in sheets).values())
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as book:
            to_fill = {f"xl/worksheets/sheet{number}.xml": sheet for number, sheet in enumerate(sheets, 1)}
            for name, content in parts.items():
                if name not in to_fill:
                    book.writestr(name, content)
                    continue
                _, grid, records, length = to_fill[name]
                # Some readers refuse ZIP64, so it is kept for sheets that might need it.
                most_bytes = 5 * grid.characters + 80 * length * len(grid.header)
                with book.open(name, "w", force_zip64=most_bytes > ZIP64_LIMIT) as sheet:
                    _fill_sheet(sheet, content, grid, records, length)


def _empty_workbook(titles: Iterable[str]) -> dict[str, bytes]:
    packed = io.BytesIO()
    with Workbook(packed, {"in_memory": True}) as book:
        for title in titles:
            book.add_worksheet(title).freeze_panes(1, 0)
    with ZipFile(packed) as parts:
        return {name: parts.read(name) for name in parts.namelist()}


def _fill_sheet(sheet: IO[bytes], empty: bytes, grid: Grid, records: Iterable[Stored], length: int) -> None:
    before, after = empty.split(b"<sheetData/>")
    extent = xl_range(0, 0, length, len(grid.header) - 1)
    sheet.write(before.replace(b'<dimension ref="A1"', f'<dimension ref="{extent}"'.encode()) + b"<sheetData>")
    sheet.write(_rows([[name] for name in grid.header], 1))
    first = 2
    for batch in batches(records):
        sheet.write(_rows(grid.columns(batch), first))
        first += len(batch)
    sheet.write(b"</sheetData>" + after)


def _rows(columns: Sequence[list[Any]], first: int) -> bytes:
    numbers = list(map(str, range(first, first + len(columns[0]))))
    cells = [_cells(values, xl_col_to_name(place), numbers) for place, values in enumerate(columns)]
    rows = zip([f'<row r="{number}">' for number in numbers], *cells, ["</row>"] * len(numbers), strict=True)
    return "".join(chain.from_iterable(rows)).encode()


def _cells(values: list[Any], letter: str, numbers: list[str]) -> list[str]:
    """An inline string is never taken for a formula, a number or a link."""
    cells = []
    for number, value in zip(numbers, values, strict=True):
        if type(value) is str:
            text = _escaped(value) if _SPECIAL.search(value) else value
            cells.append(f'<c r="{letter}{number}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
        elif type(value) is bool:
            cells.append(f'<c r="{letter}{number}" t="b"><v>{value:d}</v></c>')
        else:
            cells.append("" if value is None else f'<c r="{letter}{number}"><v>{value}</v></c>')
    return cells


def _escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, {"\r": "&#13;"}))
