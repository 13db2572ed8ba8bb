"""Undoing what a site remembers of how far a list was read, so that the next load does not begin there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from spa_crawler.fetchers.browser.locate import call

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.tab import Tab

_CREDENTIAL_NAME = re.compile(r"(auth|token|jwt|sess|session|sid|[cx]srf)(?-i:(?![a-z]))", re.IGNORECASE)
_CREDENTIAL = re.compile(r'[\w+/=~-]{24,}|token\\*":\\*"[^"]*', re.IGNORECASE)

Cookies = dict[tuple[str, str, str], Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Bookmark:
    origin: str
    storage: dict[str, str]
    cookies: Cookies

    @classmethod
    async def take(cls, tab: "Tab") -> Self:
        origin, entries = await call(tab, "stored")
        found = await tab.page.context.cookies()
        cookies: Cookies = {(one["name"], one["domain"], one["path"]): one for one in found if not one["httpOnly"]}
        return cls(origin, dict(entries), cookies)

    async def restore(self, tab: "Tab") -> None:
        """For a parked page, whose timers can store nothing more."""
        if tab.frame.is_detached():
            tab.frame = tab.page.main_frame
        now, context = await self.take(tab), tab.page.context
        if now.origin == self.origin:
            kept = [name for name, value in now.storage.items() if _is_renewed(name, self.storage.get(name, ""), value)]
            await call(tab, "storeAgain", list(self.storage.items()), kept)
        for key, cookie in now.cookies.items():
            (name, domain, path), was = key, self.cookies.get(key, {})
            if was.get("value") == cookie["value"] or _is_renewed(name, was.get("value", ""), cookie["value"]):
                continue
            earlier: Any = [was]
            await (context.add_cookies(earlier) if was else context.clear_cookies(name=name, domain=domain, path=path))


def _is_renewed(name: str, was: str, now: str) -> bool:
    """Whether this looks like a new credential, whose old value would end the session."""
    is_named_so = _CREDENTIAL_NAME.search(name) and not now.startswith("{")  # A table's key may hold its page's path.
    return was != now and bool(is_named_so or {*_CREDENTIAL.findall(now)} - {*_CREDENTIAL.findall(was)})
