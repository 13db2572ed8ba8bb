"""Selectors that should outlive a redesign: from names that people chose, not those that a build made up."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from spa_crawler.extract.queries import compiled
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.rules import Selector

_MARKERS = ("itemprop", "data-testid", "data-test", "data-cy", "data-qa")
_COLUMN_MARK = re.compile(r"(?!aria-label$)(.*-)?(field|column|col(umn)?-?(id|key|name|index)|label)")
_TELLING_ROLES = ("row", "listitem", "article", "option", "treeitem", "main")
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*")
# Card_title__x1B9z, _title_x1b9z_7, card--title---x1B9z
_MODULE = re.compile(r"([A-Za-z][A-Za-z_-]*?(?:---|___)|[A-Za-z][A-Za-z-]*_[A-Za-z-]+__|_[A-Za-z-]+_)[\w-]{5,}")
# authorName_yefp and tag_zVej, but not post_date or post_Date
_SHORT_MODULE = re.compile(r"([a-z]+[A-Z][A-Za-z]*_|[a-z]+_(?![A-Za-z][a-z]+\d*$))[\w-]{4}")
_GENERATED = re.compile(
    r"^(css|sc|jsx|svelte|astro|emotion|ng|chakra|mantine|m)[-_](?=\w)|^jss\d|\d{3}|\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]{2}"
    r"|^[a-z]{1,2}[A-Z]+[a-z]{0,2}[A-Z][A-Za-z]{0,3}$"
)
_UTILITY = re.compile(
    r"(position|display|col|offset|[mp][trblxyse]?|[wh]|(min|max)-[wh]|gap|space|z|cols|order|basis|grow|shrink|flex|grid|justify|items|align|self|"
    r"text|font|fw|fs|leading|tracking|bg|border|rounded|shadow|ring|opacity|overflow|d|float|top|left|right|bottom|"
    r"margin|padding|transition|duration|cursor|object|aspect|line-clamp|whitespace|divide)-.*"
    r"|flex|grid|block|inline(-.*)?|relative|absolute|fixed|sticky|border|rounded|shadow|truncate|underline|uppercase|"
    r"no-?style|unstyled|pointer|italic|hidden|container|clearfix|group|col|small|transition|"
    r"(.*[-_])?(active|selected|current|odd|even|first|last|open|focus(ed)?|hover|disabled|visible)|(is|has)-.*|.*(Visible|Selected|Active)"
)
# A component kit's names say how a thing looks; the site's own say what it is.
_KIT = re.compile(r"\.(Mui|bp\d|(?!js-)[a-z]{1,2}-|(mat|mdc|cdk|ant|van|ivu|cds|pf|arco|semi|btn|alert|badge)[-_])")
_STYLED = re.compile(r"(\bsc-\w+(?:-\d+)?) [A-Za-z]{5,7}(?!\S)")  # A hash of the style follows the component's own.
_CELL_LOOK = re.compile("sort|type|align|numeric|fix|ellipsis|wrap|left|right|center")
_MARK_VALUE = re.compile(r"[\w. -]+")
_ANCESTORS = 4


def hooks(element: Element) -> list[str]:
    """Simple selectors that match the element, the most telling first. The bare tag is not among them."""
    names, role = element.keys(), element.get("role")
    if not names:
        return []
    marks = [(name, element.get(name, "")) for name in names if name in _MARKERS] + column_marks(element)
    found = [f'[{name}="{value}"]' for name, value in marks if _is_chosen(re.sub("[. ]", "-", value))]
    return [*found, *_class_hooks(element.get("class", "")), *([f'[role="{role}"]'] if role in _TELLING_ROLES else ())]


def column_marks(element: Element) -> list[tuple[str, str]]:
    """The attributes by which a grid says which column a cell is in. A name comes before a number."""
    marks = [(name, value) for name, value in element.items() if _is_column_mark(name) and value]
    return sorted(marks, key=lambda mark: mark[1].isdecimal())


def is_of_kit(hook: str) -> bool:
    return bool(_KIT.match(hook))


def is_named_by_site(element: Element) -> bool:
    return not all(map(is_of_kit, hooks(element)))


def signature(element: Element) -> str:
    """The same for siblings of one kind."""
    return f"{element.tag!s}{next(iter(hooks(element)), '')}"


def keyed(selector: str) -> dict[str, str]:
    """The selector in a field's or step's long form."""
    return {"xpath" if selector.startswith(("/", "./")) or selector == "." else "css": selector}


def select(selector: str, within: Element) -> list[Element]:
    """As a rule would, in the page or in a row."""
    parsed = _parsed(selector)
    return list(compiled(parsed.xpath if within.getparent() is None else parsed.row_xpath)(within))


def selector_for(
    wanted: Sequence[tuple[Element, Sequence[Element]]], *, many: bool, labels: bool = False
) -> str | None:
    """A selector that finds, in each scope, just its elements: all of them if `many`, else the one as its first.

    It is "." for the scope itself. Else it is CSS, which can be joined, unless `labels` allows an XPath by a label.
    """
    scope, elements = next((scope, elements) for scope, elements in wanted if elements)
    if elements[0] is scope:
        return "."
    inexact, is_text = None, elements[0].tag not in ("a", "img")
    for candidate in dict.fromkeys(_candidates(elements[0], scope, many, labels)):
        is_exact = True
        for within, expected in wanted:
            found = select(candidate, within)
            if not expected and is_text:  # An empty cell gives no value, as it should.
                found = list(filter(text_of, found))
            if (found if many else found[:1]) != list(expected):
                break
            is_exact &= len(found) == len(expected)
        else:
            if is_exact:
                return candidate
            inexact = inexact or candidate
    return inexact


def shared_selector(element: Element) -> str | None:
    """One that finds this element alone, without the id or classes that may be this page's own."""
    root = element.getroottree().getroot()
    plain = [*_landmark(element), *([f'[role="{role}"]'] if (role := element.get("role")) in _TELLING_ROLES else ())]
    return next((selector for selector in plain if select(selector, root) == [element]), None)


