"""Values as they were typed, each knowing its line, and the mistakes found in them."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from spa_crawler.text import redact

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?")
_BOOLEANS = {"true": True, "false": False}
_LONGEST_SHOWN = 120


class Mistake(ValueError):
    """Something wrong in a rule set. `keys` lead from the value being read to the part at fault."""

    def __init__(self, message: str, *keys: str | int) -> None:
        super().__init__(message)
        self.keys = keys


class Text(str):
    """A scalar. It stays text until its key says what it is, so `no`, `007` and `12:30` survive."""

    where = ""
    plain = False  # Typed without quotes.
    comment = ""  # A `#word` after it, which may have been meant as part of it.
    unexpanded = ""  # As typed, if it held a ${NAME}.


class Map(dict[str, Any]):
    where = ""

    def __init__(self) -> None:
        self.places: dict[str, str] = {}


class Items(list[Any]):
    where = ""
    bracketed = False

    def __init__(self) -> None:
        self.places: dict[int, str] = {}


def shown(value: object) -> str:
    """A value as a message may name it."""
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    text = redact(getattr(value, "unexpanded", "") or str(value)).replace("\n", " ")
    return f'"{text[:_LONGEST_SHOWN]}..."' if len(text) > _LONGEST_SHOWN else f'"{text}"'


def cause(value: str, error: Exception) -> str:
    """A parser's complaint quotes pieces of the value, which may be pieces of a secret."""
    return (
        "it does not parse with its variables filled in. Check them" if getattr(value, "unexpanded", "") else str(error)
    )


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_lower = {choice.lower(): choice for choice in choices}
    found = get_close_matches(word[:_LONGEST_SHOWN].lower(), by_lower, n=1, cutoff=0.7)
    return by_lower[found[0]] if found else None


def suggest(word: str, choices: Iterable[str]) -> str:
    names = list(choices)
    if near := closest(word, names):
        return f'Did you mean "{near}"?'
    return f"Choose from: {', '.join(names)}" if names else "There are none to choose from"


def as_json(value: object) -> Any:
    """For keys that take any value: only true, false and numbers that read back as typed stop being text."""
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, Text) and value.plain:
        if _JSON_NUMBER.fullmatch(value) and json.dumps(number := json.loads(value)) == value:
            return number
        return _BOOLEANS.get(value.lower(), str(value))
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise Mistake(f"{shown(value)} has no form in JSON. Give text, a number, true, false, a list or a mapping")
