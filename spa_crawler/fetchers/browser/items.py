"""Noticing that a record's fields have come to read two items of a page."""

from typing import Any

from playwright.async_api import Error

from spa_crawler.fetchers.browser.locate import call
from spa_crawler.fetchers.browser.readiness import Condition
from spa_crawler.fetchers.browser.screen import ScriptFailed
from spa_crawler.fetchers.browser.tab import Tab
from spa_crawler.rules import Rule


async def watch_items(tab: Tab, rule: Rule | None) -> Condition:
    """Gives a test of whether a value that has come since belongs to another item than those before it."""
    fields = rule.fields.values() if rule and not rule.each else ()
    selectors = [one.selectors[0] for one in fields if one.selectors and not (one.json or one.response)]
    counts = await _ask(tab, "matchCounts", selectors) if len(selectors) > 1 else None

    async def is_mixed() -> bool:
        return bool(counts and 1 in counts and await _ask(tab, "mixesItems", selectors, counts))

    return is_mixed


async def _ask(tab: Tab, tool: str, *arguments: object) -> Any:
    try:
        return await call(tab, tool, *arguments)
    except (ScriptFailed, Error):  # An XPath function that browsers lack, or a page that has just left.
        return None
