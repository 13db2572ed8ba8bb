"""Undoing what a site remembers of a rule's steps, so that the next load does not begin where they ended."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from spa_crawler.fetchers.browser.locate import call
from spa_crawler.rules import Rule

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab

# A credential may have been renewed meanwhile, and its old value would end the session.
_KEPT = re.compile(r"auth|token|jwt|oidc|msal|sess|[cx]srf|sid$", re.IGNORECASE)

Cookies = dict[tuple[str, str, str], Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Bookmark:
    storage: Any
    cookies: Cookies | None

    @classmethod
    async def take(cls, tab: "Tab", rule: Rule) -> Self:
        """Cookies are put back only after a pager: they serve too much else to be touched on every page."""
        pages = any(step.repeat is not None for step in rule.steps)
        return cls(await call(tab, "stored"), await _cookies(tab) if pages else None)

    async def restore(self, tab: "Tab") -> None:
        """For a parked page, whose timers can store nothing more."""
        if not tab.frame.is_detached():
            await call(tab, "storeAgain", self.storage, _KEPT.pattern)
        if self.cookies is None:
            return
        context, now = tab.page.context, await _cookies(tab)
        for name, domain, path in now.keys() - self.cookies.keys():
            await context.clear_cookies(name=name, domain=domain, path=path)
        changed: Any = [was for key, was in self.cookies.items() if key not in now or now[key]["value"] != was["value"]]
        if changed:
            await context.add_cookies(changed)


async def _cookies(tab: "Tab") -> Cookies:
    """Those that the page's scripts can have written."""
    found = await tab.page.context.cookies(tab.frame.url if tab.frame.url.startswith("http") else None)
    return {
        (one["name"], one["domain"], one["path"]): one
        for one in found
        if not one["httpOnly"] and not _KEPT.search(one["name"])
    }
