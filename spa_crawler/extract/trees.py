"""Parsing XML into trees without namespaces, within the stated limits."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, TypeAlias

from lxml import etree

from spa_crawler.extract.faults import Unreadable
from spa_crawler.limits import MAX_DOM_DEPTH, MAX_DOM_NODES

if TYPE_CHECKING:
    Element: TypeAlias = etree._Element
else:
    Element = etree._Element

_UNSAFE_IN_NAME = re.compile(r"[^a-z0-9_.\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff-]")
_USUAL_DEPTH = 50
_DEEPER_THAN_USUAL = etree.XPath(f"boolean({'/*' * _USUAL_DEPTH})")
_TOO_DEEP = etree.XPath(f"boolean({'/*' * (MAX_DOM_DEPTH + 1)})")
_PARSER = etree.XMLParser(
    encoding="utf-8",
    huge_tree=True,
    collect_ids=False,
    remove_comments=True,
    remove_pis=True,
    resolve_entities="internal",
)


def safe_name(name: str) -> str:
    """An HTML name as a tree holds it: in lower case, and with "_" for what XML forbids."""
    name = _UNSAFE_IN_NAME.sub("_", name.lower())
    return f"_{name}" if name[:1] in "0123456789.-" else name


def too_deep() -> Unreadable:
    return Unreadable("page too deep", f"elements are nested more than {MAX_DOM_DEPTH:,} deep")


def too_large() -> Unreadable:
    return Unreadable("page too large", f"it has more than {MAX_DOM_NODES:,} elements")


def parse_xml(markup: bytes) -> Element:
    """Parse UTF-8. Nothing outside the document is ever loaded."""
    if len(markup) > MAX_DOM_NODES * len("<a/>") and markup.count(b"<") - markup.count(b"</") > MAX_DOM_NODES:
        raise too_large()
    try:
        root = etree.fromstring(markup, _PARSER)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise too_deep() from None
        raise Unreadable("not XML", f"not well-formed XML: {error.msg}") from None
    if _DEEPER_THAN_USUAL(root) and _TOO_DEEP(root):
        raise too_deep()
    return root


def strip_namespaces(root: Element) -> dict[str, str]:
    """Give every element and attribute its local name, and return the new name for each way to spell an old one.

    Where a feed has both `title` and `media:title`, the second becomes `media_title`, so that the two stay apart.
    """
    elements = list(root.iter(etree.Element))
    prefixes: defaultdict[str, set[str | None]] = defaultdict(set)
    for element in elements:
        prefixes[_local(element.tag)].add(element.prefix)
    names: dict[str, str] = {}
    for element in elements:
        name, prefix = _local(element.tag), element.prefix
        written = f"{prefix}_{name}" if prefix else name
        clashes = prefix not in (None, root.prefix) and not prefixes[name].isdisjoint((None, root.prefix))
        element.tag = names[written] = written if clashes else name
        for attribute in element.keys():  # noqa: SIM118
            local = _local(attribute)
            if local not in element.attrib:
                element.set(local, element.attrib.pop(attribute))
            names[f"@{local}"] = names[f"@{local.lower()}"] = local
    etree.cleanup_namespaces(root)
    names |= {name: name for written, name in names.items() if not written.startswith("@")}
    return {written.lower(): name for written, name in names.items()} | names


def _local(name: object) -> str:
    return str(name).rpartition("}")[2]
