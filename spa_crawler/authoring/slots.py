"""Lining up the children of several elements of one build, so that each slot holds the same thing in all."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from spa_crawler.authoring.furniture import is_furniture, is_unseen
from spa_crawler.authoring.hooks import column_marks, is_named_by_site, signature
from spa_crawler.authoring.tables import is_cell, is_term
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

Slot = list[list[Element]]  # For each row, or page.

_MOST_FIXED = 4  # More siblings of one kind than this are a list, even if every row has as many.
_TAGS = re.compile("tag|chip|keyword|categor|label|topic|genre", re.IGNORECASE)
_ONE_OF_MANY = re.compile(r"(tag|chip|badge|item|keyword)(-root)?\W*$", re.IGNORECASE)


def slots_in(slot: Slot, *, whole_pages: bool, headed: bool = False) -> list[Slot]:
    """In document order. The children of a `headed` slot are cells, whatever their markup."""
    families = [
        (number, [child for child in parent if not is_unseen(child) or is_cell(child)])
        for number, parents in enumerate(slot)
        for parent in parents
    ]
    kinds = [list(map(_kind, children)) for _, children in families]
    counts = list(map(Counter, kinds))
    lists = set() if headed else _lists(families, kinds, counts, whole_pages)
    # Classes may tell a row's state. Where every row has the same tags in the same order, the place says more.
    by_place = not lists and len({tuple(child.tag for child in children) for _, children in families}) == 1
    by_place = headed or (by_place and not whole_pages and not _is_shuffled(kinds))
    found: dict[Hashable, Slot] = {}
    for (number, children), own_kinds, count in zip(families, kinds, counts, strict=True):
        seen: Counter[str] = Counter()
        for place, (child, kind) in enumerate(zip(children, own_kinds, strict=True)):
            seen[kind] += 1
            if _is_label(child, whole_pages) or (whole_pages and _is_beside_the_point(child, count[kind])):
                continue
            key: Hashable = kind if kind in lists else place if by_place else (kind, seen[kind])
            if term := term_of(child, whole_pages):
                key = ("term", term)  # A labelled value is the same one wherever it stands.
            elif is_cell(child):
                key = next(iter(column_marks(child)), place)
            if key not in found:
                found[key] = [[] for _ in slot]
            found[key][number].append(child)
    return list(found.values())


def term_of(element: Element, whole_pages: bool) -> str:
    before = element.getprevious()
    return text_of(before) if before is not None and _is_label(before, whole_pages) else ""


def _is_label(element: Element, whole_pages: bool) -> bool:
    return element.tag == "dt" or (whole_pages and is_term(element))


def _kind(element: Element) -> str:
    """Where nothing has a name, utility classes still tell one thing from another."""
    kind = signature(element)
    return kind if is_named_by_site(element) or _ONE_OF_MANY.search(kind) else f"{kind} {element.get('class', '')}"


def _is_shuffled(kinds: Sequence[Sequence[str]]) -> bool:
    """Whether one kind of child stands in different places, as when rows lack different parts."""
    places = {(kind, place) for own in kinds for place, kind in enumerate(own) if own.count(kind) == 1}
    return len(places) > len({kind for kind, _ in places})


def _lists(
    families: Sequence[tuple[int, list[Element]]],
    kinds: Sequence[Sequence[str]],
    counts: Sequence[Counter[str]],
    whole_pages: bool,
) -> set[str]:
    examples = {
        kind: child
        for (_, children), own in zip(families, kinds, strict=True)
        for child, kind in zip(children, own, strict=True)
    }

    def found() -> Iterator[str]:
        for kind, child in examples.items():
            sizes = {count[kind] for count in counts} - {0}
            if max(sizes) == 1 or is_cell(child):
                continue
            is_listed = child.tag in ("li", "a", "img", "tr") or bool(_ONE_OF_MANY.search(kind))
            is_tags = _TAGS.search(f"{kind} {signature(next(child.iterancestors()))}")
            if child.tag in ("li", "a") and len(sizes) == 1 and len(counts) > 4 and not is_tags:
                is_listed = False  # Facts, such as an address and a phone number.
            is_repeated = whole_pages and ((max(sizes) > 2 and child.get("class")) or any(map(is_term, child.iter())))
            if is_listed or is_repeated or len(sizes) > 1 or max(sizes) > _MOST_FIXED:
                yield kind

    return set(found())


def _is_beside_the_point(element: Element, alike: int) -> bool:
    """Controls, and the tiles that advertise other pages."""
    is_tile = alike > 2 and all(next(element.iter(tag), None) is not None for tag in ("a", "img"))
    has_title = element.tag == "header" and next(element.iter("h1"), None) is not None
    return is_tile or element.tag == "button" or (is_furniture(element) and not has_title)
