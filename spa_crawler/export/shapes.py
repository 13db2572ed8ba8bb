"""The types of columns: what a field declares, what values need, and the narrowest type that holds both."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spa_crawler.rules import Field


class Plain(Enum):
    UNKNOWN = auto()  # Nothing declared, and only nulls seen.
    TEXT = auto()
    BOOLEAN = auto()
    INTEGER = auto()  # Exact as a float too.
    LONG = auto()  # Up to 64 bits.
    NUMBER = auto()
    HUGE = auto()  # Numbers that neither a 64-bit integer nor a float holds exactly.
    MIXED = auto()  # Any JSON value.


@dataclass(frozen=True)
class ListOf:
    item: "Shape"


@dataclass(frozen=True)
class Nested:
    fields: "dict[str, Shape]"


Shape = Plain | ListOf | Nested

_FIELD_TYPES = {"number": Plain.NUMBER, "integer": Plain.INTEGER, "boolean": Plain.BOOLEAN}
_VALUE_TYPES = {str: Plain.TEXT, bool: Plain.BOOLEAN, float: Plain.NUMBER}
_NUMBERS = (Plain.INTEGER, Plain.LONG, Plain.NUMBER, Plain.HUGE)


def declared(field: "Field") -> Shape:
    shape: Shape
    if field.fields:
        shape = Nested({name: declared(inner) for name, inner in field.fields.items()})
    elif field.type is None and (field.json is not None or field.response is not None or field.source == "parent"):
        shape = Plain.UNKNOWN
    else:
        shape = _FIELD_TYPES.get(field.type or "text", Plain.TEXT)
    return ListOf(shape) if field.many else shape


def needed(values: list[Any], expected: Shape = Plain.UNKNOWN) -> Shape:
    """The shape of these values. An object is Nested only where expected, as its keys may be data."""
    kinds = set(map(type, values))
    shape: Shape = Plain.UNKNOWN
    for kind in kinds - {type(None)}:
        if kind in _VALUE_TYPES:
            found: Shape = _VALUE_TYPES[kind]
        else:
            alike = values if len(kinds) == 1 else [value for value in values if type(value) is kind]
            found = _needed_by_kind(alike, expected)
        shape = merged(shape, found)
    return shape


def _needed_by_kind(values: list[Any], expected: Shape) -> Shape:
    if isinstance(values[0], int):
        least, most = min(values), max(values)
        if max(-least, most) <= 2**53:
            return Plain.INTEGER
        return Plain.LONG if least >= -(2**63) and most < 2**63 else Plain.HUGE
    if isinstance(values[0], list):
        item = expected.item if isinstance(expected, ListOf) else Plain.UNKNOWN
        return ListOf(needed(list(chain.from_iterable(values)), item))
    if isinstance(expected, Nested) and set().union(*values) <= expected.fields.keys():
        fields = expected.fields.items()
        return Nested({name: needed([value.get(name) for value in values], shape) for name, shape in fields})
    return Plain.MIXED


def merged(one: Shape, other: Shape) -> Shape:
    if one == other or other is Plain.UNKNOWN:
        return one
    if one is Plain.UNKNOWN:
        return other
    if one in _NUMBERS and other in _NUMBERS:
        return other if one is Plain.INTEGER else one if other is Plain.INTEGER else Plain.HUGE
    if isinstance(one, ListOf) and isinstance(other, ListOf):
        return ListOf(merged(one.item, other.item))
    if isinstance(one, Nested) and isinstance(other, Nested):
        return Nested(merged_fields(one.fields, other.fields))
    return Plain.MIXED


def merged_fields(one: dict[str, Shape], other: dict[str, Shape]) -> dict[str, Shape]:
    return one | {name: merged(one.get(name, Plain.UNKNOWN), shape) for name, shape in other.items()}
