"""An Excel workbook with a sheet for each rule, and further ones past a sheet's last row."""

import io
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import XlsxWriterException

from spa_crawler.dataset import Dataset
from spa_crawler.export.columns import surveyed_tables
from spa_crawler.export.files import FileTarget, scratch_folder
from spa_crawler.export.grid import Grid, sheet_names
from spa_crawler.export.records import batches

SHEET_RECORDS = 1_048_575  # Below the header.
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767


class Xlsx(FileTarget):
    faults = (XlsxWriterException,)

    def _describe(self, fault: Exception) -> str:
        wrapped = fault.args[0] if fault.args else None
        return super()._describe(wrapped if isinstance(wrapped, OSError) else fault)

    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        tables = surveyed_tables(self.plan, dataset)
        grids = {rule: Grid(columns, dataset, rule, _CELL_CHARACTERS) for rule, columns in tables.items()}
        titles = {
            rule: [rule, *(f"{rule} ({part + 1})" for part in range(1, -(-grid.count // SHEET_RECORDS)))]
            for rule, grid in grids.items()
        }
        names = sheet_names(chain.from_iterable(titles.values()))
        with scratch_folder(file) as scratch:
            output = _Detachable(file)
            book = Workbook(output, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
            for rule, grid in grids.items():
                if len(grid.header) > _SHEET_COLUMNS:
                    raise self._error(f'rule "{rule}" has more than a sheet\'s 16,384 columns. Use .jsonl instead.')
                rows = chain.from_iterable(map(grid.rows, batches(dataset.records(rule))))
                for title in titles[rule]:
                    _fill_sheet(book.add_worksheet(names[title]), chain([grid.header], islice(rows, SHEET_RECORDS)))
            try:
                book.close()
            finally:
                output.file = io.BytesIO()


class _Detachable:
    """After a failure XlsxWriter leaves its zip open, which would write again, with a traceback, when it is freed."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


def _fill_sheet(sheet: Any, rows: Iterable[Sequence[Any]]) -> None:
    # Never `write`, which takes some text for a formula or a link.
    writers = {str: sheet.write_string, int: sheet.write_number, float: sheet.write_number, bool: sheet.write_boolean}
    sheet.freeze_panes(1, 0)
    for row, cells in enumerate(rows):
        for column, value in enumerate(cells):
            if value is not None:
                writers[type(value)](row, column, value)
