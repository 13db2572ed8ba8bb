"""Whether a list has more than it shows at first, found out by short trials."""

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from spa_crawler.authoring.columns import columns_of
from spa_crawler.authoring.fields import add_fields, propose_fields
from spa_crawler.authoring.hooks import column_marks, keyed, select, selector_for
from spa_crawler.authoring.rows import has_text
from spa_crawler.authoring.variants import visit_with
from spa_crawler.authoring.writing import Draft
from spa_crawler.engine import Probe
from spa_crawler.errors import FetchError, Refused
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element, parse_xml
from spa_crawler.model import Page
from spa_crawler.rules import parse

_MOST_CLICKS = 1000
_MOST_SCREENS = 12  # Across a grid.
_CLOSED = '[aria-expanded="false"]:not([aria-haspopup]):not([role="combobox"])'


class Trials:
    """Each loads the page anew, and adds what it finds to the list's rule."""

    def __init__(
        self, probe: Probe, url: str, listing: Draft, document: Document, rows: Sequence[Element], title: str
    ) -> None:
        """`title` is the CSS selector of the part of a row that a reader would click, or empty for the whole row."""
        self._probe, self._url, self._listing, self._document, self._rows = probe, url, listing, document, rows
        self._each: str = listing.keys["each"]
        self._mark, self._invites_clicks = self._script("mark", title), False

    async def add_steps(self, buttons: Sequence[str], *, all_columns: bool) -> None:
        steps: list[dict[str, Any]] = []
        remarks = []
        # A `scroll` step would pass every screen on the way, which can take minutes.
        scrolled = await self._root_after(self._mark, self._script("toLastRow"), self._script("toEnd"))
        self._invites_clicks = scrolled is not None and scrolled.get("data-spa-crawler-clickable") is not None
        if (all_columns and await self._add_far_columns()) or self._has_other_rows(scrolled):
            steps.append({"scroll": "end"})
            remarks.append("more comes as the list is scrolled")
        for button in buttons:
            if self._has_other_rows(await self._root_after({"click": keyed(button), "optional": True})):
                steps.append({"click": {**keyed(button), "repeat": _MOST_CLICKS}, "optional": True})
                remarks.append("clicks until the button is gone or changes nothing")
                break
        if steps:
            self._listing.keys["steps"], self._listing.remarks["steps"] = steps, "; ".join(remarks).capitalize()

    async def add_opening(self) -> bool:
        """For rows that draw their details only when they are unfolded."""
        if not all(select(_CLOSED, row) for row in self._rows[1:4]):
            return False
        page = await self._visit(steps=[self._mark], each="[data-spa-crawler-row]", open=_CLOSED, fields={"text": "*"})
        opened = [parse_xml(f"<html>{row.markup}</html>".encode())[0] for row in (page.rows or ())] if page else []
        closed = " ".join(map(text_of, self._rows[:4]))
        columns = columns_of(opened) if opened else []
        new = [one for one in columns if one.is_text and len(set(one.texts)) > 1 and one.texts[-1] not in closed]
        if not (fields := propose_fields(new, opened, self._document, taken=self._listing.fields)):
            return False
        add_fields(self._listing, fields)
        toggles = [(row, select(_CLOSED, row)[:1]) for row in self._rows[1:4]]
        self._listing.keys["open"] = selector_for(toggles, many=False)
        self._listing.remarks["open"] = "Each row is unfolded before it is read"
        return True

    async def clicked_links(self) -> list[str]:
        """Where a click on the first rows leads. It takes `add_steps` to have seen that they invite one."""
        if not self._invites_clicks:
            return []
        page = await self._visit(steps=[self._mark], follow={"click": "[data-spa-crawler-part]"})
        return list(page.links) if page else []

    async def _add_far_columns(self) -> bool:
        """A grid may draw only the columns in sight. It marks each cell with its column, wherever it is scrolled to."""
        if not any(map(column_marks, self._rows[0].iter())):
            return False
        known = {mark for row in self._rows[:4] for cell in row.iter() for mark in column_marks(cell)}
        size = len(known)
        for screens in range(1, _MOST_SCREENS):
            root = await self._root_after(self._script("across", screens))
            rows = [] if root is None else list(filter(text_of, select(self._each, root)[:60]))
            cells = [cell for row in rows for cell in row.iter() if not known.issuperset(column_marks(cell))]
            if not cells:
                break
            known.update(mark for cell in cells for mark in column_marks(cell))
            parts = {part for cell in cells for part in cell.iter()}
            new = [column for column in columns_of(rows) if column.first in parts]
            add_fields(self._listing, propose_fields(new, rows, self._document, taken=self._listing.fields))
        return len(known) > size

    def _has_other_rows(self, root: Element | None) -> bool:
        if root is None:
            return False
        rows = list(filter(has_text, select(self._each, root)))
        return len(rows) > len(self._rows) or _beginnings(rows[-50:]) != _beginnings(self._rows[-50:])

    async def _root_after(self, *steps: dict[str, Any]) -> Element | None:
        page = await self._visit(steps=list(steps))
        return Document(page).root if page else None

    async def _visit(self, **keys: Any) -> Page | None:
        rules = parse({"start": "http://localhost/", "rules": [{"name": "trial", **keys}]}).rules
        try:
            page, _ = await visit_with(self._probe, self._url, *rules)
        except (FetchError, Refused):
            return None
        return page

    def _script(self, action: str, argument: object = None) -> dict[str, str]:
        script = (
            f"{(files(__package__) / 'trials.js').read_text('utf-8')}(...{json.dumps([self._each, action, argument])})"
        )
        return {"script": script.replace("${", "$${")}


def _beginnings(rows: Sequence[Element]) -> list[str]:
    """Enough to tell rows apart, without the parts that a long row draws only when it comes into sight."""
    return [text_of(row)[:60] for row in rows]
