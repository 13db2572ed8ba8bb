"""Building HTML as a tree, so that text from a site can only ever be text."""

from collections.abc import Collection, Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

from spa_crawler.text import printable, redact

Content = Element | str

_LONGEST_TEXT = 600


def tag(name: str, /, *children: Content, **attributes: object) -> Element:
    """An element from "name" or "name.class". An underscore in an attribute's name stands for a hyphen."""
    name, _, kind = name.partition(".")
    element = Element(name, {key.replace("_", "-"): str(value) for key, value in attributes.items()})
    if kind:
        element.set("class", kind)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def link(url: str) -> Content:
    return tag("a", url, href=url, rel="noreferrer") if url.startswith(("http://", "https://")) else url


def table(headings: Sequence[str], rows: Iterable[Sequence[Content]]) -> Element:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div.table", tag("table", head, body))


def document(title: str, style: str, body: Element, secrets: Collection[str]) -> str:
    """The whole page. It hides the secrets, runs no script and loads nothing."""
    heading = tag("title", title)
    for element in (heading, *body.iter()):
        element.text = _shown(element.text or "", secrets)
        element.tail = _shown(element.tail or "", secrets)
        if (address := element.get("href")) and printable(redact(address, secrets)) != address:
            del element.attrib["href"]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        heading,
        tag("style", style),
    )
    return f"<!doctype html>\n{tostring(tag('html', head, body, lang='en'), encoding='unicode', method='html')}\n"


def _shown(text: str, secrets: Collection[str]) -> str:
    text = printable(redact(text, secrets))
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
