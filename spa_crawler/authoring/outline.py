"""A screenshot with each field's matches outlined."""

import json
from importlib.resources import files
from itertools import cycle

from spa_crawler.authoring.diagnosis import Reading
from spa_crawler.authoring.variants import visit_with
from spa_crawler.engine import Probe
from spa_crawler.errors import UsageError
from spa_crawler.extract.trees import Element
from spa_crawler.rules import parse

_COLOURS = ("#d62728", "#1f77b4", "#2ca02c", "#9467bd", "#e07000", "#008b8b", "#c2185b")
_MOST_MARKS = 200  # For a field; the window shows no more.


async def outlined(probe: Probe, reading: Reading, url: str) -> bytes:
    """The page is loaded once more, with the drawing as its last step."""
    rule = reading.rule
    if not reading.content.page.rendered:
        raise UsageError(f'--screenshot needs a browser, but rule "{rule.name}" has `fetch: http`.')
    groups = [("", "#555", [row.item for row in reading.rows])] if rule.each else []
    for (name, field), colour in zip(rule.fields.items(), cycle(_COLOURS), strict=False):
        groups.append((name, colour, reading.matched(name, field.model_copy(update={"attr": None, "type": None}))))
    marks = [
        {"label": label, "colour": colour, "dashed": not label, "steps": _steps(element)}
        for label, colour, matched in groups
        for item in matched[:_MOST_MARKS]
        if isinstance(element := item, Element)
    ]
    script = f"{(files(__package__) / 'outline.js').read_text('utf-8')}({json.dumps(marks)})".replace("${", "$${")
    [drawing] = parse(
        {"start": "http://localhost/", "rules": [{"name": "drawing", "steps": [{"script": script}]}]}
    ).rules
    changes: dict[str, object] = {
        "steps": (*rule.steps, *drawing.steps),
        "each": None,
        "open": False,
        "fields": {},
        "follow": (),
    }
    page, _ = await visit_with(probe, url, rule.model_copy(update=changes), inspect=True)
    assert page.screenshot is not None
    return page.screenshot


def _steps(element: Element) -> list[tuple[str, int]]:
    lineage = [element, *element.iterancestors()][-2::-1]
    return [(str(one.tag), sum(1 for _ in one.itersiblings(str(one.tag), preceding=True))) for one in lineage]
