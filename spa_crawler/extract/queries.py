"""Compiling XPath once, and fitting its names to a document."""

import re
from collections.abc import Mapping
from functools import lru_cache

from lxml import etree

_NAME = re.compile(r"""'[^']*'|"[^"]*"|(@?)([^\W\d][\w.-]*+)(?!\s*(?:\(|::))""")
_STARTS_WITH_CLASS = re.compile(
    r"/descendant::\*\[contains\(@class, ('[^']*')\) and "
    r"contains\(concat\(' ', normalize-space\(@class\), ' '\), '[^']*'\)\]"
)
_OPERATORS = ("and", "or", "div", "mod")
_LAST_ATTRIBUTE = re.compile(r"([^|]*[^/|])/@([\w.:-]+)")


@lru_cache(maxsize=2048)
def compiled(xpath: str) -> etree.XPath:
    return etree.XPath(xpath, regexp=False, smart_strings=False)


@lru_cache(maxsize=2048)
def compiled_for_small_pages(xpath: str) -> etree.XPath:
    """The same query, but one that starts with a class tests only the elements whose attribute holds its name.

    That is three times faster, but quadratic in the number of matches.
    """
    if found := _STARTS_WITH_CLASS.match(xpath):
        xpath = f"(/descendant::*/@class[contains(., {found[1]})]/parent::*){xpath.removeprefix('/descendant::*')}"
    return compiled(xpath)


def renamed(xpath: str, names: Mapping[str, str]) -> str:
    """The XPath with the names that `strip_namespaces` gave. CSS selectors arrive in lower case."""

    def rename(found: re.Match[str]) -> str:
        mark, name = found.groups()
        if name is None or name in _OPERATORS:
            return found[0]
        return str(mark + names.get(mark + name, name))

    return _NAME.sub(rename, xpath)


@lru_cache(maxsize=256)
def split_attribute(xpath: str) -> tuple[str, str | None]:
    """For an XPath that ends in an attribute, the path to its element and its name."""
    found = _LAST_ATTRIBUTE.fullmatch(xpath)
    return (found[1], found[2]) if found else (xpath, None)
