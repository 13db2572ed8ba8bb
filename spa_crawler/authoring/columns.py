"""The values that rows, or pages of one kind, have in common."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from spa_crawler.authoring.hooks import is_named_by_site, signature
from spa_crawler.authoring.slots import Slot, slots_in, term_of
from spa_crawler.authoring.tables import headings_of, is_cell
from spa_crawler.extract.texts import collapse, text_of
from spa_crawler.extract.trees import Element

OWN_TEXT = "::text"  # In place of an attribute: the text beside the element's children.
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (*HEADINGS, "div", "p", "ul", "ol", "dl", "table", "section")
_NO_PAGE = re.compile(r"$|#(?![/!].)|javascript:|mailto:|tel:")
_ONE_OF_MANY = re.compile(r"\.(tag|chip|keyword)$|^li\.(.*-)?tags?\b")  # Even if the pages seen have one each.
_CONTROL = re.compile(r"btn|button|avatar", re.IGNORECASE)
TICK = "check"  # In the class of an icon.
_MARK = re.compile(rf"-({TICK}|times|x|xmark|close|cross|minus)\b")
_ICON_WORDS = ("alt", "aria-label", "title")
_YES_OR_NO = re.compile("true|false|yes|no", re.IGNORECASE)
_MOST_TABLES = 10
_PARAGRAPH = 80  # Characters.


@dataclass(frozen=True)
class Column:
    attribute: str | None
    cells: Slot
    label: str = ""  # What a heading or a term on the page calls it.
    is_prose: bool = False

    @property
    def first(self) -> Element:
        return next(elements[0] for elements in self.cells if elements)

    @property
    def is_text(self) -> bool:
        return self.attribute in (None, OWN_TEXT)

    @cached_property
    def many(self) -> bool:
        is_listed = not self.attribute and any(
            _ONE_OF_MANY.search(signature(one))
            for one in (self.first, *islice(self.first.iterancestors(), 1))
            if len(one) < 2
        )
        return is_listed or any(len(elements) > 1 for elements in self.cells)

    @cached_property
    def values(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(map(self.read, elements)) for elements in self.cells)

    @property
    def texts(self) -> list[str]:
        return [text for values in self.values for text in values]

    @property
    def filled(self) -> float:
        return sum(map(bool, self.cells)) / len(self.cells)

    @property
    def is_yes_or_no(self) -> bool:
        if self.attribute == "class":
            return {match[1] == TICK if (match := _MARK.search(text)) else None for text in self.texts} == {True, False}
        return self.attribute in _ICON_WORDS and all(map(_YES_OR_NO.fullmatch, self.texts))

    @property
    def is_boolean(self) -> bool:
        return self.attribute == "checked" or self.is_yes_or_no

    @property
    def varies(self) -> bool:
        return len(set(self.values)) > 1

    def read(self, element: Element) -> str:
        if self.attribute == OWN_TEXT:
            return next(iter(_own_texts(element)), "")
        if self.attribute == "checked":
            return "false" if element.get("checked") is None else "true"
        return element.get(self.attribute, "") if self.attribute else text_of(element)


def columns_of(rows: Sequence[Element], *, whole_pages: bool = False) -> list[Column]:
    """In document order. Unless a heading vouches for it, none is rare, is the same in all rows or repeats another."""
    lines = [rows[0], max(rows[:20], key=len)]
    if whole_pages:
        lines = [line for page in rows for body in islice(page.iter("tbody"), _MOST_TABLES) for line in body[:1]]
    headings = {cell: name for row in lines for cell, name in headings_of(row).items()}
    kept, seen = [], set()
    for column in _Finder(headings, whole_pages).columns([[row] for row in rows], is_top=True):
        is_headed = bool(column.label) and not whole_pages
        is_telling = column.varies or len(rows) == 1 or (column.is_text and column.first.tag == "time")
        is_telling &= not whole_pages or any(re.search(r"\w", text) for text in column.texts)
        if is_headed or (column.filled >= 0.2 and is_telling and _gist(column) not in seen):
            kept.append(column)
            seen.add(_gist(column))
    return kept


def _gist(column: Column) -> tuple[tuple[str, ...], ...]:
    """Links to parts of one page lead to the same page."""
    if column.attribute != "href":
        return column.values
    return tuple(tuple(re.sub(r"#(?![/!]).*", "", link) for link in links) for links in column.values)


@dataclass(frozen=True)
class _Finder:
    headings: Mapping[Element, str]
    whole_pages: bool

    def columns(self, slot: Slot, *, is_top: bool = False) -> Iterator[Column]:
        elements = [element for row in slot for element in row]
        first = elements[0]
        shown = Column(None, [list(filter(text_of, row)) for row in slot])
        label = next((self.headings[one] for one in elements if one in self.headings), "")
        label = term_of(first, self.whole_pages) or label
        inner = list(self._within(slot, elements))
        if not shown.filled:
            found = (_ticks(slot) if label else []) or inner
        elif not is_top and (_is_control(shown) or _is_icon(shown)):
            found = [column for column in inner if column.attribute == "src"]
        elif not is_top and (label or is_cell(first)):
            found = _of_cell(shown, inner)
        elif not is_top and _is_prose(elements):
            found = [replace(shown, is_prose=True)]
        else:
            found = _of_text(shown, inner)
        found += self._attributes(slot, first)
        main = next((one for one in found if one.is_text), None) or next(iter(found), None)
        for column in found:
            # Of a heading such as "Actions", over what is the same in every row, nothing is worth keeping.
            is_worth = column.varies or column.is_text or column.is_yes_or_no
            yield replace(column, label=label) if label and column is main and is_worth else column

    def _within(self, slot: Slot, elements: Sequence[Element]) -> Iterator[Column]:
        headed = any(child in self.headings for element in elements for child in element[:1])
        caption = ""
        for inner in slots_in(slot, whole_pages=self.whole_pages, headed=headed):
            found = list(self.columns(inner))
            if caption and len(found) == 1 and found[0].varies and not found[0].label:
                found = [replace(found[0], label=caption)]
            yield from found
            is_caption = len(found) == 1 and found[0].is_text and not (found[0].varies or found[0].label)
            text = found[0].texts[0] if is_caption and len(slot) > 1 else ""
            caption = text if len(text) < 25 and (text.endswith(":") or len(elements[0]) == 2) else ""

    def _attributes(self, slot: Slot, first: Element) -> list[Column]:
        def having(name: str, unwanted: re.Pattern[str]) -> list[Column]:
            column = Column(name, [[one for one in row if not unwanted.match(one.get(name, ""))] for row in slot])
            return [column] if column.filled else []

        if first.tag == "img":
            return having("src", re.compile("$|data:|blob:"))
        if first.tag == "a" and not self.whole_pages:
            return having("href", _NO_PAGE)
        if first.tag == "input" and first.get("type") == "checkbox":
            return [Column("checked", slot)]
        return having("aria-label", re.compile("$")) if first.get("role") == "img" and not text_of(first) else []


def _ticks(slot: Slot) -> list[Column]:
    """An icon whose caption or class says yes or no."""
    for name in (*_ICON_WORDS, "class"):
        icons = ([one for cell in row for one in cell.iter() if one.get(name)] for row in slot)
        column = Column(name, [row[-1:] for row in icons])
        if column.filled and column.is_yes_or_no:
            return [column]
    return []


def _of_cell(shown: Column, inner: list[Column]) -> list[Column]:
    """A cell is one value, unless it is a list or every row has it in the same parts."""
    texts = [column for column in inner if column.is_text]
    is_covered = not any(_own_texts(cell) for cells in shown.cells for cell in cells)
    is_list = len(texts) == 1 and texts[0].many and texts[0].filled == shown.filled
    is_in_parts = sum(column.varies and column.filled == shown.filled and not column.many for column in texts) > 1
    if is_covered and (is_list or is_in_parts or any(column.label for column in texts)):
        return inner
    controls = [
        one for one in shown.first.iter("a", "button") if one.tag == "button" or _NO_PAGE.match(one.get("href", ""))
    ]
    is_action = not shown.varies and "".join(map(text_of, controls)).replace(" ", "") == shown.texts[0].replace(" ", "")
    return [*([] if is_action else [shown]), *(column for column in inner if not column.is_text)]


def _of_text(shown: Column, inner: list[Column]) -> list[Column]:
    """Text with only emphasis or links in it is one value. Beside parts that have a name, it is a value of its own."""
    elements = [element for cells in shown.cells for element in cells]
    owns = list(map(_own_texts, elements))
    if shown.first.tag in HEADINGS:
        return [shown, *(column for column in inner if not column.is_text)]
    if not any(re.search(r"\w", text) for own in owns for text in own):
        return inner
    children = [child for element in elements for child in element if text_of(child)]
    has_blocks = any(child.tag in _BLOCKS for child in children)
    if has_blocks or (children and all(len(own) == 1 for own in owns) and all(map(_stands_apart, children))):
        cells = [[element for element in cells if _own_texts(element)] for cells in shown.cells]
        return [*inner, Column(OWN_TEXT, cells)]
    apart = [column for column in inner if not column.is_text or column.many or _stands_apart(column.first)]
    return [shown, *apart]


def _stands_apart(child: Element) -> bool:
    return is_struck(child) or child.tag == "time" or is_named_by_site(child)


def is_struck(element: Element) -> bool:
    return element.tag in ("s", "del") or "line-through" in element.get("class", "")


def _own_texts(element: Element) -> list[str]:
    return list(filter(None, (collapse(text or "") for text in (element.text, *(child.tail for child in element)))))


def _is_control(shown: Column) -> bool:
    """A button's few captions, or the initials in place of a portrait."""
    first, texts = shown.first, set(shown.texts)
    if first.tag != "button" and not _CONTROL.search(signature(first)):
        return False
    is_few = len(texts) <= min(3, len(shown.texts) / 2) and all(
        _NO_PAGE.match(link.get("href", "")) for link in first.iter("a")
    )
    return is_few or all(len(text) < 3 and text.isalpha() for text in texts)


def _is_icon(shown: Column) -> bool:
    """An icon font's private letter, or the name that it draws as a picture."""
    is_ligature = "material-" in shown.first.get("class", "") and not shown.varies
    return is_ligature or all(re.fullmatch("[\ue000-\uf8ff ]+", text) for text in shown.texts)


def _is_prose(elements: Sequence[Element]) -> bool:
    """Paragraphs that belong together, with no title of the row among them."""
    if any(child.tag in HEADINGS for element in elements for child in element[:1]):
        return False
    paragraphs = [
        [text_of(child) for child in element if child.tag == "p" and not child.get("class")] for element in elements
    ]
    return any(sum(len(text) > _PARAGRAPH for text in texts) > 1 for texts in paragraphs)
