"""Whether a list has more rows than it shows at first, found out by short trials."""

from typing import Any

from spa_crawler.authoring.variants import visit_with
from spa_crawler.authoring.writing import Draft
from spa_crawler.engine import Probe
from spa_crawler.errors import FetchError, Refused
from spa_crawler.rules import parse

_Step = dict[str, Any]


async def add_steps(probe: Probe, url: str, listing: Draft, button: _Step | None, shown: int) -> None:
    if probe.rules.fetch == "http":
        return
    if found := await _step_for_more(probe, url, listing, button, shown):
        listing.keys["steps"], listing.remarks["steps"] = [found[0]], found[1]
        # Only the first rows were studied, and later ones may lack a value.
        for keys in list(listing.fields.values())[1:]:
            if not keys.get("many"):
                keys["optional"] = True


async def _step_for_more(
    probe: Probe, url: str, listing: Draft, button: _Step | None, shown: int
) -> tuple[_Step, str] | None:
    async def gives_more(*steps: _Step) -> bool:
        rules = parse({"start": "http://localhost/", "rules": [listing.data() | {"steps": list(steps)}]}).rules
        try:
            _, found = await visit_with(probe, url, *rules)
        except FetchError as error:
            return error.reason == "the list is virtualised"
        except Refused:
            return False
        return len(found.records) + len(found.incomplete) > shown

    if button and await gives_more(button | {"click": button["click"] | {"repeat": 1}}):
        return button, "Clicks until the button is gone or changes nothing"
    # With no step, a virtual list is refused at once; scrolling through it could take minutes.
    if await gives_more():
        return {"scroll": "end"}, "Only what is in sight is drawn, so add any columns further right by hand"
    if await gives_more({"scroll": {"times": 2}}):
        return {"scroll": "end"}, "More rows come as the list is scrolled"
    return None
