"""What kind of value a column holds."""

import re
from typing import Any

from spa_crawler.authoring.columns import TICK, Column
from spa_crawler.extract import Document, Unreadable
from spa_crawler.extract.dates import read_date
from spa_crawler.extract.numbers import read_number

_CURRENCY = re.compile(r"[$€£¥₹₽₩]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b")
_QUANTITY = re.compile(r"[^\w#]{0,3}(?:[A-Z]{3} )?[-−]?(?!0\d)\d[\d.,'’ ]*(?: ?(?:%|[^\W\d]{1,8}[²³]?|[^\w\s]))?")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_CAPTION = re.compile(r"([^\W\d_]+(?: [^\W\d_]+){0,2})[ #]*: ")
_SCALED = re.compile(r"m|[kmgt]?i?b", re.IGNORECASE)  # Milliseconds and bytes, whose unit grows with the value.
_NOT_QUANTITIES = ("phone", "zip", "postcode", "code", "sku", "isbn", "version", "name", "title")


def is_price(text: str) -> bool:
    return bool(_CURRENCY.search(text) and _QUANTITY.fullmatch(text))


def is_priced(column: Column) -> bool:
    return all(_CURRENCY.search(text) and len(text) < 25 for text in column.texts)


def is_date(column: Column) -> bool:
    return column.first.tag == "time" or all(_YEAR.search(text) and 7 < len(text) < 32 for text in column.texts)


def caption_of(column: Column) -> str:
    """The words that every value starts with, as "Weight" in "Weight: 2 kg"."""
    found = {match[1] if (match := _CAPTION.match(text)) else "" for text in column.texts}
    return found.pop() if len(found) == 1 and len(column.texts) > 1 and not column.is_prose else ""


def type_of(column: Column, name: str, document: Document) -> dict[str, Any]:
    """The keys that read the column; with a type only if it fits every value seen."""
    if column.is_prose:
        return {"type": "markdown"}
    keys: dict[str, Any] = {} if column.is_text else {"attr": column.attribute}
    if column.attribute in ("href", "src"):
        return keys | {"type": "url"}
    if column.is_boolean:
        return keys | ({"regex": TICK} if column.attribute == "class" else {}) | {"type": "boolean"}
    texts = column.texts
    if caption_of(column):
        keys["regex"], texts = r":\s*(.+)", [text.partition(": ")[2] for text in texts]
    if column.many:  # One odd item in a list cannot be left out, so it would fail the page.
        return keys
    try:
        if is_date(column):
            stamps = [cell.get("datetime") for cells in column.cells for cell in cells]
            for stamp, text in zip(stamps, texts, strict=True):
                read_date(stamp or text, document.language, document.page.fetched_at)
            keys["type"] = "date"
        elif all(map(_QUANTITY.fullmatch, texts)) and not name.endswith(_NOT_QUANTITIES):
            for text in texts:
                read_number(text, document.language)
            units = {re.sub(r"[-−\d.,'’ ]|s$", "", text) for text in texts}
            # Or "2 kg" and "300 g" would pass for comparable.
            if len(units) == 1 and not _SCALED.fullmatch(units.pop()):
                keys["type"] = "number"  # Never "integer": a later row may have a fraction.
    except Unreadable:
        pass
    return keys
