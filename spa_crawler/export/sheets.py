"""Google Sheets: a tab for each rule."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

from google.auth.exceptions import GoogleAuthError
from gspread.exceptions import APIError

from spa_crawler.dataset import Dataset
from spa_crawler.errors import UsageError
from spa_crawler.export.columns import declared_tables, surveyed_tables
from spa_crawler.export.google import credentials, place
from spa_crawler.export.grid import Grid, sheet_names
from spa_crawler.export.ownership import not_ours
from spa_crawler.export.sheets_api import Spreadsheet
from spa_crawler.export.sheets_tab import Tab, add_tabs, mark_of
from spa_crawler.export.target import Target

MOST_CELLS = 10_000_000
_SCOPE = "https://www.googleapis.com/auth/spreadsheets"
_CELL_CHARACTERS = 50_000


class Sheets(Target):
    faults = (APIError, GoogleAuthError)

    def _check(self) -> None:
        with closing(self._open()) as book:
            found = book.describe()
            self._claim(found["sheets"], declared_tables(self.plan))
            # Giving it the title that it has shows that we may write.
            book.change({"updateSpreadsheetProperties": {"properties": found["properties"], "fields": "title"}})

    def _write(self, dataset: Dataset) -> None:
        tables = surveyed_tables(self.plan, dataset)
        grids = {rule: Grid(columns, dataset, rule, _CELL_CHARACTERS) for rule, columns in tables.items()}
        cells = sum((grid.count + 1) * (len(grid.header) + 2) for grid in grids.values())
        if cells > MOST_CELLS:
            raise self._error(
                f"the records need {cells:,} cells, and a spreadsheet holds {MOST_CELLS:,}. "
                "Export them to a file or a database instead."
            )
        with closing(self._open()) as book:
            titles = self._claim(book.describe()["sheets"], grids)
            add_tabs(book, titles.values())
            rules = {title.casefold(): rule for rule, title in titles.items()}
            for sheet in filter(mark_of, book.describe()["sheets"]):
                tab = Tab(book, sheet, self.owner)
                rule = rules.get(tab.title.casefold())
                stale = tab.our_rows()
                if rule is not None:
                    tab.write(grids[rule], dataset.records(rule), stale, self.name)
                    self.point_out_kin(tab.title, tab.owners)
                if dataset.complete and stale:
                    tab.delete(stale)

    def _describe(self, fault: Exception) -> str:
        if isinstance(fault, APIError) and fault.response.status_code in (403, 404):
            advice = "Check the spreadsheet's ID, and share it with the service account as an editor."
            return f"{super()._describe(fault)} {advice}"
        return super()._describe(fault)

    def _open(self) -> Spreadsheet:
        key, *rest = place(self)
        if not key or rest:
            raise UsageError(f"{self.name}: write it as gsheet://ID, with the ID that follows /d/ in the sheet's URL.")
        return Spreadsheet(key, credentials(self, _SCOPE))

    def _claim(self, sheets: list[Any], rules: Iterable[str]) -> dict[str, str]:
        titles = sheet_names(rules)
        foreign = {sheet["properties"]["title"].casefold() for sheet in sheets if not mark_of(sheet)}
        for title in titles.values():
            if title.casefold() in foreign:
                raise not_ours(self.name, "tab", title)
        return titles
