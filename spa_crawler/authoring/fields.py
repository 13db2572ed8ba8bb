"""Proposing a rule's fields, from all that its rows share or from example values."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from spa_crawler.authoring.columns import Column
from spa_crawler.authoring.hooks import keyed, selector_for
from spa_crawler.authoring.naming import name_of, type_of
from spa_crawler.extract import Document, Unreadable
from spa_crawler.extract.numbers import read_number
from spa_crawler.extract.texts import collapse, text_of
from spa_crawler.extract.trees import Element

_MOST_FIELDS = 14
_ENOUGH_TO_REQUIRE = 8  # Rows that all have a value, before it is demanded of every row.
_VALUE_ATTRIBUTES = ("href", "src", "content", "value", "datetime", "title", "alt", "aria-label")


@dataclass(frozen=True)
class Proposed:
    name: str
    keys: dict[str, Any]
    column: Column

    @property
    def example(self) -> str:
        return self.column.read(self.column.first)


def propose_fields(
    columns: Sequence[Column], scopes: Sequence[Element], document: Document, names: Mapping[int, str] | None = None
) -> list[Proposed]:
    """`names` are the user's own, by the column's place."""
    fields: dict[str, Proposed] = {}
    for place, column in enumerate(columns):
        selector = selector_for(list(zip(scopes, column.cells, strict=True)), many=column.many)
        if selector is None or len(fields) >= _MOST_FIELDS:
            continue
        scope = next(scope for scope, cells in zip(scopes, column.cells, strict=True) if cells)
        name = (names or {}).get(place) or name_of(column, scope, {*fields, *(names or {}).values()})
        keys: dict[str, Any] = {} if selector == "." and column.attribute else keyed(selector)
        keys |= type_of(column, name, document)
        is_sure = len(scopes) >= _ENOUGH_TO_REQUIRE or place in (names or {}) or not fields
        if column.many:
            keys["many"] = True
        elif column.filled < 1 or not is_sure:
            keys["optional"] = True
        fields[name] = Proposed(name, keys, column)
    return list(fields.values())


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
