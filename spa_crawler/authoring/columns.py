"""The values that rows, or pages of one kind, have in common."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from spa_crawler.authoring.hooks import hooks, signature
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_UNSEEN = ("script", "style", "template", "noscript", "svg", "head", "select", "iframe")
_FURNITURE = ("nav", "aside", "footer", "form", "dialog")
_FURNITURE_ROLES = ("navigation", "banner", "contentinfo", "menu", "menubar", "tablist", "complementary", "toolbar")
_FURNITURE_WORDS = (
    "nav",
    "menu",
    "sidebar",
    "breadcrumb",
    "paginat",
    "pager",
    "footer",
    "toolbar",
    "cookie",
    "skiplink",
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NO_PAGE = re.compile(r"#?$|javascript:|mailto:|tel:")
_ONE_OF_MANY = re.compile(r"\.(tag|chip|keyword)$")  # Even if the pages seen have one each.
_MOST_FIXED = 4  # More siblings of one kind than this are a list, even if every row has as many.

_Path = tuple[str, ...]


@dataclass(frozen=True)
class Column:
    attribute: str | None
    cells: list[list[Element]]  # For each row.

    @property
    def first(self) -> Element:
        return next(elements[0] for elements in self.cells if elements)

    @property
    def many(self) -> bool:
        is_listed = not self.attribute and any(
            _ONE_OF_MANY.search(signature(one))
            for one in (self.first, *islice(self.first.iterancestors(), 1))
            if len(one) < 2
        )
        return is_listed or any(len(elements) > 1 for elements in self.cells)

    @property
    def values(self) -> list[tuple[str, ...]]:
        return [tuple(map(self.read, elements)) for elements in self.cells]

    @property
    def filled(self) -> float:
        return sum(map(bool, self.cells)) / len(self.cells)

    def read(self, element: Element) -> str:
        return element.get(self.attribute, "") if self.attribute else text_of(element)


def is_furniture(element: Element) -> bool:
    """Part of the site's frame rather than of this page's content."""
    if element.tag in ("html", "body", "main"):
        return False
    if element.tag == "header":
        return not any(ancestor.tag in ("main", "article", "li", "section") for ancestor in element.iterancestors())
    names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
    is_named_so = any(name.startswith(_FURNITURE_WORDS) or name.endswith(_FURNITURE_WORDS) for name in names)
    is_marked = element.tag in _FURNITURE or element.get("role") in _FURNITURE_ROLES
    return (is_marked or is_named_so) and next(element.iter("main", "h1"), None) is None


def is_term(cell: Element) -> bool:
    """The first half of a label and its value."""
    is_first_of_two = cell.getprevious() is None and len(list(islice(cell.itersiblings(), 2))) == 1
    return cell.tag == "dt" or (cell.tag in ("th", "td") and is_first_of_two)


def columns_of(rows: Sequence[Element], *, whole_pages: bool = False) -> list[Column]:
    """In document order, without those that are rare, that never differ, or that repeat another."""
    sizes: defaultdict[_Path, set[int]] = defaultdict(set)
    for row in rows:
        _count_siblings(row, (), sizes)
    found: dict[tuple[_Path, str | None], Column] = {}
    for number, row in enumerate(rows):
        for path, attribute, element in _valued(row, (), (), sizes, whole_pages):
            if (path, attribute) not in found:
                found[path, attribute] = Column(attribute, [[] for _ in rows])
            found[path, attribute].cells[number].append(element)
    kept: dict[tuple[tuple[str, ...], ...], Column] = {}
    for column in found.values():
        values = tuple(column.values)
        if column.filled >= 0.2 and (len(set(values)) > 1 or len(rows) == 1):
            kept.setdefault(values, column)
    return list(kept.values())


def _count_siblings(element: Element, kinds: _Path, sizes: defaultdict[_Path, set[int]]) -> None:
    children = [(child, signature(child)) for child in element if child.tag not in _UNSEEN]
    for kind, size in Counter(kind for _, kind in children).items():
        sizes[*kinds, kind].add(size)
    for child, kind in children:
        _count_siblings(child, (*kinds, kind), sizes)


def _valued(
    element: Element, kinds: _Path, path: _Path, sizes: dict[_Path, set[int]], whole_pages: bool
) -> Iterator[tuple[_Path, str | None, Element]]:
    """Each value within the element, by a path that is the same in every row."""
    if element.tag == "img" and element.get("src", "").partition(":")[0] not in ("", "data", "blob"):
        yield path, "src", element
    has_own_text = any(text and text.strip() for text in (element.text, *(child.tail for child in element)))
    is_leaf = (has_own_text and not any(map(hooks, element.iterdescendants()))) or element.tag in _HEADINGS
    if (is_leaf or (has_own_text and not any(map(text_of, element)))) and text_of(element):
        yield path, None, element
    if element.tag == "a" and not whole_pages and not _NO_PAGE.match(element.get("href", "#")):
        yield path, "href", element
    seen: Counter[str] = Counter()
    for child in element:
        if child.tag in _UNSEEN or child.get("aria-hidden") == "true":
            continue
        kind = signature(child)
        seen[kind] += 1
        counts = sizes[*kinds, kind]
        if whole_pages and _is_beside_the_point(child, max(counts)):
            continue
        is_cell = child.tag in ("td", "th", "dd") or "cell" in child.get("role", "")
        is_fixed = is_cell or (len(counts) == 1 and max(counts) <= _MOST_FIXED and child.tag not in ("li", "a", "img"))
        if whole_pages and not is_cell and max(counts) > 2 and (kind != child.tag or "-" in kind):
            is_fixed = False
        step = f"{kind} {seen[kind]}" if is_fixed and (is_cell or not _is_plural(child, max(counts))) else kind
        term = child.getprevious() if whole_pages and is_cell else None
        # A labelled value is the same one on every page, wherever it stands.
        way = (f"term {text_of(term)}",) if term is not None and is_term(term) else (*path, step)
        for inner in _valued(child, (*kinds, kind), way, sizes, whole_pages):
            if inner[1] or not is_leaf:
                yield inner


def _is_beside_the_point(element: Element, alike: int) -> bool:
    """Controls, labels, and the tiles that advertise other pages."""
    is_tile = alike > 2 and all(next(element.iter(tag), None) is not None for tag in ("a", "img"))
    is_ornament = element.tag == "button" or "avatar" in signature(element).lower()
    return is_tile or is_ornament or is_term(element) or is_furniture(element)


def _is_plural(element: Element, count: int) -> bool:
    return count > 1 and any(word in signature(element).lower() for word in ("tag", "chip", "badge", "item"))
