"""The cookies of plain requests: the rule set's, a signed-in state's, and those that sites set."""

import re
import time
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from aiohttp import CookieJar
from yarl import URL

_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
_ATTRIBUTE = re.compile(r"(?:expires|max-age|domain|path)\s*=|secure$", re.IGNORECASE)


class Cookies:
    def __init__(self) -> None:
        self._jar = CookieJar(unsafe=True, quote_cookie=False)  # "Unsafe" only lets an IP address have cookies.

    def header(self, url: str, given: Mapping[str, str], typed: str = "") -> str:
        """The Cookie header. What the site has set replaces a cookie that was given, or typed as a header."""
        if typed:
            pairs = (pair.strip().partition("=") for pair in typed.split(";") if pair.strip())
            given = {**{name: value for name, _, value in pairs}, **given}
        if len(self._jar):
            kept = self._jar.filter_cookies(URL(url, encoded=True))
            given = {**given, **{unquote(name[1:]): unquote(cookie.value) for name, cookie in kept.items()}}
        return "; ".join(f"{name}={value}" for name, value in given.items())

    def keep(self, url: str, set_cookie: list[str]) -> None:
        self._jar.update_cookies_from_headers([_escaped(line) for line in set_cookie], URL(url, encoded=True))

    def clear(self) -> None:
        self._jar.clear()

    def adopt(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        """Take cookies in Playwright's form, where a leading dot lets subdomains have one."""
        for cookie in cookies:
            domain = cookie["domain"]
            line = f"{cookie['name']}={cookie['value']}; Path={cookie.get('path', '/')}"
            if domain.startswith("."):
                line += f"; Domain={domain}"
            if cookie.get("secure"):
                line += "; Secure"
            if cookie.get("expires", -1) >= 0:
                line += f"; Max-Age={int(cookie['expires'] - time.time())}"
            self.keep(f"https://{domain.lstrip('.')}/", [line])


def _escaped(line: str) -> str:
    """A Set-Cookie line that aiohttp cannot misread.

    It strips quotes from values, refuses names that browsers take, and stops at an attribute that it does not know.
    """
    pair, *attributes = (part.strip() for part in line.split(";"))
    name, equals, value = pair.partition("=")
    if not (name and equals) or _CONTROLS.search(pair):
        return ""
    # The prefix keeps a cookie called `path` or `version` from being taken for an attribute.
    escaped = f"_{quote(name.strip(), safe='')}={quote(value.strip(), safe='=/+:|,{}[]')}"
    return "; ".join([escaped, *filter(_ATTRIBUTE.match, attributes)])
