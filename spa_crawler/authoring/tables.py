"""Cells and their headings, in tables and in the grids that imitate them."""

import re
from itertools import filterfalse, islice

from spa_crawler.authoring.furniture import is_unseen
from spa_crawler.authoring.hooks import column_marks
from spa_crawler.extract.queries import compiled
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_HEAD = re.compile(r"(head|header|heading|headings)(?![a-z])", re.IGNORECASE)
_LABEL = re.compile(r"(label|key|term)(?![a-z])", re.IGNORECASE)
_ICONS = '[not(ancestor::*[@aria-hidden="true"] or ancestor::svg or ancestor::i or ancestor::select)]'
_FARTHEST = 8  # Levels from a row up to the element that also holds the headings.


def is_cell(element: Element) -> bool:
    return element.tag in ("td", "th", "dd") or element.get("role") in ("cell", "gridcell", "rowheader")


def is_heading_row(element: Element) -> bool:
    cells = [cell for cell in element if text_of(cell)] if len(element) < 100 and _has_heading(element) else []
    return len(cells) > (element.tag != "tr") and all(map(_is_heading, cells))


def is_called_head(element: Element) -> bool:
    return bool(_HEAD.search(element.get("class", "")))


def is_term(element: Element) -> bool:
    """The first half of a label and its value."""
    if element.tag == "dt":
        return True
    if element.tag == "th" and _has_pairs(next(element.iterancestors())):
        return True
    if element.getprevious() is not None or len(list(islice(element.itersiblings(), 2))) != 1:
        return False
    is_called_so = bool(_LABEL.search(element.get("class", ""))) and len(element) < 2
    return element.tag in ("th", "td") or is_called_so or (element.text or "").rstrip().endswith(":")


def headings_of(row: Element) -> dict[Element, str]:
    """What each of the row's cells is called, even if the headings are in a table of their own."""
    marked = [cell for cell in row.iterdescendants() if is_cell(cell) and cell.tag != "dd"]
    cells = [cell for cell in marked if cell.getparent() is row] or marked
    if not cells:
        return _by_likeness(row)
    headings = _nearest_headings(row)
    by_mark = {mark: heading for heading in headings for mark in column_marks(heading)}
    found = {}
    for cell in cells:
        marks = column_marks(cell)
        heading = next((by_mark[mark] for mark in marks if mark in by_mark), None)
        if heading is not None:
            found[cell] = _words(heading)
        elif marks and not marks[0][1].isdecimal():
            found[cell] = marks[0][1]
    return dict(zip(cells, _by_position(headings), strict=False)) | found


def _has_pairs(line: Element) -> bool:
    return [cell.tag for cell in line] == ["th", "td"] * (len(line) // 2)


def _has_heading(element: Element) -> bool:
    return any(map(_is_heading, element))


def _is_heading(cell: Element) -> bool:
    return cell.tag == "th" or cell.get("role") == "columnheader"


def _nearest_headings(row: Element) -> list[Element]:
    """Those of the last heading rows before the row."""
    for step in (row, *islice(row.iterancestors(), _FARTHEST)):
        for before in filterfalse(is_unseen, step.itersiblings(preceding=True)):
            lines = [one for one in before.iter() if is_heading_row(one) or _is_in_head(one)]
            lines = [line for line in lines if len(line) > 1 or len(row) == 1]  # Else it heads a group of rows.
            if found := [cell for line in lines for cell in line if _is_heading(cell) or is_cell(cell)]:
                return found
    return []


def _is_in_head(line: Element) -> bool:
    parent = line.getparent()
    return parent is not None and parent.tag == "thead"


def _by_position(headings: list[Element]) -> list[str]:
    """Under a heading that spans columns, those of the next line apply."""
    lines: dict[Element | None, list[Element]] = {}
    for heading in headings:
        lines.setdefault(heading.getparent(), []).append(heading)
    names: list[str] = []
    tall: set[int] = set()
    for line in lines.values():
        place = 0
        for heading in line:
            while place in tall:
                place += 1
            span = heading.get("colspan", "1")
            for _ in range(min(int(span), 100) if span.isdecimal() else 1):
                names += [""] * (place + 1 - len(names))
                names[place] = _words(heading) or names[place]
                tall.update([place] if heading.get("rowspan", "1") != "1" else ())
                place += 1
    return names


def _by_likeness(row: Element) -> dict[Element, str]:
    """A grid of plain boxes has a line that is called its head, with as many boxes as a row."""
    while len(row) == 1:
        row = row[0]
    for step in (row, *islice(row.iterancestors(), 4)) if len(row) > 2 else ():
        for before in step.itersiblings(preceding=True):
            for head in filter(is_called_head, [before, *before[:1]]):
                for line in head.iter():
                    if _could_head(line, row):
                        return dict(zip(row, map(_words, line), strict=True))
    return {}


def _could_head(line: Element, row: Element) -> bool:
    """The header of a group of rows has figures and titles of its own, where headings are a few plain words."""
    if len(line) != len(row) or next(line.iter("h1", "h2", "h3", "h4"), None) is not None:
        return False
    texts = list(filter(None, map(text_of, line)))
    return len(texts) > len(row) / 2 and all(len(text) < 30 and not text[0].isdigit() for text in texts)


def _words(heading: Element) -> str:
    """Without the sorting arrows and menus that follow."""
    texts = (text.strip() for text in compiled(f".//text(){_ICONS}")(heading))
    return next((text for text in texts if re.search(r"\w|^#$", text)), "")
