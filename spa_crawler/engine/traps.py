"""Links that lead on for ever: growing paths, calendars, and pages that only ever offer the same."""

import re
import time
from collections import Counter

from spa_crawler.limits import MAX_BARREN_HOPS, MAX_PATH_SEGMENTS, MAX_SEGMENT_REPEATS
from spa_crawler.model import Link
from spa_crawler.store.values import Trail
from spa_crawler.urls import split

_DIGITS = re.compile(r"\d+")
_YEAR = re.compile(r"(?<![\d.])([12]\d{3})[-/](?:0?[1-9]|1[0-2])(?!\d)|\b(?:year|y)=([12]\d{3})(?!\d)", re.IGNORECASE)
_LIKELY_YEARS = range(1970, time.gmtime().tm_year + 6)
_ARCHIVE_YEARS = range(1800, _LIKELY_YEARS.stop)  # Where a rule's own `follow` leads.
_MOST_SECTIONS = 20_000


def shape(url: str) -> str:
    """The same for URLs that differ only in numbers."""
    return _DIGITS.sub("0", url)


def section(url: str) -> str:
    """The same for URLs in one folder."""
    parts = split(url)
    path = f"{parts.path}{parts.fragment.partition('?')[0]}".rstrip("/")
    return shape(path.rpartition("/")[0] or path) + "/" * path.count("/")


class Sections:
    """Learns which sections' pages differ in what they offer, so that a link to one is a way to more records."""

    def __init__(self) -> None:
        self._first_offers: dict[str, bytes] = {}
        self.fruitful: set[str] = set()

    def see(self, name: str, offer: bytes) -> None:
        if len(self._first_offers) > _MOST_SECTIONS:
            self._first_offers.clear()
        if self._first_offers.setdefault(name, offer) != offer:
            self.fruitful.add(name)


def endless_path(url: str) -> str | None:
    if url.count("/") + url.count("&") + url.count("?") + url.count("#") - len("//") <= MAX_SEGMENT_REPEATS:
        return None
    parts = split(url)
    segments = [segment for segment in re.split(r"[/&]", f"{parts.path}/{parts.fragment}") if segment]
    if len(segments) > MAX_PATH_SEGMENTS:
        return f"its path has more than {MAX_PATH_SEGMENTS} parts"
    repeats = Counter(piece for piece in (*segments, *parts.query.split("&")) if piece and not piece.isdecimal())
    if max(repeats.values(), default=0) > MAX_SEGMENT_REPEATS:
        return f"a part of it repeats more than {MAX_SEGMENT_REPEATS} times"
    return None


def extend(trail: Trail, link: Link, offer: str) -> Trail:
    """The trail of the links on that page. `offer` is a hash of its records and its links to records."""
    date = _YEAR.search(link.url)
    # A calendar has something new to say on every page, if only the month's name.
    far_off = date is not None and int(date[1] or date[2]) not in (_ARCHIVE_YEARS if link.named else _LIKELY_YEARS)
    return Trail(offer, trail.hops + 1 if far_off or offer == trail.offer else 0)


def endless_trail(trail: Trail) -> str | None:
    if trail.hops >= MAX_BARREN_HOPS:
        return f"the {MAX_BARREN_HOPS} pages that led to it offered nothing new, or dates far from today"
    return None
