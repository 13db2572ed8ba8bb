"""How complete a page looks, judged by what the rules make of it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from spa_crawler.fetchers.protocol import Reader
from spa_crawler.model import Page
from spa_crawler.placeholders import first_placeholder, stand_in_pictures

_OWN_KEYS = ("_url", "_rule", "_warnings")


class Reading:
    def __init__(self, page: Page, reader: Reader | None) -> None:
        self.page = page
        self.values: dict[str, list[Any]] = {}  # By field, through all records.
        self.restless: set[str] = set()  # The fields that never settled.
        self.problems = False
        self.links: frozenset[str] = frozenset()
        self.dead = False  # Marked as not found or blocked.
        self.gaps = 0  # Empty lists and optional values.
        if reader is None:
            self.values["body"] = [page.body]
            return
        found = reader.read(page)
        for record in (*found.records, *found.incomplete):
            for name, value in record.items():
                if name not in _OWN_KEYS:
                    self.values.setdefault(name, []).extend(leaves(value))
        self.links = frozenset(link.url for link in found.links)
        self.dead = found.verdict != "page"
        if not self.dead:
            self.problems = bool(found.problems)
            self.gaps = sum(value is None for value in self.all_values()) + (not self.values)

    def all_values(self) -> Iterator[Any]:
        for values in self.values.values():
            yield from values

    @property
    def size(self) -> int:
        return sum(len(str(value)) for value in self.all_values() if value is not None) + len(self.links)

    @cached_property
    def placeholder(self) -> str | None:
        return first_placeholder(self.values, stand_in_pictures((self.page.frame or self.page).body))

    @property
    def wanting(self) -> bool:
        return self.problems or self.placeholder is not None

    def same_as(self, other: "Reading") -> bool:
        return (self.values, self.links, self.problems) == (other.values, other.links, other.problems)

    def differences(self, other: "Reading") -> set[str]:
        return {name for name in self.values | other.values if self.values.get(name) != other.values.get(name)}

    def fills(self, earlier: "Reading") -> bool:
        """Whether this has something where `earlier` had a gap."""
        return not self.wanting and (self.gaps < earlier.gaps or (not earlier.values and self.links > earlier.links))


def leaves(value: Any) -> Iterator[Any]:
    """The single values within a value. What is empty gives None."""
    if value in ("", [], {}):
        yield None
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value
