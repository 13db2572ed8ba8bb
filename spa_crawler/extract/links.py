"""The links that a page gives to follow."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spa_crawler.extract.document import Document
from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.jsonvalues import search
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.extract.values import as_text
from spa_crawler.model import Link, Record
from spa_crawler.rules import Follow, fill_template, placeholders
from spa_crawler.urls import without_anchor

_REFRESH = re.compile(
    r"""\s*(\d{1,9}|(?=\.))[\d.]*[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.DOTALL
)


def absolute(references: Iterable[str], document: Document) -> Iterator[str]:
    for url in map(document.resolve, dict.fromkeys(references)):
        if url:
            yield without_anchor(url) if "#" in url else url


def references_in(element: Element) -> list[str]:
    return [
        reference
        for link in element.iter("a", "area", "link")
        if (reference := link.get("href", link.get("xlink_href"))) is not None
        and is_followed(link.tag, link.get("rel"))
    ]


def is_followed(tag: object, rel: str | None) -> bool:
    return tag != "link" or "next" in (rel or "").lower().split()


def refresh_of(document: Document) -> tuple[int, str] | None:
    """The delay and target of a <meta> refresh or its header, if it leads to another page."""
    contents = [
        meta.get("content", "")
        for meta in document.root.iter("meta")
        if meta.get("http-equiv", "").lower() == "refresh"
    ]
    for content in (document.page.headers.get("refresh", ""), *contents):
        if found := _REFRESH.match(content):
            url = document.resolve(found[2] or found[3] or found[4] or "")
            if url and without_anchor(url) != without_anchor(document.url):
                return int(found[1] or 0), without_anchor(url)
    return None


def selected(follow: Follow, document: Document, gone: Sequence[Element]) -> Iterator[str]:
    """A selector may match a link, something that holds links, or an attribute."""
    assert follow.selector
    xpath = follow.selector.xpath
    for node in (node for root in (*gone, document.root) for node in document.select(xpath, root)):
        if isinstance(node, str):
            yield from filter(None, [node.strip()])
        elif isinstance(node, Element):
            yield from _references_of(node, is_xml=document.names is not None)


def _references_of(element: Element, is_xml: bool) -> list[str]:
    own = element.get("href", element.get("src") if element.tag in ("iframe", "frame") else None)
    if own is not None:
        return [own]
    if is_xml and not len(element):
        return list(filter(None, [text_of(element)]))
    # Such as the label inside a "next" link.
    around = [reference for link in element.iterancestors("a") if (reference := link.get("href")) is not None]
    return references_in(element) or around[:1]


def from_json(follow: Follow, document: Document) -> Iterator[str]:
    assert follow.json
    if document.format == "json" or not document.responses:
        sources = [document]
    else:
        sources = [reply for reply in document.responses if reply.format == "json"]
    for source in sources:
        found = search(follow.json, source.json())
        for value in found if isinstance(found, list) else [found]:
            if value is not None and value is not False and value != "":
                yield from _filled(follow, value)


def _filled(follow: Follow, value: Any) -> Iterator[str]:
    if not follow.template:
        if not isinstance(value, str):
            raise Unreadable("not a URL", f"{quoted(value)} is not a URL. Add a `template` to put it in")
        yield value
        return
    names = placeholders(follow.template)
    values = value if isinstance(value, Mapping) else dict.fromkeys(names, value)
    for name in names:
        if name not in values or isinstance(values[name], list | dict):
            raise Unreadable("template not filled", f"{quoted(value)} has no single value for {{{name}}}")
    if all(values[name] not in (None, "") for name in names):
        yield fill_template(follow.template, {name: as_text(values[name]) for name in names})


def from_field(follow: Follow, document: Document, records: Iterable[Record]) -> Iterator[Link]:
    for record in records:
        value = record.get(follow.field or "")
        references = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str) and one]
        for url in absolute(references, document):
            yield Link(url, carried={name: record.get(name) for name in follow.carry}, named=True)
