"""Which URLs a rule, a budget or the scope is about."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from spa_crawler import urls
from spa_crawler.rules.globs import Glob, decoded
from spa_crawler.rules.index import ANYWHERE, Anchor, Index
from spa_crawler.rules.regexes import Regex
from spa_crawler.rules.source import Mistake, shown, suggest
from spa_crawler.text import printable, redact

_SCHEME = re.compile(r"(https?|\*)://|//", re.IGNORECASE)
_HOST = re.compile(r"(\[[^\]]*\]|[^:/?#@\s]+)(?::([0-9]{1,5}|\*))?")
_FILE_NAME = re.compile(r".*\.(html?|php|aspx?|jsp|pdf|json|xml|jpe?g|png)", re.IGNORECASE)
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_WORTH_AN_INDEX = 4  # Patterns.


class Host:
    """A host name, with wildcards. Without a port or scheme it stands for all of them."""

    def __init__(self, text: str, scheme: str | None = None) -> None:
        found = _HOST.fullmatch(text)
        address = found and urls.resolve(f"http://{found[1]}/")
        if not found or not address:
            raise Mistake("that is not a host name. Write it like shop.example, *.shop.example or localhost:8000")
        self.name = urls.split(address).hostname.replace("%2A", "*")
        self.is_exact = "*" not in self.name and "{" not in self.name
        self._glob = None if self.is_exact else Glob(self.name, ".")
        self._scheme = scheme
        self._port = found[2] or _DEFAULT_PORTS.get(scheme or "", "*")
        self.text = self.name if found[2] in (None, "*") else f"{self.name}:{found[2]}"
        self.names = self._glob.names if self._glob else []

    def read(self, parts: urls.Parts) -> dict[str, str] | None:
        name = parts.hostname
        if self._glob is None and name != self.name:
            return None
        port = parts.host[len(name) + 1 :] or _DEFAULT_PORTS.get(parts.scheme)
        if self._scheme not in (None, parts.scheme) or self._port not in ("*", port):
            return None
        return self._glob.read(name) if self._glob else {}


class UrlPattern:
    """A host, path, query and route, of which only those that were written count."""

    def __init__(self, host: Host | None, rest: str = "") -> None:
        self.host = host
        self.is_whole_host = host is not None and rest in ("", "/*")
        address, hash_mark, fragment = rest.partition("#")
        path, query_mark, query = address.partition("?")
        route, route_query_mark, route_query = fragment.partition("?")
        self.anchor: Anchor = (host.name if host and host.is_exact else None, decoded(re.split(r"[*{]", path)[0]))
        self._path = Glob(path) if path else None
        self._query = Glob(query, "&") if query_mark else None
        self._route = Glob(_route(route)) if hash_mark else None
        self._route_query = Glob(route_query, "&") if route_query_mark else None
        self._needs = (bool(query), bool(route_query))
        parts = (host, self._path, self._query, self._route, self._route_query)
        self.names = [name for part in parts if part for name in part.names]
        if len(set(self.names)) < len(self.names):
            raise Mistake("a {name} is used twice in one pattern. Rename one")

    def read(self, url: str) -> dict[str, str] | None:
        parts = urls.split(url)
        params = self.host.read(parts) if self.host else {}
        route, _, route_query = parts.fragment.partition("?")
        if params is None or (self._needs[0] and not parts.query) or (self._needs[1] and not route_query):
            return None
        for glob, text in (
            (self._path, parts.path or "/"),
            (self._query, parts.query),
            (self._route, _route(route)),
            (self._route_query, route_query),
        ):
            if glob is not None:
                if (found := glob.read(text)) is None:
                    return None
                params.update(found)
        return params


class RegexPattern:
    anchor = ANYWHERE

    def __init__(self, regex: Regex) -> None:
        self._regex = regex
        self.names = list(regex.compiled.groupindex)
        # Only an anchored one: a bare search would find its host in any other site's query, too.
        self.names_host = bool(re.match(r"(\(\?\w+\))?\^.{0,20}:(\\?/){2}", regex.text))

    def read(self, url: str) -> dict[str, str] | None:
        found = self._regex.search(url)
        return None if found is None else {name: unquote(value or "") for name, value in found.groupdict().items()}


Pattern = UrlPattern | RegexPattern


@dataclass(frozen=True)
class Matcher:
    text: str
    patterns: tuple[Pattern, ...] = field(compare=False, repr=False)

    @classmethod
    def parse(cls, value: object) -> "Matcher":
        """From a pattern, `{host}`, `{regex}` or a list of them. Raises ValueError."""
        if isinstance(value, Matcher):
            return value
        items = value if isinstance(value, list | tuple) else [value]
        if not items:
            raise Mistake("an empty list matches no URL. Add a pattern, or remove the key")
        parsed = []
        for number, item in enumerate(items):
            try:
                parsed.append(_pattern(item))
            except Mistake as mistake:
                named = f"bad pattern {shown(item)}: " if isinstance(item, str) else ""
                raise Mistake(f"{named}{mistake}", number, *mistake.keys) from None
        return cls(", ".join(text for text, _ in parsed), tuple(pattern for _, pattern in parsed))

    def matches(self, url: str, unsure: bool = False) -> bool:
        """`unsure` is the answer if a regex runs out of time."""
        try:
            return self._read(url) is not None
        except TimeoutError:
            message = f"A regex in {self.text} took too long, so this URL is passed over: {url[:200]}"
            logging.getLogger("spa_crawler").warning(printable(redact(message)))
            return unsure

    def params(self, url: str) -> dict[str, str]:
        """The `{name}` segments, decoded."""
        return self._read(url) or {}

    @cached_property
    def _index(self) -> Index:
        return Index(enumerate(pattern.anchor for pattern in self.patterns))

    def candidates(self, url: str) -> list[Pattern]:
        """The patterns that the URL's host does not rule out."""
        return [self.patterns[number] for number in self._index.for_host(urls.split(url))]

    def _read(self, url: str) -> dict[str, str] | None:
        patterns = self.patterns
        if len(patterns) >= _WORTH_AN_INDEX:
            patterns = tuple(patterns[number] for number in self._index.for_url(urls.split(url)))
        for pattern in patterns:
            if (params := pattern.read(url)) is not None:
                return params
        return None

    def __str__(self) -> str:
        return self.text


