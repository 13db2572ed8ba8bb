"""Telling a page's content from the site's frame, and from what nobody sees."""

import re
from functools import lru_cache

from spa_crawler.extract.queries import compiled
from spa_crawler.extract.trees import Element

_UNSEEN = ("script", "style", "template", "noscript", "svg", "head", "select", "iframe")
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader")
_NOT_DISPLAYED = re.compile(r"display:\s*none")
_TAGS = ("nav", "aside", "footer", "form", "dialog")
_ROLES = ("navigation", "banner", "contentinfo", "menu", "menubar", "tablist", "complementary", "toolbar")
_WORDS = (
    "nav",
    "navbar",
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
_CONTENT = './/main | .//*[@role="main" or @role="columnheader"] | .//thead | .//tr[th][td]'
_OWN_WORDS = ".//text()[normalize-space()][not(ancestor::a or ancestor::script or ancestor::style or ancestor::head)]"


def is_unseen(element: Element) -> bool:
    return (
        element.tag in _UNSEEN
        or element.get("aria-hidden") == "true"
        or element.get("hidden") is not None
        or bool(_FOR_SCREEN_READERS.search(element.get("class", "")))
    )


def is_hidden(element: Element) -> bool:
    return is_unseen(element) or bool(_NOT_DISPLAYED.search(element.get("style", "")))


def is_furniture(element: Element) -> bool:
    """A name such as "has-footer" or a role chosen amiss is overruled by what the element holds."""
    if element.tag in ("html", "body", "main"):
        return False
    if element.tag == "header":
        return not any(ancestor.tag in ("main", "article", "li", "section") for ancestor in element.iterancestors())
    names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
    is_named_so = any(name.startswith(_WORDS) or name.endswith(_WORDS) for name in names)
    if not (is_named_so or element.tag in _TAGS or element.get("role") in _ROLES):
        return False
    if element.tag in ("nav", "aside"):
        return True
    if compiled(_CONTENT)(element) or next(element.iter("h1"), None) is not None:
        return False
    return element.tag == "footer" or _unlinked(element) <= 0.6 * _unlinked(element.getroottree().getroot())


def in_furniture(element: Element) -> bool:
    return any(map(is_furniture, element.iterancestors()))


@lru_cache(maxsize=256)
def _unlinked(element: Element) -> int:
    """The length of the text outside links. Menus have next to none."""
    return sum(len(text.strip()) for text in compiled(_OWN_WORDS)(element))
