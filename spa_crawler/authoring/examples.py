"""`init --want`: finding where a page shows an example value."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice

from spa_crawler.authoring.columns import Column
from spa_crawler.authoring.hooks import select, selector_for
from spa_crawler.extract import Document, Unreadable
from spa_crawler.extract.numbers import read_number
from spa_crawler.extract.texts import collapse, text_of
from spa_crawler.extract.trees import Element

_MOST_ROWS = 200
_NOT_WORD = re.compile(r"\W+")
_VALUE_ATTRIBUTES = ("href", "src", "content", "value", "datetime", "title", "alt", "aria-label")


def columns_with(
    wanted: Mapping[str, str], columns: Sequence[Column], scopes: Sequence[Element], document: Document
) -> dict[str, Column]:
    """A column for each example that is found: one of those known, or else one made for it."""
    chosen = {}
    for name, example in wanted.items():
        known = (column for column in columns if holds(column, example, document))
        if column := next(known, None) or _column_with(example, scopes, document):
            chosen[name] = column
    return chosen


def holds(column: Column, example: str, document: Document) -> bool:
    return any(_is_example(column.read(cell), example, document) for cells in column.cells for cell in cells)


def locate(example: str, document: Document, scope: Element) -> Column | None:
    """The innermost element that shows the example, or else has it as an attribute, or else as part of its text."""
    near = list(_around(_gist(example), scope))
    shown = [(element, text_of(element)) for element in near if _is_shown(element)]
    equal = [element for element, text in shown if _is_example(text, example, document)]
    if not equal:
        for element in near:
            for name, value in element.items():
                if (name in _VALUE_ATTRIBUTES or name.startswith("data-")) and _is_example(value, example, document):
                    return Column(name, [[element]])
    found = equal or [element for element, text in shown if collapse(example).casefold() in text.casefold()]
    among = set(found)
    innermost = [element for element in found if among.isdisjoint(element)]
    return Column(None, [[min(innermost, key=lambda element: element.tag != "h1")]]) if innermost else None


def rows_showing(wanted: Mapping[str, str], rows: Sequence[Element]) -> list[Element]:
    """The few rows that an example may be from."""
    found: list[Element] = []
    for gist in map(_gist, wanted.values()):
        found += islice((row for row in rows if _may_show(gist, row)), _MOST_ROWS)
    return found


def _gist(example: str) -> str:
    """What is left of the example however the page writes it: as a relative URL, or with other separators."""
    if "/" in example and " " not in example:
        example = example.rstrip("/").rpartition("/")[2]
    elif re.fullmatch(r"\d+\.\d+", example):
        example = example.rstrip("0")
    return _NOT_WORD.sub("", example).casefold()


def _may_show(gist: str, element: Element) -> bool:
    text = "".join([*map(str, element.itertext()), *(value for one in element.iter() for value in one.values())])
    return gist in _NOT_WORD.sub("", text).casefold()


def _around(gist: str, element: Element) -> Iterator[Element]:
    if _may_show(gist, element):
        yield element
        for child in element:
            yield from _around(gist, child)


def _is_shown(element: Element) -> bool:
    return element.tag not in ("html", "head", "title", "script", "style")


def _is_example(text: str, example: str, document: Document) -> bool:
    if text.casefold() == collapse(example).casefold():
        return True
    if "/" in example:
        return " " not in text and bool(text) and document.resolve(text) == document.resolve(example)
    with suppress(Unreadable, ValueError):
        return len(text) < 25 and float(example) == read_number(text, document.language)
    return False


def _column_with(example: str, scopes: Sequence[Element], document: Document) -> Column | None:
    """The place of the example in one scope, and the same place in the others."""
    for scope in scopes:
        if (found := locate(example, document, scope)) is not None:
            selector = selector_for([(scope, found.cells[0])], many=False, labels=True)
            if selector:
                return Column(
                    found.attribute, [[one] if selector == "." else select(selector, one)[:1] for one in scopes]
                )
    return None


def not_found(wanted: Mapping[str, str], document: Document) -> str:
    name, example = next(iter(wanted.items()))
    texts = list({text.strip() for text in document.root.itertext() if len(text) < 200})
    near = "".join(f' Closest: "{text}".' for text in get_close_matches(example, texts, 1))
    return f'--want {name}: "{example}" is not on {document.url}, nor on the first pages that its rows link to.{near}'
