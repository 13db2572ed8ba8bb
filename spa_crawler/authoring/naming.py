"""A name for a column of values."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from spa_crawler.authoring.columns import HEADINGS, Column, is_struck
from spa_crawler.authoring.hooks import hooks, is_of_kit
from spa_crawler.authoring.values import caption_of, is_date, is_priced
from spa_crawler.extract import Document, Unreadable
from spa_crawler.extract.texts import collapse
from spa_crawler.extract.trees import Element
from spa_crawler.model import Page

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_TELLING = set(
    "address author badge brand byline category chip comment company count date description duration email excerpt "  # noqa: SIM905
    "location message name price rating score size sku status subject subtitle summary tag time timestamp title user "
    "version".split()
)
_MUTE = set(
    "block body bottom box btn button caption card cell center class col column container content dark data default "  # noqa: SIM905
    "div entry external field flex grid header info inner internal item itemprop label large left light line link list "
    "main medium muted outer paper primary reference right role root row secondary section small span table test "
    "testid text top typography url value view wrap wrapper".split()
)
_LOOKS = {
    "email": r"[^@\s]+@[^@\s]+\.\w+",
    "version": r"v\d+(\.\d+)+\S*|\d+\.\d+\.\d{1,2}(-\S+)?",
    "duration": r"([\d.,]+ ?(ms|s|secs?|mins?|h|hrs?|(second|minute|hour)s?)( |$))+",
    "size": r"[\d.,]+ ?([kmgt]i?b|b|bytes)",
    "time": r"(.{0,20} ago|just now|yesterday|\d\d?:\d\d(:\d\d)?( ?[ap]m)?)",
    "percent": r"[-+]?[\d.,]+ ?%",
    "phone": r"\+\d[\d ()-]{7,}",
    "user": r"@\w+",
    "website": r"https?://\S+",
}
_OF_PARENT = ("name", "label", "value", "text")
_ENVELOPES = ("data", "node", "attributes", "fields", "_source")
_UNIT = re.compile(r"[\d.,]+k? ([a-z]{4,})", re.IGNORECASE)
_LONG_TEXT = 60
_SENTENCE = 3  # Spaces in a value.
_MOST_VALUES = 100_000  # Read from the page's JSON calls.


def name_of(column: Column, row: Element, taken: Collection[str], document: Document, text: str = "") -> str:
    """For a link, `text` is the name of the field that has its words."""
    names = [name for name in _names(column, row, taken, document) if name]
    if text and ("url" in taken or column.many):
        names.insert(0, f"{text.removesuffix('s') if column.many else text}_url")
    if column.many:
        names = [name if name.endswith("s") else re.sub(r"(?<=[^aeiou])y$", "ie", name) + "s" for name in names]
    numbered = (f"{names[0]}_{number}" for number in range(2, len(taken) + 3))
    unique = names[:1] if column.label and column.is_text else names
    return next(name for name in (*unique, *numbered) if name not in taken)


def _names(column: Column, row: Element, taken: Collection[str], document: Document) -> Iterator[str]:
    """The best first: what the page calls it, what its code calls it, what it looks like."""
    lineage = [column.first]
    while len(lineage) < 4 and lineage[-1] is not row and (parent := lineage[-1].getparent()) is not None:
        lineage.append(parent)
    inside = [step for step in lineage if step is not row]
    words = [list(_from_hooks(step, row)) for step in inside]
    own = words[0] if words else []
    label = "number" if column.label == "#" else _slug(column.label or caption_of(column))
    if column.attribute in ("href", "src"):
        kind = "url" if column.attribute == "href" else "image"
        yield from (label, kind, *(f"{name}_{kind}" for names in words for name in names))
        return
    yield label
    if column.is_boolean:
        yield "checked"
        return
    yield "content" if column.is_prose else "title" if column.first.tag == "h1" else ""
    yield from (name for name in own if _is_telling(name))
    is_heading = any(step.tag in HEADINGS for step in lineage)
    if is_heading and not column.many:
        yield "title"
    yield from own
    yield _from_calls(column, document)
    yield from _from_values(column)
    yield from (name for names in words[1:] for name in names if _is_telling(name))
    texts = column.texts
    is_wordy = sum(bool(re.search(r"[^\W\d]{2}", text)) for text in texts) > len(texts) / 2
    if is_wordy and not column.many and not {"title", "name"} & {*taken} and len(set(texts)) > len(texts) / 2:
        yield "title"
    if sum(text.count(" ") for text in texts) >= _SENTENCE * len(texts) and not column.many:
        yield "description"
    yield from (name for names in words[1:] for name in names)
    if is_wordy and max(map(len, texts)) < _LONG_TEXT:
        yield "tag" if column.many else "subtitle" if is_heading or len(set(texts)) > len(texts) / 2 else "category"
    yield "number" if all(re.fullmatch(r"[\W\d]+", text) for text in texts) else "text"


def _from_values(column: Column) -> Iterator[str]:
    texts = column.texts
    if is_priced(column):
        yield "old_price" if is_struck(column.first) else "price"
    if is_date(column):
        yield "date"
    yield from (name for name, look in _LOOKS.items() if all(re.fullmatch(look, one, re.IGNORECASE) for one in texts))
    units = [match[1].lower() for match in map(_UNIT.fullmatch, texts) if match]
    if len(units) == len(texts) and len({unit.rstrip("s") for unit in units}) == 1:
        yield max(units)  # As in "12 comments".


def _is_telling(name: str) -> bool:
    return not _TELLING.isdisjoint(word.removesuffix("s") if word != "status" else word for word in name.split("_"))


def _from_hooks(element: Element, row: Element) -> Iterator[str]:
    """A kit's classes mostly say how a thing looks, so only well-known words are taken from them."""
    of_row = {word.lower() for word in _WORD.findall(row.get("class", ""))} - _TELLING
    for hook in hooks(element):
        is_marker = hook.startswith("[") and "class*" not in hook
        name = hook.partition("=")[2] or hook
        words = [word.lower() for word in _WORD.findall(name.rpartition("__")[2].strip('"]') or name)]
        words = [word for word in words if word not in _MUTE and word not in of_row and (len(word) > 2 or word == "id")]
        if is_of_kit(hook):
            words = [word for word in words if word in _TELLING]
        if words:
            yield "_".join(words[-2:] if is_marker or words[-1] in ("name", "count", "id") else words[-1:])


