"""Proposing a rule's fields, from columns of values."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spa_crawler.authoring.columns import OWN_TEXT, Column
from spa_crawler.authoring.hooks import is_named_by_site, keyed, selector_for
from spa_crawler.authoring.naming import name_of
from spa_crawler.authoring.tables import is_cell
from spa_crawler.authoring.values import type_of
from spa_crawler.authoring.writing import Draft
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_MOST_FIELDS = 50
_BRITTLE = 3  # Steps from parent to child in a selector. Such fields are left out if there are plenty of others.
_PLENTY = 8
_ENOUGH_TO_REQUIRE = 8  # Rows that all have a value, before it is demanded of every row.


@dataclass(frozen=True)
class Proposed:
    name: str
    keys: dict[str, Any]
    column: Column

    @property
    def is_required(self) -> bool:
        return self.column.is_text and not {"many", "optional"} & self.keys.keys()

    @property
    def example(self) -> str:
        return self.column.read(self.column.first)[:50]


def propose_fields(
    columns: Sequence[Column],
    scopes: Sequence[Element],
    document: Document,
    names: Mapping[int, str] | None = None,
    taken: Collection[str] = (),
) -> list[Proposed]:
    """`names` are the user's own, by the column's place. `taken` are those of the rule's other fields."""
    names = names or {}
    fields: dict[str, Proposed] = {}
    for place, column in enumerate(columns[:_MOST_FIELDS]):
        named = replace(column, cells=_named_cells(column, scopes))
        selector = selector_for(list(zip(scopes, named.cells, strict=True)), many=column.many, labels=True)
        if selector is None:
            continue
        scope = next(scope for scope, cells in zip(scopes, column.cells, strict=True) if cells)
        text = _text_of_link(column, fields.values())
        name = names.get(place) or name_of(named, scope, {*taken, *fields, *names.values()}, document, text)
        keys: dict[str, Any] = keyed(selector)
        if column.attribute == OWN_TEXT:
            keys = keyed(f"{selector}/text()" if "xpath" in keys else f"{selector}::text")
        elif column.attribute and selector == ".":
            keys = {}
        keys |= type_of(column, name, document)
        is_first = column.is_text and not (taken or any(field.is_required for field in fields.values()))
        is_sure = is_first or place in names or (len(scopes) >= _ENOUGH_TO_REQUIRE and not taken)
        if column.many:
            keys["many"] = True
        elif column.filled < 1 or not is_sure:
            keys["optional"] = True
        fields[name] = Proposed(name, keys, column)
    sturdy = [one for one in fields.values() if one.column.label or one.keys.get("css", "").count(" > ") < _BRITTLE]
    is_page = bool(scopes) and scopes[0].getparent() is None
    return sturdy if is_page and len(sturdy) >= _PLENTY and not names else list(fields.values())


def add_fields(draft: Draft, fields: Sequence[Proposed]) -> None:
    draft.fields |= {field.name: field.keys for field in fields}
    draft.remarks |= {f"fields.{field.name}": field.example for field in fields}


def loosen(draft: Draft) -> None:
    """For when only some rows were studied. One text stays required, so that a blank row is still noticed."""
    required = [keys for keys in draft.fields.values() if not {"many", "optional"} & keys.keys()]
    kept = min(required, key=lambda keys: ("attr" in keys, "type" in keys), default=None)
    for keys in required:
        if keys is not kept:
            keys["optional"] = True


def _text_of_link(column: Column, fields: Iterable[Proposed]) -> str:
    holders = (column.first, column.first.getparent()) if column.attribute == "href" else ()
    return next((field.name for field in fields if field.column.is_text and field.column.first in holders), "")


def _named_cells(column: Column, scopes: Sequence[Element]) -> list[list[Element]]:
    """The cells, or else the nearest wrappers that hold the same text under a name that the site chose."""
    cells, outermost = column.cells, set(scopes)
    while not column.attribute and column.first.tag in ("span", "div") and not is_cell(column.first):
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
