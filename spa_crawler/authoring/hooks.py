"""Selectors that should outlive a redesign: from names that people chose, not those that a build made up."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from spa_crawler.extract.queries import compiled
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.rules import Selector

_MARKERS = ("itemprop", "data-testid", "data-test", "data-cy", "data-qa", "col-id", "data-field", "data-column")
_TELLING_ROLES = ("row", "listitem", "article", "option", "treeitem")
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*")
_MODULE = re.compile(r"([A-Za-z][A-Za-z-]*_[A-Za-z-]+__|_[A-Za-z-]+_)[\w-]{5,}")  # Card_title__x1B9z, _title_x1b9z_7
_GENERATED = re.compile(
    r"^(css|sc|jsx|svelte|astro|emotion|ng|chakra|mantine|m)[-_](?=\w)|^jss\d|\d{3}|\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]{2}"
    r"|^[a-z]{1,2}[A-Z]+[a-z]{0,2}[A-Z][A-Za-z]{0,3}$"
)
_UTILITY = re.compile(
    r"([mp][trblxyse]?|[wh]|(min|max)-[wh]|gap|space|z|col|cols|order|basis|grow|shrink|flex|grid|justify|items|align|self|"
    r"text|font|fw|fs|leading|tracking|bg|border|rounded|shadow|ring|opacity|overflow|d|float|top|left|right|bottom|"
    r"transition|duration|cursor|object|aspect|line-clamp|whitespace|divide)-.*"
    r"|flex|grid|block|inline(-.*)?|relative|absolute|fixed|sticky|border|rounded|shadow|truncate|underline|uppercase|"
    r"no-?style|unstyled|pointer|italic|hidden|container|clearfix|group|col|small|transition|"
    r"(.*[-_])?(active|selected|current|odd|even|first|last|open|focus(ed)?|hover|disabled|visible)|(is|has)-.*"
)
# A component kit's names say how a thing looks; the site's own say what it is.
_KITS = (".Mui", ".v-", ".mat-", ".mdc-", ".cdk-", ".ant-", ".el-", ".p-", ".ag-")
_ANCESTORS = 4


def hooks(element: Element) -> list[str]:
    """Simple selectors that match the element, the most telling first. The bare tag is not among them."""
    found = [
        f'[{name}="{value}"]' for name in _MARKERS if _is_chosen((value := element.get(name, "")).replace(".", "-"))
    ]
    for name in element.get("class", "").split():
        if module := _MODULE.fullmatch(name):
            found.append(f'[class*="{module[1]}"]')
        elif _is_chosen(name) and not _UTILITY.fullmatch(name):
            found.append(f".{name}")
    if element.get("role") in _TELLING_ROLES:
        found.append(f'[role="{element.get("role")}"]')
    return sorted(found, key=lambda hook: hook.startswith(_KITS))


def is_named_by_site(element: Element) -> bool:
    return any(not hook.startswith(_KITS) for hook in hooks(element))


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


def selector_for(wanted: Sequence[tuple[Element, Sequence[Element]]], *, many: bool) -> str | None:
    """A selector that finds, in each scope, just its elements: all of them if `many`, else the one as its first."""
    scope, elements = next((scope, elements) for scope, elements in wanted if elements)
    if elements[0] is scope:
        return "."
    inexact, is_text = None, elements[0].tag not in ("a", "img")
    for candidate in dict.fromkeys(_candidates(elements[0], scope)):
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


def _candidates(element: Element, scope: Element) -> Iterator[str]:
    tag = str(element.tag)
    own = [*_identity(element), *hooks(element)]
    own = [tag, *own] if tag == "h1" else own
    yield from own
    yield from (f"{tag}{hook}" for hook in own if hook != tag)
    if tag not in ("div", "span", "li", "p", "tr") or scope.getparent() is not None:
        yield tag
    lineage = [element]
    while (parent := lineage[-1].getparent()) is not None and parent is not scope:
        lineage.append(parent)
    anchors = [
        (distance, anchor)
        for distance, ancestor in islice(enumerate(lineage), 1, None)
        for anchor in (*_identity(ancestor), *hooks(ancestor)[:2], *_landmark(ancestor))
    ][: 3 * _ANCESTORS]
    for distance, anchor in anchors:
        for inner in (*own[:2], tag):
            yield f"{anchor} {inner}"
            yield " > ".join([anchor, *(str(step.tag) for step in lineage[distance - 1 : 0 : -1]), inner])
    # Rows often share their tag and class with a heading row or an empty one.
    is_page = scope.getparent() is None
    for kind in dict.fromkeys(f":has({signature(child)})" for child in element[:3] if is_page):
        yield from (f"{outer}{kind}" for outer in (*own[:2], tag, *(f"{anchor} {tag}" for _, anchor in anchors[:3])))
    label = element.getprevious()
    if label is not None and label.tag in ("dt", "th", "td") and is_page and '"' not in (text := text_of(label)):
        yield f'//{label.tag!s}[normalize-space()="{text}"]/following-sibling::{tag}[1]'
    yield _positional(element)
    for distance, anchor in anchors:
        yield " > ".join([anchor, *map(_positional, lineage[distance - 1 :: -1])])
    top = "html" if is_page else ":scope"
    yield " > ".join([top, *map(signature, reversed(lineage))])
    yield " > ".join([top, *map(_positional, lineage[:0:-1]), signature(element)])
    yield " > ".join([top, *map(_positional, reversed(lineage))])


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
def _is_chosen(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name)) and len(name) < 60 and not _GENERATED.search(name)


@lru_cache(maxsize=4096)
def _parsed(selector: str) -> Selector:
    return Selector.parse(selector)
