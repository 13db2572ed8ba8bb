"""`init --want`: finding where a page shows an example value."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches

from spa_crawler.authoring.columns import Column
from spa_crawler.authoring.hooks import select, selector_for
from spa_crawler.extract import Document, Unreadable
from spa_crawler.extract.numbers import read_number
from spa_crawler.extract.texts import collapse, text_of
from spa_crawler.extract.trees import Element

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
    shown = [(element, text_of(element)) for element in scope.iter() if _is_shown(element)]
    equal = [element for element, text in shown if _is_example(text, example, document)]
    if not equal:
        for element in scope.iter():
            for name, value in element.items():
                if (name in _VALUE_ATTRIBUTES or name.startswith("data-")) and _is_example(value, example, document):
                    return Column(name, [[element]])
    found = equal or [element for element, text in shown if collapse(example).casefold() in text.casefold()]
    among = set(found)
    innermost = [element for element in found if among.isdisjoint(element)]
    return Column(None, [[min(innermost, key=lambda element: element.tag != "h1")]]) if innermost else None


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
            selector = selector_for([(scope, found.cells[0])], many=False)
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
