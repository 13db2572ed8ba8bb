"""`try`: why each field got its value or none, and what became of the links."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import orjson

from spa_crawler.extract import Document, Unreadable, links
from spa_crawler.extract.explain import why_missing
from spa_crawler.extract.fields import FieldReader
from spa_crawler.extract.places import WHOLE, Place, Setting, matches, starts
from spa_crawler.model import Extraction, Link, Page, is_empty
from spa_crawler.rules import Field, Rule, RuleSet

_EXAMPLES = 3


class Reading:
    """A rule held against a page."""

    def __init__(self, rules: RuleSet, rule: Rule, document: Document) -> None:
        self.rule = rule
        self.content = (document.frame if rule.frame else None) or document
        self.setting = Setting(document, self.content, {}, bool(rule.steps))
        try:
            self.rows = FieldReader(self.setting, rules.files).rows(rule.each) if rule.each else [Place(self.content)]
        except Unreadable:
            self.rows = []

    def matched(self, name: str, field: Field) -> list[object]:
        """All that the first selector with a match finds, in each row."""
        found: list[object] = []
        for row in self.rows[:1] if field.source or field.response else self.rows:
            for start in starts(field, name, row, self.setting):
                try:
                    found += next(filter(None, (matches(field, one, start) for one in field.selectors or (None,))), [])
                except Unreadable:
                    continue
        return found


def field_lines(reading: Reading, found: Extraction, frames: Mapping[str, Page]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it tells of trouble."""
    rule, records = reading.rule, (*found.records, *found.incomplete)
    width = max(map(len, ("each", *rule.fields)))
    if rule.each:
        hint = "" if reading.rows else _elsewhere(rule.each, None, frames)
        yield f"  {'each':{width}}  {_count(len(reading.rows), 'row')} in the final page{hint}", not reading.rows
    for name, field in rule.fields.items() if records else ():
        values = [record[name] for record in records if not is_empty(record.get(name))]
        matched = reading.matched(name, field)
        line = _count(len(matched), "match") if field.selectors else "read"
        if rule.each:
            line += f", a value in {len(values):,} of {_count(len(records), 'record')}"
        problem = next((one for one in found.problems if (one.field or "").partition(".")[0] == name), None)
        if problem:
            line += f": {problem.detail.partition('): ')[2] or problem.detail}"
        elif values and (matched or not field.selectors or values[0] != field.default):
            line += f": {_brief(values[0])}"
            line += " (the first match is used)" if len(matched) > len(records) and not field.many else ""
        elif reading.rows:
            note = next((note for note in found.notes if note.startswith(f'field "{name}"')), None)
            why = note.partition("): ")[2] if note else why_missing(field, name, reading.rows[0], reading.setting)
            line += f": {why}"
        if not matched:
            line += _elsewhere(
                field, reading.content if reading.rows and reading.rows[0].item is not WHOLE else None, frames
            )
        yield f"  {name:{width}}  {line}", problem is not None


def link_lines(document: Document, found: Extraction, barred: Callable[[Link], str | None]) -> Iterator[str]:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for link in found.links:
        reason = barred(link)
        groups[f"dropped, {reason}" if reason else "kept"].append(link.url)
    content = document.frame or document
    taken = {link.url for link in found.links}
    if content.format == "html":
        on_page = dict.fromkeys(links.absolute(links.references_in(content.root), content))
        groups["dropped by the rule's `follow`"] = [url for url in on_page if url not in taken]
    for what, addresses in sorted(groups.items(), key=lambda group: group[0] != "kept"):
        if addresses:
            more = f" and {len(addresses) - _EXAMPLES:,} more" if len(addresses) > _EXAMPLES else ""
            yield f"  {len(addresses):,} {what}: {' '.join(addresses[:_EXAMPLES])}{more}"


def _elsewhere(field: Field, around_row: Document | None, frames: Mapping[str, Page]) -> str:
    if around_row and not field.source and any(around_row.has(one.xpath) for one in field.selectors):
        return ". It matches outside the row: add `from: page` to read it there"
    for selector, frame in frames.items():
        if any(Document(frame).has(one.xpath) for one in field.selectors):
            return f". It matches in a frame: add `frame: '{selector}'` to the rule"
    return ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"


def _brief(value: object) -> str:
    text = orjson.dumps(value, default=str).decode()
    return text if len(text) <= 70 else f"{text[:69]}…"
