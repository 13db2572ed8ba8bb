"""Resolving URLs as a browser does, and telling which of them name the same page."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from ada_url import join_url, normalize_url

_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_PARTS = re.compile(r"([^:]*)://(?:[^/@]*@)?([^/]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.DOTALL)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_STARTS_A_PATH = re.compile(r"[\w.-]++(?:[/?#]|\Z)")
_LONGEST_REMEMBERED = 300
_ROUTE_STARTS = ("/", "!")
_BARE_ROUTES = ("/", "!", "!/")


class Parts(NamedTuple):
    scheme: str
    host: str  # With the port, unless that is the scheme's own.
    path: str
    query: str
    fragment: str

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def hostname(self) -> str:
        return self.host if self.host.endswith("]") else self.host.rsplit(":", 1)[0]


def resolve(reference: str, base: str | None = None) -> str | None:
    """The absolute URL, or None if it is invalid or not http(s)."""
    try:
        url: str = normalize_url(reference) if base is None else join_url(base, reference)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def resolver(base: str, encoding: str = "utf-8") -> Callable[[str], str | None]:
    """`resolve` for the links of one page. Those that do not depend on its own name are remembered across pages."""
    parts = _PARTS.match(base)
    root = f"{base[: parts.start(3)]}/" if parts else base
    folder = base[: base.rindex("/", 0, parts.end(3)) + 1] if parts and parts[3].startswith("/") else base
    is_legacy = not encoding.lower().startswith("utf")

    def resolve_link(reference: str) -> str | None:
        if is_legacy and not reference.isascii():
            reference = _with_legacy_query(reference, encoding)
        if len(reference) < _LONGEST_REMEMBERED:
            if reference.startswith(("/", "http://", "https://")):
                return _remembered(reference, root)
            if _STARTS_A_PATH.match(reference):
                return _remembered(reference, folder)
        return resolve(reference, base)

    return resolve_link


_remembered = lru_cache(maxsize=8192)(resolve)


def _with_legacy_query(reference: str, encoding: str) -> str:
    """A browser writes the query, and only the query, in the page's own encoding."""

    def escaped(found: re.Match[str]) -> str:
        try:
            return quote(found[0].encode(encoding), safe="@[\\]^`{|}")
        except (UnicodeError, LookupError):
            return f"%26%23{ord(found[0])}%3B"

    address, hash_mark, fragment = reference.partition("#")
    path, question_mark, query = address.partition("?")
    return f"{path}{question_mark}{_NOT_ASCII.sub(escaped, query)}{hash_mark}{fragment}"


@lru_cache(maxsize=256)  # Every stage asks again.
def split(url: str) -> Parts:
    """The parts of a URL that `resolve` gave."""
    found = _PARTS.match(url)
    if found is None:
        raise ValueError(f"not an absolute URL: {url!r}")
    return Parts(*found.groups(""))


def without_anchor(url: str) -> str:
    """Drop `#top` and a bare `#/`, which name no page of their own; keep a route."""
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(_ROUTE_STARTS) and fragment not in _BARE_ROUTES else address


def identity(url: str, ignored: Iterable[str] = ()) -> str:
    """The same text for all spellings of one page. It is only ever compared, never requested."""
    url = without_anchor(url)
    if "%" in url:
        url = _ESCAPE.sub(_plain_escape, url)
    if "?" not in url:
        return url
    is_ignored = _any_of(tuple(ignored))
    address, mark, route = url.partition("#")
    return without_anchor(f"{_tidy_query(address, is_ignored)}{mark}{_tidy_query(route, is_ignored)}")


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


@lru_cache(maxsize=16)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)")


def _tidy_query(text: str, is_ignored: re.Pattern[str]) -> str:
    path, _, query = text.partition("?")
    kept = [pair for pair in query.split("&") if pair and not is_ignored.match(_name(pair))]
    # The sort is stable, since the order of one name's values can matter.
    return f"{path}?{'&'.join(sorted(kept, key=_name))}" if kept else path


def _name(pair: str) -> str:
    return pair.partition("=")[0]
