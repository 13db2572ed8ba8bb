"""Calling the in-page tools, which are sent to a document only once a rule needs them there."""

import itertools
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from playwright.async_api import ElementHandle

from spa_crawler.rules import Selector

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab

_NAMES = ("locate", "pointer", "wheel", "scrolling", "rows", "items", "storage")
_PARTS = [(files(__package__) / f"{name}.js").read_text("utf-8") for name in _NAMES]
_VIRTUAL_HINT = (files(__package__) / "virtual_hint.js").read_text("utf-8")
_TOOLS = 'window[Symbol.for("spa-crawler.tools")]'
_INSTALL = f"""({_TOOLS} ??= [{",".join(_PARTS)}].reduce(
    (tools, part) => Object.assign(tools, part(tools)), {{dom: window[Symbol.for("spa-crawler.dom")]}}))"""

new_id = itertools.count(1).__next__  # Names the state that a tool keeps in the page between calls.


async def call(tab: "Tab", name: str, *arguments: object) -> Any:
    """Run a tool in `tab.frame`. Selectors may be among the arguments."""
    invocation = _invocation(name, arguments)
    # As text, since a structured result crosses the driver value by value.
    reply = await tab.evaluate(f"{_TOOLS} && JSON.stringify({_TOOLS}{invocation} ?? null)")
    return json.loads(reply or await tab.evaluate(f"JSON.stringify({_INSTALL}{invocation} ?? null)"))


async def handle(tab: "Tab", name: str, *arguments: object) -> ElementHandle | None:
    """The element that a tool gives, for Playwright to act on."""
    return (await tab.frame.evaluate_handle(_INSTALL + _invocation(name, arguments))).as_element()


async def exists(tab: "Tab", selector: Selector) -> bool:
    return bool(await call(tab, "exists", selector))


async def may_be_virtual(tab: "Tab", selectors: Sequence[Selector]) -> list[Selector]:
    """A first sifting, in one small call."""
    hints = await tab.evaluate(f"{json.dumps(selectors, default=_plain)}.map({_VIRTUAL_HINT})") if selectors else ()
    return list(itertools.compress(selectors, hints))


def _invocation(name: str, arguments: tuple[object, ...]) -> str:
    return f".{name}(...{json.dumps(arguments, default=_plain)})"


def _plain(selector: Selector) -> dict[str, str | None]:
    return {"text": selector.text, "css": selector.css, "xpath": selector.xpath, "rowXpath": selector.row_xpath}
