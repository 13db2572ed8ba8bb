"""The cookies of plain requests: the rule set's, a signed-in state's, and those that sites set."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

from aiohttp import CookieJar
from yarl import URL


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
            given = {**given, **{name: cookie.coded_value for name, cookie in kept.items()}}
        return "; ".join(f"{name}={value}" for name, value in given.items())

    def keep(self, url: str, set_cookie: list[str]) -> None:
        self._jar.update_cookies_from_headers(set_cookie, URL(url, encoded=True))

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
