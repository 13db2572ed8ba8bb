"""Reading the fields of one record."""

import math
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from dataclasses import field as attribute
from pathlib import Path
from typing import Any, NamedTuple

from spa_crawler.extract.document import Document
from spa_crawler.extract.explain import why_missing
from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.files import file_path
from spa_crawler.extract.places import WHOLE, Place, Setting, Text, matches, refined, starts
from spa_crawler.extract.texts import collapse, figure_text, inner_html, markdown_of, text_of
from spa_crawler.extract.trees import Element
from spa_crawler.extract.values import typed
from spa_crawler.model import Problem
from spa_crawler.rules import Field, Selector
from spa_crawler.urls import without_anchor


class Gap(NamedTuple):
    """A value that is missing or unreadable. The words for a missing one are costly, so they wait until needed."""

    label: str  # Such as "variants.price".
    field: Field
    fault: Unreadable | tuple[Place, Setting]

    @property
    def cause(self) -> str:
        return self.fault.cause if isinstance(self.fault, Unreadable) else "missing"

    def problem(self) -> Problem:
        if isinstance(self.fault, Unreadable):
            why = self.fault.detail
        else:
            why = why_missing(self.field, self.label.rpartition(".")[2], *self.fault)
        detail = f'field "{self.label}" ({self.field.where}): {why}'
        return Problem(f'field "{self.label}": {self.cause}', detail, self.label)


@dataclass(slots=True)
class Reading:
    """What one field gave."""

    value: Any = None
    found: bool = False
    gaps: list[Gap] = attribute(default_factory=list)  # These make the record incomplete.
    doubts: list[Gap] = attribute(default_factory=list)  # Optional values that were there but could not be read.
    downloads: list[str] = attribute(default_factory=list)


