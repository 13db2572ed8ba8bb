"""The differences between what a fixture expects and what the rules give."""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, unified_diff
from itertools import zip_longest
from typing import Any, NamedTuple

from spa_crawler.model import Record
from spa_crawler.report.wording import count
from spa_crawler.testing.fixture import Expected
from spa_crawler.testing.reading import Reading

# What a difference is about, where that is no field.
PAGE = "_page"
LINKS = "_links"

_MOST_SHOWN = 5
_LONGEST_SHOWN = 200
_ABSENT: Any = object()


class Difference(NamedTuple):
    about: str
    text: str


def field_names(*records: Record) -> list[str]:
    return [name for name in dict.fromkeys(name for record in records for name in record) if name != "_url"]


def problems_of(reading: Reading) -> list[Difference]:
    return [
        Difference(problem.field.partition(".")[0] if problem.field else PAGE, problem.detail or problem.reason)
        for problem in reading.problems
    ]


def differences(expected: Expected, reading: Reading) -> list[Difference]:
    actual, found = reading.found, problems_of(reading)
    if actual.rule is None and reading.problems:
        return found
    for name in ("rule", "verdict"):
        if getattr(expected, name) != getattr(actual, name):
            found.append(Difference(PAGE, f"{name}: {contrast(getattr(expected, name), getattr(actual, name))}"))
    found += _of_records(expected.records, actual.records)
    for verb, some, others in (("no longer", expected, actual), ("newly", actual, expected)):
        known = set(map(_canonical, others.links))
        lines = [f"link {verb} followed: {shown(link)}" for link in some.links if _canonical(link) not in known]
        found += _first_few(LINKS, lines, "link")
    return found


def diff(before: bytes, after: bytes, name: str) -> str:
    old, new = (data.decode(errors="replace").splitlines() for data in (before, after))
    return "\n".join(unified_diff(old, new, name, name, n=2, lineterm=""))


def contrast(expected: Any, actual: Any) -> str:
    """Long values are shown from just before where they part."""
    old, new = _json(expected), _json(actual)
    parting = next((at for at, (one, other) in enumerate(zip_longest(old, new)) if one != other), 0)
    start = max(parting - 40, 0) if max(len(old), len(new)) > _LONGEST_SHOWN else 0
    return f"expected {_cut(old, start)}, actual {_cut(new, start)}"


def shown(value: Any) -> str:
    return _cut(_json(value), 0)


def _of_records(expected: list[Record], actual: list[Record]) -> Iterator[Difference]:
    pairs = list(_paired(expected, actual))
    if len(expected) != len(actual):
        yield Difference(PAGE, f"records: expected {len(expected):,}, actual {len(actual):,}")
    yield from _first_few(PAGE, [f"record lost: {shown(old)}" for _, old, new in pairs if new is None], "record")
    yield from _first_few(PAGE, [f"record gained: {shown(new)}" for _, old, new in pairs if old is None], "record")
    if expected and not actual:  # No field can be said to work.
        for name in field_names(*expected):
            yield Difference(name, f'field "{name}": {contrast(expected[0].get(name), _ABSENT)}')
    both = [(place, old, new) for place, old, new in pairs if old is not None and new is not None]
    for name in (*field_names(*expected, *actual), "_url"):
        lines = []
        for place, old, new in both:
            before, now = old.get(name, _ABSENT), new.get(name, _ABSENT)
            if _canonical(before) != _canonical(now):
                where = f" of record {place + 1}" if len(expected) > 1 else ""
                lines.append(f'field "{name}"{where}: {contrast(before, now)}')
        yield from _first_few(PAGE if name == "_url" else name, lines, "record")


def _paired(expected: list[Record], actual: list[Record]) -> Iterator[tuple[int, Record | None, Record | None]]:
    """The records that differ. One lost row must not make all the later ones look wrong."""
    if len(expected) == len(actual):
        blocks = [(0, len(expected), 0, len(actual))]
    else:
        matcher = SequenceMatcher(None, list(map(_canonical, expected)), list(map(_canonical, actual)))
        blocks = [(a, b, c, d) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    for start, end, first, last in blocks:
        for place, (old, new) in enumerate(zip_longest(expected[start:end], actual[first:last]), start):
            if old != new or _canonical(old) != _canonical(new):
                yield place, old, new


def _first_few(about: str, lines: Sequence[str], noun: str) -> list[Difference]:
    more = [f"and so for {count(len(lines) - _MOST_SHOWN, f'more {noun}')}"] if len(lines) > _MOST_SHOWN else []
    return [Difference(about, line) for line in (*lines[:_MOST_SHOWN], *more)]


def _canonical(value: Any) -> str:
    """true is not 1, but 5.0 is 5, as formatters of JSON have it."""
    return "" if value is _ABSENT else json.dumps(_whole(value), sort_keys=True)


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _whole(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _json(value: Any) -> str:
    return "nothing" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def _cut(text: str, start: int) -> str:
    end = start + _LONGEST_SHOWN
    return f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}"
