"""Whether a shortcut gave what a full load gives, allowing for what differs between two full loads."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from spa_crawler.engine.intake import Intake
from spa_crawler.engine.packing import Packer
from spa_crawler.engine.visitor import Visit
from spa_crawler.model import is_empty

_SCRIPT = re.compile(rb"<script\b([^>]*)>([^<]{0,2000})", re.IGNORECASE)
_LITERALS = re.compile(rb""""[^"]*"?|'[^']*'?|\d+""")
_SOURCE = re.compile(rb"""src=["']?([^"'\s?]*)""")


@dataclass(frozen=True, slots=True)
class View:
    """What a crawl would take from a visit."""

    rule: str | None
    count: int
    columns: dict[str, list[Any]]
    links: frozenset[tuple[bytes, bytes]]

    @classmethod
    def of(cls, visit: Visit, packer: Packer, intake: Intake) -> "View":
        found = visit.extraction
        assert found is not None
        records = [packer.content(record) for record in found.records]
        names = dict.fromkeys(name for record in records for name in record)
        entries = [intake.check(link) for link in found.links]
        links = frozenset((entry.key, _text(entry.link.carried)) for entry in entries if not entry.barred)
        return cls(found.rule, len(records), {name: [record.get(name) for record in records] for name in names}, links)

    @property
    def digest(self) -> int:
        return hash(_text(self.columns)) if self.count else hash(self.links)


def kind_of_page(visit: Visit, view: View) -> Hashable:
    """Pages that differ in this may be built differently, so one of each kind is audited."""
    gaps = frozenset(name for name, values in view.columns.items() if all(map(is_empty, values)))
    # A script that other pages of the rule lack is what a plain request would miss.
    scripts = frozenset(
        source[1] if (source := _SOURCE.search(attributes)) else _LITERALS.sub(b"", code)
        for attributes, code in (() if visit.page.rendered else _SCRIPT.findall(visit.page.body))
        if b"json" not in attributes
    )
    return view.rule, bool(view.count), bool(view.links), gaps, hash(scripts)


def difference(quick: Sequence[View], full: Sequence[View], *, runs_scripts: bool) -> str | None:
    """How the first of `quick` differs from the full loads. Further views show what changes by itself."""
    ours, theirs = quick[0], full[0]
    if ours.rule != theirs.rule:
        return f'rule "{ours.rule}" applied where a full load has "{theirs.rule}"'
    if all(view.count == theirs.count != ours.count for view in full) or bool(ours.count) != bool(theirs.count):
        return f"it gave {ours.count} records where a full load gives {theirs.count}"
    for name in dict.fromkeys([*theirs.columns, *ours.columns]):
        value, seen = ours.columns.get(name, []), [view.columns.get(name, []) for view in full]
        if value in seen:
            continue
        # A plain reply may hold a placeholder for a value that changes, so it must be seen to change there too.
        is_live = runs_scripts or any(view.columns.get(name, []) != value for view in quick)
        if not (is_live and _varies_likewise(value, seen)):
            got, wanted = next(((a, b) for a, b in zip(value, seen[0], strict=False) if a != b), (value, seen[0]))
            return f'field "{name}" was {_brief(got)} where a full load gives {_brief(wanted)}'
    steady = frozenset.intersection(*(view.links for view in full))
    if missing := steady - ours.links:
        return f"it lacked {len(missing)} of the {len(theirs.links)} links of a full load"
    if steady == frozenset.union(*(view.links for view in full)):
        return f"it had {len(ours.links - steady)} links that a full load lacks" if ours.links != steady else None
    return "it lacked the links that change from load to load" if ours.links == steady else None


def _varies_likewise(value: list[Any], seen: list[list[Any]]) -> bool:
    """A row that is the same in every full load must be the same in the shortcut; none may be blank."""
    if any(len(values) != len(seen[0]) for values in seen):
        return not all(map(is_empty, value))
    return len(value) == len(seen[0]) and all(
        ours in theirs or (not is_empty(ours) and any(other != theirs[0] for other in theirs))
        for ours, *theirs in zip(value, *seen, strict=True)
    )


def _text(value: object) -> bytes:
    return orjson.dumps(value, default=str)


def _brief(value: object) -> str:
    text = _text(value).decode()
    return text if len(text) <= 80 else f"{text[:77]}..."
