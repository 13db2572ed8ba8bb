"""Parsing XML into trees without namespaces, within the stated limits."""

from collections import defaultdict
from typing import TYPE_CHECKING, TypeAlias

from lxml import etree

from spa_crawler.extract.faults import Unreadable
from spa_crawler.limits import MAX_DOM_DEPTH, MAX_DOM_NODES
from spa_crawler.rules.css_tests import safe_name

if TYPE_CHECKING:
    Element: TypeAlias = etree._Element
else:
    Element = etree._Element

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
            if local != attribute:
                prefixed = safe_name(f"{_prefix(attribute, element)}:{local}")
                names[f"@{prefixed}"] = prefixed
                element.set(prefixed, value := element.attrib.pop(attribute))
                element.set(local, element.get(local, value))
            names[f"@{local}"] = names[f"@{local.lower()}"] = local
    etree.cleanup_namespaces(root)
    names |= {name: name for written, name in names.items() if not written.startswith("@")}
    return {written.lower(): name for written, name in names.items()} | names


def _prefix(attribute: str, element: Element) -> str:
    uri = attribute[1:].rpartition("}")[0]
    return next((prefix for prefix, known in element.nsmap.items() if prefix and known == uri), "xml")


def _local(name: object) -> str:
    return str(name).rpartition("}")[2]