class FieldReader:
    def __init__(self, setting: Setting, files: Path, timed_out: dict[int, Unreadable] | None = None) -> None:
        self.setting, self._files = setting, files
        self._timed_out = {} if timed_out is None else timed_out  # A slow regex costs its limit once, not once a row.
        self._outside_rows: dict[int, Reading] = {}

    def showing(self, content: Document) -> "FieldReader":
        """A reader for the same page at another moment."""
        return FieldReader(self.setting._replace(content=content), self._files, self._timed_out)

    def record(self, fields: Mapping[str, Field], row: Place, prefix: str = "") -> dict[str, Reading]:
        return {name: self.read(field, name, row, prefix) for name, field in fields.items()}

    def read(self, field: Field, name: str, row: Place, prefix: str = "") -> Reading:
        if not (field.source or field.response):
            return self._read(field, name, row, prefix + name)
        if id(field) not in self._outside_rows:
            self._outside_rows[id(field)] = self._read(field, name, row, prefix + name)
        return self._outside_rows[id(field)]

    def rows(self, each: Field) -> list[Place]:
        """Raises Unreadable."""
        for selector in each.selectors or (None,):
            rows = [
                Place(start.document, one)
                for start in starts(each, "", Place(self.setting.content), self.setting)
                for item in matches(each, selector, start)
                for one in self._refined(each, start.document, item, spread=True)
                if one is not None
            ]
            if rows:
                return rows
        return []

    def _read(self, field: Field, name: str, row: Place, label: str) -> Reading:
        reading = Reading()
        fault: Unreadable | None = None
        places = starts(field, name, row, self.setting)
        for selector in field.selectors or (None,):
            values = []
            for value in self._values(field, selector, places, label, reading):
                if isinstance(value, Unreadable):
                    fault = fault or value
                    if not field.many:
                        if value.cause == "not JSON":
                            continue  # It may be in the next script.
                        break
                    self._report(reading, Gap(label, field, value))
                    value = None
                elif not field.many:
                    reading.value, reading.found = value, True
                    if value is False and field.regex:
                        continue  # The regex may match a later element.
                    return reading
                values.append(value)
            if values:
                reading.value, reading.found = values, True
                return reading
        if reading.found:
            return reading
        if fault:
            self._report(reading, Gap(label, field, fault))
        elif field.required:
            reading.gaps.append(Gap(label, field, (row, self.setting)))
        reading.value = [] if field.many and field.default is None else deepcopy(field.default)
        return reading

    def _report(self, reading: Reading, gap: Gap) -> None:
        may_lack = gap.field.optional or gap.field.given("default")
        (reading.doubts if may_lack and id(gap.field) not in self._timed_out else reading.gaps).append(gap)

    def _values(
        self, field: Field, selector: Selector | None, places: list[Place], label: str, reading: Reading
    ) -> Iterator[Any]:
        """Each value that is not blank, or the Unreadable in its place."""
        searches = field.regex or field.json or field.many
        for start in places:
            try:
                items = matches(field, selector, start)
            except Unreadable as fault:
                yield fault
                continue
            for item in items:
                try:
                    for one in self._refined(field, start.document, item, field.many):
                        try:
                            value = self._value(field, Place(start.document, one), label, reading)
                        except Unreadable as fault:
                            value = fault
                        if value is not None:
                            yield value
                except Unreadable as fault:
                    yield fault
                if not searches and isinstance(item, Element):
                    break  # A later element is about something else, even if the first is blank.

    def _refined(self, field: Field, document: Document, item: Any, spread: bool) -> list[Any]:
        if isinstance(item, Element) and not (field.json or field.regex):
            return [item]
        if id(field) not in self._timed_out:
            try:
                return list(refined(field, document, item, spread))
            except TimeoutError as error:
                self._timed_out[id(field)] = Unreadable("slow regex", str(error))
        raise self._timed_out[id(field)]

    def _value(self, field: Field, place: Place, label: str, reading: Reading) -> Any:
        document, item = place
        if item is None:
            return None
        if field.fields is not None:
            return self._nested(field, place, label, reading)
        kind = field.type
        if item is WHOLE:
            item = next(document.root.iter("body"), document.root)
        if isinstance(item, Element):
            if kind in ("html", "markdown") and (len(item) or document.names is None):
                return (inner_html(item) if kind == "html" else markdown_of(item, document.urljoin)) or None
            item = _own_value(item, kind)
            if kind is None:
                return item or None
        elif isinstance(item, Text):
            item = item.strip() if kind in ("url", "file", "html", "markdown") else collapse(item)
        if (isinstance(item, str) and not item.strip()) or (isinstance(item, float) and not math.isfinite(item)):
            return None
        value = typed(item, field, document)
        if kind == "file":
            reading.downloads.append(url := without_anchor(value))
            return str(file_path(self._files, url))
        return value

    def _nested(self, field: Field, place: Place, label: str, reading: Reading) -> dict[str, Any] | None:
        readings = self.record(field.fields or {}, place, f"{label}.")
        if not (field.required or field.many or any(inner.found for inner in readings.values())):
            return None
        for inner in readings.values():
            reading.gaps += inner.gaps
            reading.doubts += inner.doubts
            reading.downloads += inner.downloads
        return {name: inner.value for name, inner in readings.items()}


def _own_value(element: Element, kind: str | None) -> str | bool:
    """An element's text, unless it is of a kind that holds a value of this type itself."""
    if kind in ("number", "integer"):
        return figure_text(element)
    if kind in ("url", "file"):
        return (element.get("href") or element.get("src") or "").strip() or _written_url(element)
    if kind == "date" and element.tag == "time":
        return element.get("datetime") or text_of(element)
    if kind == "boolean" and element.tag == "input" and element.get("type") in ("checkbox", "radio"):
        return element.get("checked") is not None
    return text_of(element)


def _written_url(element: Element) -> str:
    text = text_of(element)
    if text and (" " in text or not re.search(r"[/?]|\.\w", text)):
        raise Unreadable("not a URL", f"{quoted(text)} is not a URL. Select the link itself, or give `attr`")
    return text
