"""Finding the recorded reply to a request, although the page may have put the time or a random number in it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from spa_crawler import urls
from spa_crawler.model import Exchange
from spa_crawler.testing.secrets import HIDDEN_VALUE

_BUSTER_NAME = re.compile(
    r"_+|_?(cb|nc|dc|ts|rnd|rand|random|nonce|bust(er)?|timestamp|no_?cache|cache_?(bust(er)?|breaker)"
    r"|(req(uest)?|trace|correlation)_?id)",
    re.IGNORECASE,
)
_SHORT_BUSTER_NAME = re.compile(r"_?([rtvxz]|cache|time|now|)", re.IGNORECASE)
_SELECTING_NAME = re.compile(r"p|q|page.*|offset|start|skip|limit|cursor|after|before|query|search|sku|id|.*_id|.*Id")
_GENERATED = re.compile(r"\d?\.\d{6,}(e-\d+)?|\d{6,}(\.\d+)?|(?=.*\d)[A-Za-z0-9_-]{8,}|\d{4}-\d\d-\d\dT[\d:.]+Z")
_BOUNDARY = re.compile(rb"--[\w-]{16,}(?=\r\n)")

Values = dict[tuple[str, int], str]  # By name and occurrence. A path segment's name is "/".


class _Entry(NamedTuple):
    exchange: Exchange
    values: Values


class Playback:
    """`given` is text from outside the traffic, such as the page's URL: a value that it holds is no random one."""

    def __init__(self, traffic: Sequence[Exchange], given: Sequence[str] = ()) -> None:
        self.missed: list[str] = []
        self._sources = [*(text.encode(errors="replace") for text in given), *(one.body for one in traffic)]
        self._served: set[int] = set()
        self._entries: dict[tuple[str, str], list[_Entry]] = defaultdict(list)
        for exchange in traffic:
            entry = _Entry(exchange, _values(exchange.url, exchange.request_body))
            self._entries[exchange.method, urls.split(exchange.url).origin].append(entry)

    def answer(self, method: str, url: str, body: bytes) -> Exchange | None:
        """A repeated request gets the recorded replies in their order, and then the last again."""
        if urls.resolve(url) is None:
            return None
        asked, entries = _values(url, body), self._entries[method, urls.split(url).origin]
        exact = [entry for entry in entries if entry.values == asked]
        fitting = exact or [entry for entry in entries if self._differs_by_chance(entry.values, asked)]
        if not fitting:
            self.missed.append(f"{method} {url}")
            return None
        entry = next((entry for entry in fitting if id(entry) not in self._served), fitting[-1])
        self._served.add(id(entry))
        return entry.exchange

    def _differs_by_chance(self, recorded: Values, asked: Values) -> bool:
        differing = [key for key in recorded.keys() | asked.keys() if recorded.get(key) != asked.get(key)]
        return all(self._is_buster(key[0], recorded.get(key), asked.get(key)) for key in differing)

    def _is_buster(self, name: str, recorded: str | None, asked: str | None) -> bool:
        if _BUSTER_NAME.fullmatch(name) or (recorded == HIDDEN_VALUE and asked is not None):
            return True
        if recorded is None or asked is None or _SELECTING_NAME.fullmatch(name):
            return False
        is_short = _SHORT_BUSTER_NAME.fullmatch(name) and min(len(recorded), len(asked)) >= 3
        if not (is_short or (_GENERATED.fullmatch(recorded) and _GENERATED.fullmatch(asked))):
            return False
        # An identifier looks random too, but the page was told it. A short value is in most replies by chance.
        told = [value.encode() for value in (recorded, asked) if len(value) >= 6 or not value.isdecimal()]
        return not any(value in source for value in told for source in self._sources)


def _values(url: str, body: bytes) -> Values:
    parts = urls.split(urls.identity(url.partition("#")[0]))
    pairs = [*(("/", segment) for segment in parts.path.split("/")), *_form(parts.query), *_sent(body)]
    values: Values = {}
    seen: dict[str, int] = defaultdict(int)
    for name, value in pairs:
        values[name, seen[name]] = value
        seen[name] += 1
    return values


def _form(text: str) -> Iterator[tuple[str, str]]:
    for pair in filter(None, text.split("&")):
        yield from parse_qsl(pair, keep_blank_values=True, errors="surrogateescape") if "=" in pair else [("", pair)]


def _sent(body: bytes) -> list[tuple[str, str]]:
    with suppress(ValueError, RecursionError):
        return list(_leaves("", json.loads(body)))
    if boundary := _BOUNDARY.match(body):
        body = body.replace(boundary[0], b"--")
    return list(_form(body.decode("latin-1")))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield from (leaf for key in sorted(value) for leaf in _leaves(key, value[key]))
    elif isinstance(value, list):
        yield from (leaf for item in value for leaf in _leaves(name, item))
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)
