"""Matchers for the URLs of one kind of page."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from spa_crawler import urls
from spa_crawler.extract import Document
from spa_crawler.rules import Matcher


def anchor_params(document: Document) -> list[str]:
    """Parameters that name a heading of this page, which is how a hash router writes an anchor."""
    ids = {element.get("id") for element in document.root.iter("h1", "h2", "h3", "h4")}
    found = (re.search(r"#.*\?(\w+)=([^&]+)$", link.get("href", "")) for link in document.root.iter("a"))
    return sorted({match[1] for match in found if match and match[2] in ids})


def pattern_of(addresses: Sequence[str]) -> str:
    """A matcher for these URLs and their like."""
    parts = [urls.split(address) for address in addresses]
    places = [f"{part.path}#{part.fragment}" if part.fragment else part.path for part in parts]
    if len(set(places)) == 1 and all(part.query for part in parts):
        places = [f"{place}?{part.query}" for place, part in zip(places, parts, strict=True)]
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*places, strict=False))
    shared = re.sub(r"[^/=?#]*$", "", "".join(letters[0] for letters in alike))
    return re.sub(r"\*+", "*", re.sub(r"(?<=/)\d+(?=/)|[{}]", "*", shared) + "*")


def place_of(address: str) -> str:
    """A matcher for this page, whatever its query."""
    parts = urls.split(urls.without_anchor(address))
    route, mark, _ = parts.fragment.partition("?")
    return re.sub("[{}]", "*", f"{parts.path}#{route}{'*' if mark else ''}" if route else parts.path)


def list_pattern(first: str, further: Sequence[str]) -> str | list[str]:
    """A matcher for every page of a list, from its first and some later ones."""
    own = place_of(first)
    others = [re.sub(r"\d+(?=\D*$)", "*", place_of(url)) for url in further if not Matcher.parse(own).matches(url)]
    if others and not any(Matcher.parse(other).matches(first) for other in others):
        others.insert(0, own)
    patterns = list(dict.fromkeys(others)) or [own]
    return patterns[0] if len(patterns) == 1 else patterns


def detail_pattern(targets: Sequence[str], list_urls: Sequence[str]) -> str | dict[str, Any]:
    """A matcher for the pages behind the rows, and for none of the list's."""
    pattern = pattern_of(targets)
    if not any(map(Matcher.parse(pattern).matches, list_urls)):
        return pattern
    places = (re.sub(r"\d+", r"\\d+", re.escape(place_of(url).rstrip("*"))) for url in list_urls)
    return {"regex": rf"^https?://[^/]+(?!({'|'.join(dict.fromkeys(places))})(\?|$))/".replace("\\-", "-")}
