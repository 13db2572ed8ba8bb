"""Finding what a field points at, before it is given a type."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from spa_crawler.extract.document import Document
from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.html5 import parse_html
from spa_crawler.extract.jsonvalues import parse_json, search
from spa_crawler.extract.queries import split_attribute
from spa_crawler.extract.texts import collapse, raw_text, text_of
from spa_crawler.extract.trees import Element
from spa_crawler.extract.values import as_text, truth
from spa_crawler.limits import MAX_REGEX_SECONDS
from spa_crawler.rules import Field, Selector

_FLAGS = frozenset({"checked", "selected", "disabled", "readonly", "required", "multiple", "open", "hidden"})
WHOLE = object()


class Text(str):
    """Text that stood in markup, as opposed to a string in JSON."""

    __slots__ = ()


class Place(NamedTuple):
    """An element, a text or a JSON value, and the document that it is in."""

    document: Document
    item: Any = WHOLE


class Setting(NamedTuple):
    """What a field can read apart from its row."""

    page: Document
    content: Document  # The page, or the frame in it that the rule reads.
    carried: Mapping[str, Any]
    has_steps: bool = False


def starts(field: Field, name: str, row: Place, setting: Setting) -> list[Place]:
    """Where the search for a field begins."""
    if field.response:
        replies = [Place(reply) for reply in setting.page.responses if field.response.matches(reply.url)]
        # Steps are taken for what they bring; otherwise a page asks for its own data first.
        return replies[::-1] if setting.has_steps and not field.many and name else replies
    match field.source:
        case None:
            return [row]
        case "page":
            return [Place(setting.content)]
        case "url":
            return [Place(setting.page, setting.page.url)]
        case "time":
            moment = datetime.fromtimestamp(setting.page.page.fetched_at, UTC)
            return [Place(setting.page, moment.isoformat(timespec="seconds"))]
    return [Place(setting.page, setting.carried[name])] if name in setting.carried else []


def matches(field: Field, selector: Selector | None, start: Place) -> list[Any]:
    """The elements or attribute values that one selector gives; without one, the start itself."""
    document, item = start
    attribute = field.attr
    if selector is None:
        found = [document.root if item is WHOLE and attribute else item]
    else:
        xpath = selector.xpath if item is WHOLE else selector.row_xpath
        if field.type == "boolean" and not attribute:
            xpath, attribute = split_attribute(xpath)
        if isinstance(item, str):  # HTML inside JSON
            item = parse_html(item)
        elif item is not WHOLE and not isinstance(item, Element):
            return []
        found = document.select(xpath, None if item is WHOLE else item)
        found = [Text(node) if isinstance(node, str) else node for node in found]
    if not attribute:
        return found
    values = [attribute_of(node, attribute, document) for node in found if isinstance(node, Element)]
    if field.type == "boolean" and not field.regex and not field.json:
        return [value is not None and (attribute in _FLAGS or truth(value) is not False) for value in values]
    return [Text(value) for value in values if value is not None]


def attribute_of(element: Element, name: str, document: Document) -> str | None:
    return element.get(name if document.names is None else document.names.get(f"@{name}", name))


def refined(field: Field, document: Document, item: Any, spread: bool) -> Iterator[Any]:
    """What `json` and `regex` leave of one match. With `spread`, a JSON list gives its items."""
    regex = field.regex
    if field.json:
        try:
            data = _data(document, item)
        except Unreadable:
            if not regex:
                raise
            # As in `window.state = {...}`: the regex says where the JSON is.
            code = _kept(field, _text(document, item, raw=True))
            data, regex = None if code is None else parse_json(code), None
        item = search(field.json, data)
    elif item is WHOLE and document.format == "json":
        item = document.html() if regex else document.json()
    for one in item if spread and isinstance(item, list) else (item,):
        if regex and one is not None:
            kept = _kept(field, _text(document, one))
            yield kept is not None and truth(kept) is not False if field.type == "boolean" else kept and Text(kept)
        else:
            yield one


def _data(document: Document, item: Any) -> Any:
    if item is WHOLE:
        return document.json()
    if isinstance(item, (Element, Text)):
        return parse_json(text) if (text := _text(document, item, raw=True)).strip() else None
    return item


def _text(document: Document, item: Any, raw: bool = False) -> str:
    if item is WHOLE:
        return document.html() if raw else document.text()
    if isinstance(item, Element):
        return raw_text(item) if raw else text_of(item)
    if isinstance(item, (list, dict)):
        raise Unreadable("not a single value", f"{quoted(item)} is not a single value. Use `many` or a longer path")
    return collapse(item) if isinstance(item, Text) and not raw else as_text(item)


def _kept(field: Field, text: str) -> str | None:
    assert field.regex
    try:
        found = field.regex.search(text)
    except TimeoutError:
        raise TimeoutError(f"its regex ran for more than {MAX_REGEX_SECONDS:g} s. Simplify it") from None
    if found is None:
        return None
    # With alternatives, the first group is the first that took part.
    return next((group for group in found.groups() if group is not None), None) if found.groups() else found[0]
