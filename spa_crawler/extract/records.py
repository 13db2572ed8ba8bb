"""A rule's records on one page, and what is wrong with them."""

from collections import Counter
from dataclasses import dataclass, field, replace

from spa_crawler.extract.document import Document
from spa_crawler.extract.explain import why_missing
from spa_crawler.extract.faults import Unreadable
from spa_crawler.extract.fields import FieldReader, Gap
from spa_crawler.extract.places import Place
from spa_crawler.extract.rows import Readings, merge
from spa_crawler.extract.sightings import History, present
from spa_crawler.extract.trees import Element
from spa_crawler.model import Problem, Record, Row
from spa_crawler.rules import Rule, Selector


@dataclass(slots=True)
class Harvest:
    complete: list[Record] = field(default_factory=list)
    incomplete: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)
    gone: list[Element] = field(default_factory=list)  # Rows as they were seen, which the page may no longer hold.


def harvest(rule: Rule, reader: FieldReader, seen: tuple[Row, ...] | None) -> Harvest:
    result = Harvest()
    if not rule.fields:
        return result
    if rule.each is None:
        rows = [reader.record(rule.fields, Place(reader.setting.content))]
    else:
        try:
            history = None if seen is None else History(rule, reader, seen)
            sightings = history.sightings() if history else present(rule, reader)
            rows, conflicts = merge(sightings, rule.key, over_time=seen is not None)
        except Unreadable as fault:
            result.problems.append(Problem(f"each: {fault.cause}", f"each ({rule.each.where}): {fault.detail}"))
            return result
        if history:
            result.gone = history.gone
            result.problems += history.problems()
        result.notes += [f'rule "{rule.name}": {conflict}' for conflict in conflicts]
    _sort_out(rows, result)
    return result


def _sort_out(rows: list[Readings], result: Harvest) -> None:
    gaps: list[Gap] = []
    doubts: list[Gap] = []
    for row in rows:
        known = len(gaps)
        for reading in row.values():
            gaps += reading.gaps
            doubts += reading.doubts
            result.downloads += reading.downloads
        record = {name: reading.value for name, reading in row.items()}
        (result.complete if len(gaps) == known else result.incomplete).append(record)
    if gaps:
        result.problems += _grouped(gaps)
    if doubts:
        result.notes += [f"{problem.detail}; it was taken as absent" for problem in _grouped(doubts)]


def _grouped(gaps: list[Gap]) -> list[Problem]:
    """One problem for each field and cause, however many rows share it."""
    counts = Counter((gap.label, gap.cause) for gap in gaps)
    problems = []
    for gap in gaps:
        if count := counts.pop((gap.label, gap.cause), 0):
            problem = gap.problem()
            problems.append(problem if count == 1 else replace(problem, detail=f"{problem.detail} ({count:,} times)"))
    return problems


def check_count(rule: Rule, reader: FieldReader, result: Harvest) -> None:
    """Hold the number of records against `expect` and `empty`."""
    count = len(result.complete) + len(result.incomplete)
    wanted = _expected(rule, reader, result)
    if count == 0 and rule.each and wanted != 0 and not _may_be_empty(rule.empty, reader.setting.content):
        if not result.problems and rule.fields:
            why = why_missing(rule.each, "", Place(reader.setting.content), reader.setting)
            result.problems.append(
                Problem("no rows", f"each ({rule.each.where}): {why}. If that is right, set `empty`")
            )
        return
    if wanted is None or rule.expect is None or count == wanted or (count == 0 and rule.each and not rule.expect.field):
        return
    detail = f"expect ({rule.expect.where}): the page gave {count:,} records, not {wanted:,}"
    if count < wanted:
        result.problems.append(Problem("too few records", detail))
    elif rule.expect.exactly is not None:
        result.problems.append(Problem("too many records", detail))
    elif rule.expect.field:
        result.notes.append(detail)


def _may_be_empty(empty: Selector | bool, content: Document) -> bool:
    return empty if isinstance(empty, bool) else content.has(empty.xpath)


def _expected(rule: Rule, reader: FieldReader, result: Harvest) -> int | None:
    expect = rule.expect
    if expect is None:
        return None
    if expect.field is None:
        return expect.min if expect.exactly is None else expect.exactly
    reading = reader.read(expect.field.model_copy(update={"type": "integer"}), "expect", Place(reader.setting.content))
    if result.complete or result.incomplete or not _may_be_empty(rule.empty, reader.setting.content):
        result.problems += _grouped(reading.gaps)
    total = reading.value
    return len(total) if isinstance(total, list) else total if isinstance(total, int) else None
