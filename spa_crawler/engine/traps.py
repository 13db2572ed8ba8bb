"""Links that lead on for ever: growing paths, calendars, and pages that only ever offer the same."""

import re
import time
from collections import Counter

from spa_crawler.limits import MAX_BARREN_HOPS, MAX_PATH_SEGMENTS, MAX_SEGMENT_REPEATS
from spa_crawler.store.values import Trail
from spa_crawler.urls import split

_DIGITS = re.compile(r"\d+")
_YEAR = re.compile(r"(?<![\d.])([12]\d{3})[-/](?:0?[1-9]|1[0-2])(?!\d)|\b(?:year|y)=([12]\d{3})(?!\d)", re.IGNORECASE)
_LIKELY_YEARS = range(1970, time.gmtime().tm_year + 6)


def shape(url: str) -> str:
    """The same for URLs that differ only in numbers."""
    return _DIGITS.sub("0", url)


def endless_path(url: str) -> str | None:
    parts = split(url)
    segments = [segment for segment in re.split(r"[/&]", f"{parts.path}/{parts.fragment}") if segment]
    if len(segments) > MAX_PATH_SEGMENTS:
        return f"its path has more than {MAX_PATH_SEGMENTS} parts"
    repeats = Counter(piece for piece in (*segments, *parts.query.split("&")) if piece and not piece.isdecimal())
    if max(repeats.values(), default=0) > MAX_SEGMENT_REPEATS:
        return f"a part of it repeats more than {MAX_SEGMENT_REPEATS} times"
    return None


def extend(trail: Trail, url: str, offer: str) -> Trail:
    """The trail of the links on the page at `url`. `offer` is a hash of its records and its links to records."""
    date = _YEAR.search(url)
    # A calendar has something new to say on every page, if only the month's name.
    far_off = date is not None and int(date[1] or date[2]) not in _LIKELY_YEARS
    return Trail(offer, trail.hops + 1 if far_off or offer == trail.offer else 0)


def endless_trail(trail: Trail) -> str | None:
    if trail.hops >= MAX_BARREN_HOPS:
        return f"the {MAX_BARREN_HOPS} pages that led to it offered nothing new, or dates far from today"
    return None
