"""What a site's robots.txt allows, by RFC 9309."""

import codecs
import re
from typing import Self
from urllib.parse import quote

from protego import Protego

from spa_crawler.limits import MAX_ROBOTS_BYTES

_NAME = r"[\w.-]+"
_NAMED_IN_BROWSER_STRING = re.compile(rf"compatible;\s*(?!MSIE\b)({_NAME})", re.IGNORECASE)
_PRODUCT = re.compile(_NAME)
_COMMENT = re.compile(r"\([^)]*\)")
_BROWSER_PRODUCTS = {"mozilla", "applewebkit", "chrome", "safari", "gecko", "firefox", "version", "mobile", "edg"}
_AGENT_LINE = re.compile(r"\s*user[- ]?agent\s*[:\s]\s*(\*(?=[\s#]|$)|[\w.-]*)", re.IGNORECASE)
_GROUP_LINE = re.compile(r"\s*(?:allow|di[as]+l+[oa]w|crawl[- ]delay|site-?maps?)\b", re.IGNORECASE)
_ASCII = bytes(range(128))
_US = "us"


def product_token(user_agent: str) -> str:
    """The crawler's own name in a user agent, also in one that is dressed as a browser's."""
    if named := _NAMED_IN_BROWSER_STRING.search(user_agent):
        return named[1].lower()
    words = _COMMENT.sub(" ", user_agent).split()
    products = [found[0].lower() for word in words if (found := _PRODUCT.match(word))]
    return next((name for name in products if name not in _BROWSER_PRODUCTS), products[0] if products else "")


class Robots:
    def __init__(self, content: bytes, user_agent: str) -> None:
        self._is_empty = not content
        self._parsed = Protego.parse(_addressed_to(product_token(user_agent), content))
        self.delay: float | None = self._parsed.crawl_delay(_US) or None
        self.sitemaps: list[str] = list(dict.fromkeys(self._parsed.sitemaps))

    @classmethod
    def from_reply(cls, status: int, body: bytes, user_agent: str) -> Self:
        """A 3xx or 4xx means that there are no rules. 429 and 5xx leave them unknown, and are not for this."""
        if not 200 <= status < 300:
            return cls(b"", user_agent)
        if len(body) >= MAX_ROBOTS_BYTES:  # Half a line could allow or bar far more than the whole.
            body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
        return cls(body, user_agent)

    def allows(self, url: str) -> bool:
        return self._is_empty or self._parsed.can_fetch(url, _US)


def _addressed_to(token: str, content: bytes) -> str:
    """Rename each group to us, `*` or others.

    protego would give the group of "spa" to "spa-crawler", miss "spa-crawler/1.0", and end a group's list of
    agents at any unknown line.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "replace").encode()
    lines = []
    for raw in content.removeprefix(codecs.BOM_UTF8).splitlines():
        line = quote(raw.replace(b"\xc2\xa0", b" "), safe=_ASCII)
        if agent := _AGENT_LINE.match(line):
            name = agent[1].lower()
            lines.append(f"user-agent: {'*' if name == '*' else _US if name == token else 'others'}")
        elif _GROUP_LINE.match(line):
            lines.append(line)
    return "\n".join(lines)
