"""Whether a list has more rows or columns than it shows at first, found out by short trials."""

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from spa_crawler.authoring.columns import columns_of
from spa_crawler.authoring.fields import propose_fields
from spa_crawler.authoring.hooks import select
from spa_crawler.authoring.variants import visit_with
from spa_crawler.authoring.writing import Draft
from spa_crawler.engine import Probe
from spa_crawler.errors import FetchError, Refused
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.rules import parse

_Step = dict[str, Any]


async def add_steps(
    probe: Probe, url: str, listing: Draft, rows: Sequence[Element], button: _Step | None, *, all_columns: bool
) -> None:
    if probe.rules.fetch == "http":
        return
    each, shown = listing.keys["each"], _beginnings(rows)

    async def grown_by(*steps: _Step) -> Document | None:
        rules = parse({"start": "http://localhost/", "rules": [{"name": "trial", "steps": list(steps)}]}).rules
        try:
            page, _ = await visit_with(probe, url, *rules)
        except (FetchError, Refused):
            return None
        document = Document(page)
        return document if _beginnings(select(each, document.root)) != shown else None

    if button and await grown_by(button | {"click": button["click"] | {"repeat": 1}}):
        listing.keys["steps"], listing.remarks["steps"] = [button], "Clicks until the button is gone or changes nothing"
    elif document := await grown_by(_jump(each, to_end=False), _jump(each, to_end=True)):
        listing.keys["steps"], listing.remarks["steps"] = [{"scroll": "end"}], "More comes as the list is scrolled"
        if all_columns:
            _add_far_columns(listing, document)
    else:
        return
    # Only some rows were studied, and others may lack a value.
    for keys in list(listing.fields.values())[1:]:
        if not keys.get("many"):
            keys["optional"] = True


def _beginnings(rows: Sequence[Element]) -> list[str]:
    """Enough to tell rows apart, without the parts that a long row draws only when it comes into sight."""
    return [text_of(row)[:60] for row in rows]


def _jump(each: str, *, to_end: bool) -> _Step:
    """A `scroll` step would pass every screen on the way, which can take minutes."""
    script = f"{(files(__package__) / 'jump.js').read_text('utf-8')}(...{json.dumps([each, to_end])})"
    return {"script": script.replace("${", "$${")}


def _add_far_columns(listing: Draft, scrolled: Document) -> None:
    """A grid may draw only the columns in sight. Those that it names are the same wherever it is scrolled to."""
    rows = [row for row in select(listing.keys["each"], scrolled.root) if text_of(row)]
    known = [keys.get("css") for keys in listing.fields.values()]
    for field in propose_fields(columns_of(rows), rows, scrolled) if rows else ():
        selector = field.keys.get("css", "")
        if selector.startswith("[") and selector not in known and field.name not in listing.fields:
            listing.fields[field.name] = field.keys
            listing.remarks[f"fields.{field.name}"] = field.example
