"""Finding the repeated elements that a page is about."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from spa_crawler.authoring.columns import HEADINGS, Column, columns_of
from spa_crawler.authoring.furniture import is_furniture, is_hidden
from spa_crawler.authoring.hooks import signature
from spa_crawler.authoring.tables import is_called_head, is_cell, is_heading_row
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_NO_ROWS = (*HEADINGS, "option", "br", "dt", "button", "tbody")
_NO_CONTENT = ("pre", "code", "thead", "tfoot", "p")
_ROW_NAME = re.compile(r"(card|item|product|result|tile|post|article|row)(-root)?$", re.IGNORECASE)
_FEWEST = 3
_RICH = 3  # Values in a row.
_RICH_ROWS = 8
_SAMPLE = 60
_LOOKED_AT = 25
_MOST_KINDS = 30  # Of siblings, which are compared with each other.


@dataclass(frozen=True)
class Rows:
    members: list[Element]  # With any that are blank.
    in_furniture: bool

    @cached_property
    def elements(self) -> list[Element]:
        return list(filter(has_text, self.members))

    @cached_property
    def sample(self) -> list[Element]:
        return list(filter(has_text, _spread(self.members)))

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.sample)

    @property
    def is_rich(self) -> bool:
        """More than a menu holds, as in the list beside a mail reader's message."""
        values = sum(column.is_text and column.varies and column.filled == 1 for column in self.columns)
        return values >= _RICH and len(self.elements) >= _RICH_ROWS

    @cached_property
    def promise(self) -> float:
        """A cheap first guess at `score`."""
        text = sum(min(len(text_of(row)), 150) for row in self.sample) * len(self.members) / len(_spread(self.members))
        return text * (0.01 if self.in_furniture else 1)

    @cached_property
    def score(self) -> float:
        """Many rows of one build, each with several values of its own, beat a few sections that share a wrapper."""
        if not any(column.varies for column in self.columns):
            return 0
        steady = sum(column.filled**2 for column in self.columns if not column.many and column.filled > 0.6)
        regular = sum(column.filled for column in self.columns) / len(self.columns)
        return float((self.promise * len(self.members)) ** 0.5 * min(steady, 5) * regular)


def candidates(root: Element) -> list[Rows]:
    """The likeliest first."""
    found = sorted((rows for rows in _groups(root) if len(rows.sample) >= _FEWEST), key=lambda rows: -rows.promise)
    found = [rows for rows in found[:_LOOKED_AT] if rows.score]
    # Of a row and its wrappers, which score alike, the one with a name is the better.
    found.sort(key=lambda rows: -rows.score * _named(rows))
    return sorted(found, key=lambda rows: any(_is_part(rows, other) for other in found))


def _groups(root: Element) -> Iterator[Rows]:
    """Cousins count as siblings, since grids wrap their cards in lines."""
    todo = [Rows([root], in_furniture=False)]
    while todo:
        group = todo.pop()
        first = group.members[0]
        if is_cell(first) and len(group.members) > _SAMPLE:
            continue
        if first.tag not in _NO_ROWS and not is_cell(first) and len(group.members) >= _FEWEST:
            yield group
        children = [
            child
            for parent in group.members
            for child in parent
            if child.tag not in _NO_CONTENT and not is_hidden(child) and not is_heading_row(child)
        ]
        for members in reversed(_alike(children)):
            todo.append(Rows(members, group.in_furniture or all(map(is_furniture, members[:3]))))


def _alike(children: Sequence[Element]) -> list[list[Element]]:
    """Classes such as "done" or "featured" do not part siblings that are built alike."""
    kinds: defaultdict[tuple[str, bool], list[Element]] = defaultdict(list)
    for child in children:
        is_caption = is_called_head(child) or (child.tag == "tr" and len(child) == 1)
        kinds[signature(child), is_caption].append(child)
    leaders: list[tuple[Element, set[str]]] = []
    groups: dict[Element, list[Element]] = {}
    leader_of: dict[Element, Element] = {}
    for members in kinds.values():
        first, build = members[0], _build(members[0])
        alike = (one for one, its in leaders[-_MOST_KINDS:] if _is_alike(first, build, one, its))
        leader = next(alike, first)
        leaders += [(first, build)] if leader is first else []
        leader_of |= dict.fromkeys(members, leader)
    for child in children:
        groups.setdefault(leader_of[child], []).append(child)
    return list(groups.values())


def _build(element: Element) -> set[str]:
    return {f"{signature(one)} {len(one) > 0}" for one in islice(element.iterdescendants(), 40)}


def _is_alike(one: Element, build: set[str], other: Element, others_build: set[str]) -> bool:
    if one.tag != other.tag or one.getparent() is not other.getparent() or is_called_head(one) != is_called_head(other):
        return False
    if one.tag == "tr":
        return len(one) == len(other)
    if is_cell(one) or (one.tag != "li" and len(build) < 2):
        return False
    return len(build & others_build) >= 0.5 * len(build | others_build)


def _is_part(rows: Rows, whole: Rows) -> bool:
    """As a card's body is of the card, which also has the picture."""
    is_as_many = len(rows.members) == len(whole.members) and whole.members[0] in rows.members[0].iterancestors()
    return is_as_many and len(whole.columns) > len(rows.columns) and whole.score > 0.5 * rows.score


def _named(rows: Rows) -> float:
    kind = signature(rows.members[0])
    return 1.1 if _ROW_NAME.search(kind) else 1 if kind in ("div", "span", "a") else 1.05


def _spread(elements: list[Element]) -> list[Element]:
    return elements[:: math.ceil(len(elements) / _SAMPLE)]


def has_text(element: Element) -> bool:
    return any(str(text).strip() for text in element.itertext())
