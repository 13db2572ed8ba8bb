"""Finding the repeated elements that a page is about."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from spa_crawler.authoring.columns import Column, columns_of, is_furniture
from spa_crawler.authoring.hooks import signature
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_NO_ROWS = ("script", "style", "option", "td", "th", "p", "h1", "h2", "h3", "h4", "br", "pre", "code", "dd", "dt")
_NO_CONTENT = ("head", "svg", "select", "pre", "code", "thead", "template", "p")
_ROW_NAME = re.compile(r"(card|item|product|result|tile|post|article)(-root)?$", re.IGNORECASE)
_FEWEST = 3
_SAMPLE = 60
_LOOKED_AT = 25


@dataclass(frozen=True)
class Rows:
    elements: list[Element]
    in_furniture: bool

    @cached_property
    def sample(self) -> list[Element]:
        return self.elements[:: math.ceil(len(self.elements) / _SAMPLE)]

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.sample)

    @cached_property
    def promise(self) -> float:
        """A cheap first guess at `score`."""
        text = sum(min(len(text_of(row)), 150) for row in self.sample) * len(self.elements) / len(self.sample)
        return text * (0.05 if self.in_furniture else 1)

    @cached_property
    def score(self) -> float:
        """Many rows of one build, each with several values of its own, beat a few sections that share a wrapper."""
        steady = sum(column.filled**2 for column in self.columns if not column.many and column.filled > 0.6)
        regular = sum(column.filled for column in self.columns) / max(1, len(self.columns))
        return float(self.promise**0.5 * len(self.elements) ** 0.5 * min(steady, 4) * regular)


def candidates(root: Element) -> list[Rows]:
    """The likeliest first. Cousins count as siblings, since grids wrap their cards in lines."""
    groups: defaultdict[tuple[str, ...], list[Element]] = defaultdict(list)
    furniture: set[tuple[str, ...]] = set()
    todo: list[tuple[Element, tuple[str, ...], bool]] = [(root, (), False)]
    while todo:
        element, path, in_furniture = todo.pop()
        if element.tag not in _NO_ROWS and not _is_heading_row(element):
            groups[path].append(element)
            furniture.update([path] if in_furniture else ())
        todo += [
            (child, (*path, signature(child)), in_furniture or is_furniture(child))
            for child in reversed(element)
            if child.tag not in _NO_CONTENT
        ]
    found = [
        Rows(shown, path in furniture)
        for path, members in groups.items()
        if len(members) >= _FEWEST and len(shown := [row for row in members if text_of(row)]) >= _FEWEST
    ]
    found = sorted(found, key=lambda rows: -rows.promise)[:_LOOKED_AT]
    # Of a row and its wrappers, which score alike, the one with a name is the better.
    return sorted((rows for rows in found if rows.score), key=lambda rows: -rows.score * _named(rows))


def _named(rows: Rows) -> float:
    kind = signature(rows.elements[0])
    return 1.1 if _ROW_NAME.search(kind) else 1 if kind in ("div", "span", "a") else 1.05


def _is_heading_row(element: Element) -> bool:
    return len(element) > 0 and all(cell.tag == "th" or cell.get("role") == "columnheader" for cell in element)
