"""The rendered page as XML: shadow roots and slots flattened, live form state as attributes."""

import json
from importlib.resources import files

from playwright.async_api import Frame

from spa_crawler import limits
from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.capture import may_read_code
from spa_crawler.rules import RuleSet

_SOURCE = (files(__package__) / "snapshot.js").read_text("utf-8")
_SNAPSHOT = 'window[Symbol.for("spa-crawler.dom")].snapshot'

EXPRESSION = f"{_SNAPSHOT}()"
WHOLE_EXPRESSION = f"{_SNAPSHOT}({{whole: true}})"


def script_for(rules: RuleSet) -> str:
    """The init script. Its snapshots leave out the text of scripts and styles that these rules cannot read."""
    settings = {"maxNodes": limits.MAX_DOM_NODES, "maxDepth": limits.MAX_DOM_DEPTH, "keepCode": may_read_code(rules)}
    return f"{_SOURCE}({json.dumps(settings)});"


async def snapshot(frame: Frame, whole: bool = False) -> bytes:
    """`whole` keeps the text of all scripts and styles, whatever the rules read."""
    return as_body(await frame.evaluate(WHOLE_EXPRESSION if whole else EXPRESSION))


def as_body(result: str) -> bytes:
    """The bytes of what `EXPRESSION` gave."""
    if not result.startswith("<"):
        raise FetchError("page too large", result, Fault.LASTING)
    return result.encode()