def _candidates(element: Element, scope: Element, many: bool, labels: bool) -> Iterator[str]:
    tag = str(element.tag)
    own = [*_identity(element), *hooks(element)]
    own = [tag, *own] if tag == "h1" else [hook for hook in own if tag != "td" or not _CELL_LOOK.search(hook)]
    lineage = [element]
    while (parent := lineage[-1].getparent()) is not None and parent is not scope:
        lineage.append(parent)
    # Other rows may have the like in another column.
    for cell in lineage[1:] if scope.getparent() is not None else ():
        for name, value in column_marks(cell)[:1]:
            yield from (f'[{name}="{value}"] {inner}' for inner in (*own[:1], tag) if _MARK_VALUE.fullmatch(value))
    yield from own
    yield from (f'[{name}="{value}"]' for name, value in column_marks(element) if _MARK_VALUE.fullmatch(value))
    yield from (f"{tag}{hook}" for hook in own if hook != tag)
    if tag not in ("div", "span", "li", "p", "tr") or scope.getparent() is not None:
        yield tag
    anchors = [
        (distance, anchor)
        for distance, ancestor in islice(enumerate(lineage), 1, None)
        for anchor in (*_identity(ancestor), *hooks(ancestor)[:2], *_numbered_cell(ancestor), *_landmark(ancestor))
    ][: 3 * _ANCESTORS]
    for distance, anchor in anchors:
        for inner in (*own[:2], tag):
            yield f"{anchor} {inner}"
            yield " > ".join([anchor, *(str(step.tag) for step in lineage[distance - 1 : 0 : -1]), inner])
    is_page = scope.getparent() is None
    yield from _by_label(element, lineage, is_page) if labels else ()
    if is_page and many:
        yield from _without_odd_rows(element, own, [anchor for _, anchor in anchors])
    # A utility class says little, but unlike a position it does not pass to a neighbour when an element is absent.
    classes = [name for name in element.get("class", "").split() if _PLAIN_NAME.fullmatch(name)]
    utilities = [name for name in classes if _UTILITY.fullmatch(name)] if tag not in ("td", "th") else []
    yield from (f"{tag}.{name}" for name in utilities)
    yield from [f"{tag}.{'.'.join(utilities)}"] if utilities else ()
    yield _positional(element)
    for distance, anchor in anchors:
        yield " > ".join([anchor, *map(_positional, lineage[distance - 1 :: -1])])
    top = "html" if is_page else ":scope"
    yield " > ".join([top, *map(signature, reversed(lineage))])
    yield " > ".join([top, *map(_positional, lineage[:0:-1]), signature(element)])
    yield " > ".join([top, *map(_positional, reversed(lineage))])
    yield " > ".join([top, *map(_positional, lineage[:0:-1]), tag])
    yield from (f"{tag}.{name}" for name in classes)
    yield from (f"{tag}.{name}" for name in [".".join(classes)] if name)
    for distance, ancestor in islice(enumerate(lineage), 1, _ANCESTORS):
        steps = [str(step.tag) for step in lineage[distance - 1 :: -1]]
        names = filter(_PLAIN_NAME.fullmatch, ancestor.get("class", "").split())
        yield from (" > ".join([f".{name}", *steps]) for name in names)


