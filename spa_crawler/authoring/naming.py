"""A name and a type for a column of values."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from spa_crawler.authoring.columns import Column, is_term
from spa_crawler.authoring.hooks import hooks
from spa_crawler.extract import Document, Unreadable
from spa_crawler.extract.dates import read_date
from spa_crawler.extract.numbers import read_number
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_MUTE = set(
    "ag ant body box button btn caption card cell chip class col column container content data div el field flex grid "  # noqa: SIM905
    "cdk id inner item itemprop label link list mat mdc mui outer paper primary qa role root row secondary span test "
    "table testid text typography v value wrap wrapper cy h p subtitle default medium large gutter bottom no".split()
)
_CURRENCY = r"[$€£¥₹₽₩]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b"
_QUANTITY = re.compile(r"[^\w#]{0,3}(?:[A-Z]{3} )?[-−]?(?!0\d)\d[\d.,'’ ]*(?: ?(?:%|[^\W\d]{1,8}[²³]?|[^\w\s]))?")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_NOT_QUANTITIES = ("phone", "zip", "postcode", "code", "sku", "isbn", "version", "name", "title")
_LONG_TEXT = 60


def name_of(column: Column, row: Element, taken: Collection[str]) -> str:
    names = [name for name in _names(column, row) if name]
    if column.many:
        names = [name if name.endswith("s") else re.sub(r"(?<=[^aeiou])y$", "ie", name) + "s" for name in names]
    numbered = (f"{names[0]}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (*names, *numbered) if name not in taken)


def type_of(column: Column, name: str, document: Document) -> dict[str, Any]:
    """The keys that give the column its type; only one that reads every value seen."""
    if column.attribute:
        return {"attr": column.attribute, "type": "url"}
    texts = [text for values in column.values for text in values]
    try:
        if column.first.tag == "time" or all(_YEAR.search(text) and 7 < len(text) < 32 for text in texts):
            for cell in (cell for cells in column.cells for cell in cells):
                read_date(cell.get("datetime") or text_of(cell), document.language, document.page.fetched_at)
            return {"type": "date"}
        if all(map(_QUANTITY.fullmatch, texts)) and not name.endswith(_NOT_QUANTITIES):
            for text in texts:
                read_number(text, document.language)
            units = {re.sub(r"[-−\d.,'’ ]|s$", "", text) for text in texts}
            if len(units) == 1:  # Or "2 kg" and "300 g" would pass for comparable.
                return {"type": "number"}  # Never "integer": a later row may have a fraction.
    except Unreadable:
        pass
    return {}


def is_price(text: str) -> bool:
    return bool(re.search(_CURRENCY, text) and _QUANTITY.fullmatch(text))


def _names(column: Column, row: Element) -> Iterator[str]:
    """The best first."""
    element = column.first
    if column.attribute:
        kind = "url" if column.attribute == "href" else "image"
        yield kind
        yield from (f"{name}_{kind}" for name in _from_hooks(element, row))
        return
    texts = [text for values in column.values for text in values]
    lineage = [element]
    while len(lineage) < 4 and lineage[-1] is not row and (parent := lineage[-1].getparent()) is not None:
        lineage.append(parent)
    inside = [step for step in lineage if step is not row]
    for step in inside:
        yield _slug(_label(step, row.getparent() is None))
    yield from _from_hooks(element, row) if inside else ()
    if any(str(step.tag) in ("h1", "h2", "h3", "h4", "h5", "h6") for step in lineage):
        yield "title"
    if all(re.search(_CURRENCY, text) and len(text) < 25 for text in texts):
        yield "price"
    if element.tag == "time":
        yield "date"
    for step in inside[1:]:
        yield from _from_hooks(step, row)
    if sum(map(len, texts)) > _LONG_TEXT * len(texts):
        yield "description"
    if all(map(str.isdecimal, texts)):
        yield "number"
    yield "title" if any(step.tag == "a" for step in lineage) and not column.many else "text"


def _from_hooks(element: Element, row: Element) -> Iterator[str]:
    mute = _MUTE.union(re.findall(r"\b([a-z]{2,3})-", row.get("class", "")))  # A library's prefix.
    for hook in hooks(element):
        words = [
            word
            for word in map(str.lower, _WORD.findall(hook.rpartition("__")[2] or hook))
            if word not in mute and len(word) > 2
        ]
        if words:
            yield "_".join(words[-2:] if hook.startswith("[") and "class*" not in hook else words[-1:])


def _label(cell: Element, is_page: bool) -> str:
    """What a table's heading, or a definition list's term, calls the cell."""
    before = cell.getprevious()
    if cell.tag == "dd" and before is not None and before.tag == "dt":
        return text_of(before)
    if cell.get("col-id") or cell.get("data-field"):
        return cell.get("col-id") or cell.get("data-field", "")
    table = next(cell.iterancestors("table"), None) if cell.tag in ("td", "th") else None
    if table is None:
        return ""
    position = sum(1 for _ in cell.itersiblings(preceding=True))
    headings = next((list(line) for line in table.iter("tr") if all(one.tag == "th" for one in line)), [])
    if position < len(headings):
        return text_of(headings[position])
    is_label = before is not None and (before.tag == "th" or (is_page and is_term(before)))
    return text_of(before) if before is not None and is_label else ""


def _slug(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower())[:3]) if text[:1].isalpha() else ""
