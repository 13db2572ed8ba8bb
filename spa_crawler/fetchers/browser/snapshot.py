"""The rendered page as XML: shadow roots and slots flattened, live form state as attributes."""

import json
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files

from playwright.async_api import Frame

from spa_crawler import limits
from spa_crawler.errors import Fault, FetchError
from spa_crawler.rules import Field, RuleSet

_SOURCE = (files(__package__) / "snapshot.js").read_text("utf-8")
_MAY_SELECT_CODE = re.compile(r"script|style|\*(?!=)|text\(\)|node\(\)|:contains|\[type|-child", re.IGNORECASE)
_SNAPSHOT = 'window[Symbol.for("spa-crawler.dom")].snapshot'

EXPRESSION = f"{_SNAPSHOT}()"
WHOLE_EXPRESSION = f"{_SNAPSHOT}({{whole: true}})"


def script_for(rules: RuleSet) -> str:
    """The init script. Its snapshots leave out the text of scripts and styles that these rules cannot read."""
    settings = {"maxNodes": limits.MAX_DOM_NODES, "maxDepth": limits.MAX_DOM_DEPTH, "keepCode": _may_read_code(rules)}
    return f"{_SOURCE}({json.dumps(settings)});"


async def snapshot(frame: Frame, whole: bool = False) -> bytes:
    """`whole` keeps the text of all scripts and styles, whatever the rules read."""
    return as_body(await frame.evaluate(WHOLE_EXPRESSION if whole else EXPRESSION))


def as_body(result: str) -> bytes:
    """The bytes of what `EXPRESSION` gave."""
    if not result.startswith("<"):
        raise FetchError("page too large", result, Fault.LASTING)
    return result.encode()


def all_fields(fields: Iterable[Field | None]) -> Iterator[Field]:
    """The fields, and those nested in them."""
    for field in filter(None, fields):
        yield field
        yield from all_fields((field.fields or {}).values())


def _may_read_code(rules: RuleSet) -> bool:
    if rules.plugins or any(rule.callback for rule in rules.rules):
        return True
    marks = [rules.login.check] if rules.login else []
    for rule in rules.rules:
        fields = list(all_fields([rule.each, rule.expect.field if rule.expect else None, *rule.fields.values()]))
        if any(field.type == "html" or (field.regex and not field.selectors and not field.source) for field in fields):
            return True
        marks += [selector for field in fields for selector in field.selectors]
        named = (rule.when, rule.not_found, rule.blocked, rule.empty, *(one.selector for one in rule.follow or ()))
        marks += [selector for selector in named if selector and not isinstance(selector, bool)]
    return any(mark and _MAY_SELECT_CODE.search(mark.text) for mark in marks)
