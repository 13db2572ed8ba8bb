"""Proposing a rule's fields, from columns of values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spa_crawler.authoring.columns import Column
from spa_crawler.authoring.hooks import is_named_by_site, keyed, selector_for
from spa_crawler.authoring.naming import name_of, type_of
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_MOST_FIELDS = 30
_BRITTLE = 3  # Steps from parent to child in a selector. Such fields are left out if there are plenty of others.
_PLENTY = 8
_ENOUGH_TO_REQUIRE = 8  # Rows that all have a value, before it is demanded of every row.


@dataclass(frozen=True)
class Proposed:
    name: str
    keys: dict[str, Any]
    column: Column

    @property
    def example(self) -> str:
        return self.column.read(self.column.first)[:50]


def propose_fields(
    columns: Sequence[Column], scopes: Sequence[Element], document: Document, names: Mapping[int, str] | None = None
) -> list[Proposed]:
    """`names` are the user's own, by the column's place."""
    fields: dict[str, Proposed] = {}
    for place, column in enumerate(columns):
        selector = selector_for(list(zip(scopes, _named_cells(column, scopes), strict=True)), many=column.many)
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
    sturdy = [field for field in fields.values() if field.keys.get("css", "").count(" > ") < _BRITTLE]
    return sturdy if len(sturdy) >= _PLENTY and not names else list(fields.values())


def _named_cells(column: Column, scopes: Sequence[Element]) -> list[list[Element]]:
    """The cells, or else the nearest wrappers that hold the same text under a name that the site chose."""
    cells, outermost = column.cells, set(scopes)
    while not column.attribute and column.first.tag in ("span", "div"):
        flat = [cell for row in cells for cell in row]
        if all(map(is_named_by_site, flat)):
            return cells
        parents = [cell.getparent() for cell in flat]
        if any(
            parent is None or parent in outermost or text_of(parent) != text_of(cell)
            for cell, parent in zip(flat, parents, strict=True)
        ):
            break
        cells = [[next(cell.iterancestors()) for cell in row] for row in cells]
    return column.cells