def _without_odd_rows(row: Element, own: Sequence[str], anchors: Sequence[str]) -> Iterator[str]:
    """Rows often share their tag and class with a heading row, an empty one or one that spans the columns."""
    tag = str(row.tag)
    outers = [*own[:2], tag, *(f"{anchor} > {tag}" for anchor in anchors[:3])]
    outers += [f"{anchor} {inner}" for anchor in anchors[:4] for inner in (*own[:1], tag)]
    tests = [f":has(> {signature(child)})" for child in row[:3]]
    tests += [f':has(> [role="{role}"])' for child in row[:1] if (role := child.get("role", "")).isalpha()]
    tests += [f":not({hook})" for before in islice(row.itersiblings(preceding=True), 2) for hook in hooks(before)]
    tests += [f":has(> :nth-child({len(row)}))", ':not([aria-hidden="true"])', ":not(:first-child)"]
    return (f"{outer}{test}" for test in dict.fromkeys(tests) for outer in outers)


def _by_label(element: Element, lineage: Sequence[Element], is_page: bool) -> Iterator[str]:
    for distance, step in enumerate(lineage[:3]):
        label = step.getprevious()
        text = text_of(label) if label is not None and (is_page or label.tag == "dt") else ""
        if (
            label is not None
            and 0 < len(text) < 40
            and '"' not in text
            and (label.tag in ("dt", "th") or label.getprevious() is None)
        ):
            inner = f"//{element.tag!s}" if distance else ""
            yield f'.//{label.tag!s}[normalize-space()="{text}"]/following-sibling::{step.tag!s}[1]{inner}'[is_page:]


def _numbered_cell(element: Element) -> list[str]:
    if element.tag in ("td", "th"):
        return [_positional(element)]
    return [f'[{name}="{value}"]' for name, value in column_marks(element) if value.isdecimal()][:1]


def _identity(element: Element) -> list[str]:
    name = element.get("id", "")
    return [f"#{name}"] if _is_chosen(name) and not re.search(r"\d", name) else []


def _landmark(element: Element) -> list[str]:
    return [] if element.tag in ("div", "span", "body") else [str(element.tag)]


def _positional(element: Element) -> str:
    before = sum(1 for _ in element.itersiblings(str(element.tag), preceding=True))
    is_alone = not before and next(element.itersiblings(str(element.tag)), None) is None
    return str(element.tag) if is_alone else f"{element.tag!s}:nth-of-type({before + 1})"


@lru_cache(maxsize=4096)
def _class_hooks(classes: str) -> tuple[str, ...]:
    found = []
    for name in _STYLED.sub(r"\1", classes).split():
        if module := _MODULE.fullmatch(name) or _SHORT_MODULE.fullmatch(name):
            found.append(f'[class*="{module[1]}"]')
        elif _is_chosen(name) and not _UTILITY.fullmatch(name):
            found.append(f".{name}")
    return tuple(sorted(found, key=lambda hook: ("--" in hook, is_of_kit(hook))))


@lru_cache(maxsize=4096)
def _is_column_mark(name: str) -> bool:
    return bool(_COLUMN_MARK.fullmatch(name))


@lru_cache(maxsize=4096)
def _is_chosen(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name)) and len(name) < 60 and not _GENERATED.search(name)


@lru_cache(maxsize=4096)
def _parsed(selector: str) -> Selector:
    return Selector.parse(selector)
