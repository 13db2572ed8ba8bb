"""Giving a value that was found the type that its field asks for."""

import re
from typing import Any

from spa_crawler.extract.dates import read_date
from spa_crawler.extract.document import Document
from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.html5 import parse_html
from spa_crawler.extract.jsonvalues import INTEGERS, plain
from spa_crawler.extract.numbers import read_number
from spa_crawler.extract.queries import split_attribute
from spa_crawler.extract.texts import collapse, markdown_of
from spa_crawler.rules import Field

_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_DATA_ATTRIBUTE = re.compile(r"content|value|data-.+")
_SOURCE_SET = re.compile(r"\s[\d.]+[wx]\s*(?:,|$)")
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "ja", "oui", "sí", "si", "sì", "sim", "да", "✓", "✔"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "nein", "nee", "non", "não", "нет", "✗", "✘"), False),
}


def truth(text: str) -> bool | None:
    return _TRUTH.get(text.strip().lower())


def typed(value: Any, field: Field, document: Document) -> Any:
    """`value` is text or other JSON, and not blank. A `file` is still its URL."""
    kind = field.type
    if kind is None:
        return plain(value)
    if isinstance(value, (list, dict)):
        raise Unreadable("not a single value", f"{quoted(value)} is not a single value. Use `many` or a longer path")
    if kind in ("number", "integer"):
        return _number(value, field, document)
    text = as_text(value)
    if kind == "boolean":
        if (answer := truth(text)) is None:
            raise Unreadable("not a boolean", f"{quoted(text)} is not true or false. Add a `regex` that means true")
        return answer
    if kind == "date":
        return read_date(text, field.locale or document.language, document.page.fetched_at)
    if kind in ("url", "file"):
        return _url(text, kind, document)
    if kind == "markdown":
        return markdown_of(parse_html(text), document.urljoin)
    return text.strip() if kind == "html" else collapse(text)


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(plain(value))


def _number(value: Any, field: Field, document: Document) -> int | float:
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        number = value
    else:
        text = as_text(value)
        number = read_number(text, field.locale or (None if text.isdigit() else document.language))
        if isinstance(number, int) and _THREE_DECIMALS.fullmatch(text) and _may_ignore_language(field, document):
            why = f'data mostly has a decimal point, but the page\'s language, "{document.language}", has not'
            raise Unreadable("ambiguous number", f"{quoted(text)} is an ambiguous number: {why}. Set `locale`")
    if field.type == "integer":
        if number != int(number):
            raise Unreadable("not an integer", f"{quoted(value)} is not a whole number. Use `type: number`")
        number = int(number)
    if isinstance(number, int) and number not in INTEGERS:
        raise Unreadable("number too large", f"{quoted(value)} is too large for a number. Use `type: text`")
    return number


def _may_ignore_language(field: Field, document: Document) -> bool:
    """JSON and attributes such as `content` are written for programs, whatever language the page is in."""
    attributes = [field.attr, *(split_attribute(selector.xpath)[1] for selector in field.selectors)]
    is_data = field.json or any(_DATA_ATTRIBUTE.fullmatch(name or "") for name in attributes)
    return bool(is_data and document.language and not (field.locale or field.regex))


def _url(text: str, kind: str, document: Document) -> str:
    if " " in text and _SOURCE_SET.search(text):
        raise Unreadable("not a URL", f"{quoted(text)} is a srcset, not a URL. Pick one address with `regex`")
    if url := document.resolve(text):
        return url
    scheme, colon, _ = text.strip().lower().partition(":")
    if kind == "url" and colon and scheme.isalnum() and scheme not in ("http", "https", "javascript"):
        return text.strip()
    raise Unreadable("not a URL", f"{quoted(text)} is not a URL{' that can be downloaded' if kind == 'file' else ''}")