def _from_calls(column: Column, document: Document) -> str:
    """The key under which the page's own JSON has these values."""
    texts, known = set(column.texts), _keys_by_value(document)
    votes = Counter(key for text in texts for key in known.get(text, ()))
    return next((_slug(key) for key, count in votes.most_common(1) if count >= max(2, 0.8 * len(texts))), "")


@lru_cache(maxsize=1)
def _keys_by_value(document: Document) -> dict[str, dict[str, None]]:
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    todo: list[tuple[str, Any]] = []
    for call in document.page.responses:
        if call.resource in ("fetch", "xhr"):
            with suppress(Unreadable):
                todo.append(("", Document(Page(call.url, call.body, headers=call.headers)).json()))
    for key, value in todo:
        if not isinstance(value, dict | list):
            found[collapse(str(value))][key] = None
        elif len(todo) < _MOST_VALUES:
            todo += _inner(key, value)
    return found


def _inner(key: str, value: dict[str, Any] | list[Any]) -> list[tuple[str, Any]]:
    """The name of a row's author is its author. An item of a list is a row, so its name stays one."""
    if isinstance(value, list):
        return [("" if isinstance(item, dict) else key, item) for item in value]
    return [
        (key if key and key not in _ENVELOPES and name in _OF_PARENT else name, item) for name, item in value.items()
    ]


def _slug(text: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())[:4]
    return "_".join(words)
