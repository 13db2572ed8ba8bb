"""Reading JSON as sites write it, and keeping values fit to be written as JSON."""

import dataclasses
import datetime
import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING, Any
from uuid import UUID

from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.limits import MAX_JSON_DEPTH

if TYPE_CHECKING:
    from jmespath.parser import ParsedResult

INTEGERS = range(-(2**63), 2**63)
# Guards against script inclusion, and wrappers for old browsers.
_OPENING = re.compile(
    r"[\s\ufeff]*(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);|<!--|(?://|/\*)? *<!\[CDATA\[ *(?:\*/)?)?\s*"
)
_CLOSING = re.compile(r"[\s;]*(?:-->|(?://|/\*)? *\]\]> *(?:\*/)?)?\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECODER = json.JSONDecoder(strict=False)  # Sites put raw line ends inside JSON-LD strings.


def parse_json(text: str) -> Any:
    opening = _OPENING.match(text)
    try:
        value, end = _DECODER.raw_decode(text, opening.end() if opening else 0)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Unreadable("not JSON", f"{quoted(text.strip())} is not JSON: {error}") from None
    if not _CLOSING.fullmatch(text, end):
        raise Unreadable("not JSON", f"{quoted(text.strip())} is not JSON: more follows at character {end}")
    return value


def search(path: str, data: Any) -> Any:
    if (keys := _only_keys(path)) is not None:
        for key in keys:
            data = data.get(key) if isinstance(data, (dict, Mapping)) else None
        return data
    try:
        return _compiled(path).search(data)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Unreadable("JSON path failed", f'"{path}" failed: {str(error)[:200]}') from None


@lru_cache(maxsize=1024)
def _only_keys(path: str) -> list[str] | None:
    """Most paths are like `price.amount`, which need no interpreter."""
    return path.split(".") if path.isascii() and all(key.isidentifier() for key in path.split(".")) else None


@lru_cache(maxsize=1024)
def _compiled(path: str) -> "ParsedResult":
    import jmespath

    return jmespath.compile(path)


def plain(value: Any, depth: int = 0) -> Any:
    """The value as every output can hold it: no NaN, no half characters, and huge integers as text."""
    if depth > MAX_JSON_DEPTH:
        raise _too_deep()
    if type(value) is str and value.isascii():
        return value
    match value:
        case None | bool():
            return value
        case Enum():
            return plain(value.value, depth)
        case str():
            return _SURROGATE.sub("\ufffd", str(value))
        case int():
            return int(value) if int(value) in INTEGERS else str(value)
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case list() | tuple():
            return [plain(item, depth + 1) for item in value]
        case Mapping():
            return {plain(str(key)): plain(item, depth + 1) for key, item in value.items()}
        case set() | frozenset():
            return [plain(item, depth + 1) for item in sorted(value, key=repr)]
        case datetime.date() | datetime.time():
            return value.isoformat()
        case PurePath() | UUID():
            return str(value)
    if dataclasses.is_dataclass(value):
        return plain({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, depth)
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(mode="json"), depth)
    raise Unreadable("not JSON", f"a value of type {type(value).__name__} cannot be written as JSON")


def _too_deep() -> Unreadable:
    return Unreadable("JSON too deep", f"the JSON is nested more than {MAX_JSON_DEPTH} deep")
