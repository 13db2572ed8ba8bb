"""Reading the rows of a page, and those that were seen while it was scrolled or clicked."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from copy import deepcopy

from lxml import etree

from spa_crawler.extract.fields import FieldReader
from spa_crawler.extract.places import Place, Text, attribute_of
from spa_crawler.extract.rows import Sighting
from spa_crawler.extract.trees import Element, parse_xml
from spa_crawler.model import Problem, Row
from spa_crawler.rules import Rule

_LEAVES_THE_ROW = re.compile(r"\(*(?:\./)?(?:\.\.|(?:parent|ancestor|preceding|following)[\w-]*::)")


def present(rule: Rule, reader: FieldReader) -> Iterator[Sighting]:
    assert rule.each
    for slot, row in enumerate(reader.rows(rule.each)):
        yield Sighting(slot, reader.record(rule.fields, row))


def sighted(rule: Rule, reader: FieldReader, element: Element) -> list[Place]:
    """The row that an element stands for: itself, unless `each` reads an attribute of it."""
    content = reader.setting.content
    if rule.each and rule.each.attr:
        value = attribute_of(element, rule.each.attr, content)
        return [] if value is None else [Place(content, Text(value))]
    return [Place(content, element)]


class History:
    """Rows as they were seen. A selector may test a row's surroundings, so each gets back what is known of those."""

    def __init__(self, rule: Rule, reader: FieldReader, seen: Sequence[Row]) -> None:
        assert rule.each
        self._rule, self._reader, self._seen = rule, reader, seen
        self.gone: list[Element] = []
        self._gone_slots: set[int] = set()
        remaining = [row.item for row in reader.rows(rule.each) if isinstance(row.item, Element)]
        self._holder = _outline_around(remaining[0]) if remaining else etree.Element("html")
        self._remaining: defaultdict[bytes, deque[Element]] = defaultdict(deque)
        for element in remaining:
            self._remaining[_markup(element)].append(element)

    def sightings(self) -> Iterator[Sighting]:
        reader, content = self._reader, self._reader.setting.content
        for row in self._seen:
            then = reader.showing(content.at_another_time(row.page)) if row.page else reader
            for place in sighted(self._rule, reader, self._in_place(row)):
                yield Sighting(row.slot, then.record(self._rule.fields, place))

    def problems(self) -> list[Problem]:
        """What stood beside a row that has left the page is unknown, not absent."""
        why = "it reads outside its row, and rows left the page. Let `each` match an element that holds the value"
        return [
            Problem(f'field "{name}": outside its row', f'field "{name}" ({field.where}): {why}', name)
            for name, field in self._rule.fields.items()
            if self._gone_slots and not field.source and any(_LEAVES_THE_ROW.match(one.text) for one in field.selectors)
        ]

    def _in_place(self, row: Row) -> Element:
        element = parse_xml(row.markup.encode())
        if twins := self._remaining.get(_markup(element)):
            self._gone_slots.discard(row.slot)
            twins.rotate(-1)
            return twins[-1]
        self.gone.append(element)
        self._gone_slots.add(row.slot)
        self._holder[:] = [deepcopy(element)]
        return self._holder[0]


def _markup(element: Element) -> bytes:
    return etree.tostring(element, with_tail=False)


def _outline_around(element: Element) -> Element:
    """An empty copy of the element's parent, inside copies of its ancestors."""
    holder = None
    for ancestor in reversed(list(element.iterancestors())):
        names = {name: value for name in ("id", "class", "role") if (value := ancestor.get(name))}
        holder = etree.Element(ancestor.tag, names) if holder is None else etree.SubElement(holder, ancestor.tag, names)
    return etree.Element("html") if holder is None else holder
