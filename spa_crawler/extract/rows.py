"""Turning the sightings of rows into one set of readings for each record."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.fields import Reading
from spa_crawler.placeholders import may_be_placeholder

Readings = dict[str, Reading]


class Sighting(NamedTuple):
    slot: int
    readings: Readings


def key_of(names: Sequence[str], readings: Mapping[str, Reading]) -> Hashable | None:
    """None unless the row shows all of its key. A part that may be absent counts while another is there."""
    parts = [readings.get(name) for name in names]
    shown = [part for part in parts if part and not part.gaps]
    if len(shown) < len(parts) or not any(part.found for part in shown):
        return None
    return tuple(json.dumps(part.value) if isinstance(part.value, (list, dict)) else part.value for part in shown)


def merge(sightings: Iterable[Sighting], key: Sequence[str], over_time: bool) -> tuple[list[Readings], list[str]]:
    """The records in order of first appearance, and a note for each field on which the rows of one key disagree.

    Of rows that disagree, the first wins; but if they were seen `over_time`, the later one is the fresher.
    """
    records: dict[Hashable, Readings] = {}
    conflicts: dict[str, str] = {}
    for position, row in enumerate(_rows(sightings, key)):
        identity = key_of(key, row) if key else None
        record = records.setdefault(position if identity is None else identity, row)
        if record is row:
            continue
        for name, new in row.items():
            old = record[name]
            if old.found and new.found and old.value != new.value and not may_be_placeholder(old.value):
                which = ", ".join(quoted(row[part].value) for part in key)
                conflicts.setdefault(
                    name, f'key {which} has two values for "{name}": {quoted(old.value)} and {quoted(new.value)}'
                )
            if _outranks(new, old, ties=over_time):
                record[name] = new
    return list(records.values()), list(conflicts.values())


def _rows(sightings: Iterable[Sighting], key: Sequence[str]) -> list[Readings]:
    """Join the sightings of each slot, for as long as they do not show another key."""
    rows: list[Readings] = []
    current: dict[int, Readings] = {}
    for slot, seen in sightings:
        row = current.get(slot)
        changed = [name for name in key if row and name in row and _differ(row[name], seen[name])]
        if row is None or not all(may_be_placeholder(row[name].value) for name in changed):
            rows.append(seen)
            current[slot] = seen
        elif changed:
            row.update(seen)
        else:
            for name, new in seen.items():
                _refuse_window(name, row[name].value, new.value)
            row.update({name: new for name, new in seen.items() if _outranks(new, row[name], ties=True)})
    return rows


def _refuse_window(name: str, old: object, new: object) -> None:
    """A list that lost its head and gained a tail is a window on a longer one, as in a grid with virtual columns."""
    if not (isinstance(old, list) and isinstance(new, list)) or old == new[: len(old)]:
        return
    if any(old[at:] == new[: len(old) - at] for at in range(max(1, len(old) - len(new) + 1), len(old))):
        raise Unreadable(
            "partial list",
            f'field "{name}" reads cells that are drawn only while in sight. Give each column a field of its own',
        )


def _differ(old: Reading, new: Reading) -> bool:
    return old.found and new.found and bool(old.value != new.value)


def _outranks(new: Reading, old: Reading, ties: bool) -> bool:
    return _rank(new) >= _rank(old) if ties else _rank(new) > _rank(old)


def _rank(reading: Reading) -> tuple[bool, bool]:
    """A value beats none, and a whole one beats a part. With none, an unreadable text says more than an absent one."""
    if reading.found:
        return True, not reading.gaps
    return False, any(gap.cause != "missing" for gap in reading.gaps + reading.doubts)