def _route(route: str) -> str:
    return "/" if route in ("", "!", "!/") else route


def _pattern(value: object) -> tuple[str, Pattern]:
    if isinstance(value, str):
        return str(value), _url_pattern(value.strip())
    if not isinstance(value, Mapping) or len(value) != 1:
        raise Mistake("expected a pattern such as /product/*, {host: NAME} or {regex: REGEX}. For several, use a list")
    ((key, text),) = value.items()
    if key not in ("host", "regex"):
        raise Mistake(f"unknown key {shown(key)}. {suggest(str(key), ('host', 'regex'))}", key)
    if not isinstance(text, str) or not text:
        raise Mistake(f'"{key}" takes text, not {shown(text)}. Put it in single quotes', key)
    return f"{{{key}: {text}}}", UrlPattern(Host(text)) if key == "host" else RegexPattern(Regex.parse(text))


def _url_pattern(text: str) -> UrlPattern:
    if re.search(r"^\^|\\[dw.]|\[\^|\[0-9\]|/\.[*+]$", text):
        raise Mistake("it looks like a regex. Write {regex: '...'}, or use * for any run of characters")
    if re.search(r",\s+/", text):
        raise Mistake("it looks like several patterns. Put them in a list, as in [/a/*, /b/*]")
    scheme = _SCHEME.match(text)
    rest = text[scheme.end() :] if scheme else text
    host = re.split(r"[/?#]", rest, maxsplit=1)[0]
    rest = rest[len(host) :]
    if scheme:
        if not rest and not host.endswith("*"):
            raise Mistake("it has no path. End it with / for the front page, or with /* for every page")
        name = (scheme[1] or "*").lower()
        return UrlPattern(Host(host, None if name == "*" else name), rest)
    if not host and rest:
        return UrlPattern(None, rest)
    if host.startswith("*") and not (host.startswith(("*.", "*:")) and rest.startswith("/")):
        if host.startswith("*.") and host.count(".") > 1:
            raise Mistake("it could be a host or a file name. Write {host: '*.shop.example'}, or start it with /")
        return UrlPattern(None, text)
    if _FILE_NAME.fullmatch(host) or not (host.lower() == "localhost" or "." in host or ":" in host):
        raise Mistake("a pattern starts with / or with a host name. For a path, put / before it")
    return UrlPattern(Host(host), rest)
