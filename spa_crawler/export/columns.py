"""The columns of each rule's table: its fields, widened by one pass over all its records."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import chain

from spa_crawler.dataset import Dataset, Stored
from spa_crawler.export.records import batches, decoded
from spa_crawler.export.shapes import ListOf, Plain, Shape, declared, merged, merged_fields, needed
from spa_crawler.export.target import Plan

Columns = dict[str, Shape]


def declared_tables(plan: Plan) -> dict[str, Columns]:
    """For each rule that gives records, the columns that the rules alone tell of."""
    return {
        rule.name: {name: declared(field) for name, field in (rule.fields or {}).items()} | _closing(plan)
        for rule in plan.rules.rules
        if rule.fields or rule.callback
    }


def surveyed_tables(plan: Plan, dataset: Dataset) -> dict[str, Columns]:
    """The declared tables, with room for what callbacks, processors, defaults and JSON values put in the records."""
    tables = declared_tables(plan)
    seen: dict[str, Columns] = defaultdict(dict)
    for batch in batches(dataset.records()):
        for rule, group in _by_rule(batch).items():
            records, expected = decoded(group), tables.get(rule, {})
            found = {
                name: needed([record.get(name) for record in records], expected.get(name, Plain.UNKNOWN))
                for name in dict.fromkeys(chain.from_iterable(records))
            }
            seen[rule] = merged_fields(seen[rule], found)
    return tables | {rule: _fitted(plan, tables.get(rule, _closing(plan)), found) for rule, found in seen.items()}


def flat_columns(plan: Plan, dataset: Dataset) -> Columns:
    """The columns of one table for all rules."""
    return _in_order(plan, reduce(merged_fields, surveyed_tables(plan, dataset).values(), _closing(plan)))


def _closing(plan: Plan) -> Columns:
    extra = dict.fromkeys(plan.extra_columns, Plain.TEXT)
    return {"_url": Plain.TEXT, "_rule": Plain.TEXT, "_warnings": ListOf(Plain.TEXT), **extra}


def _fitted(plan: Plan, expected: Columns, found: Columns) -> Columns:
    kept = found.keys() | _closing(plan).keys() if plan.open_columns else expected.keys()
    columns = {name: shape for name, shape in expected.items() if name in kept}
    for name, shape in found.items():
        both = merged(expected.get(name, Plain.UNKNOWN), shape)
        columns[name] = shape if both is Plain.MIXED else both  # A processor may have given it another type.
    return _in_order(plan, columns)


def _in_order(plan: Plan, columns: Columns) -> Columns:
    closing = _closing(plan)
    return {name: columns[name] for name in (*(name for name in columns if name not in closing), *closing)}


def _by_rule(batch: Iterable[Stored]) -> dict[str, list[Stored]]:
    groups = defaultdict(list)
    for stored in batch:
        groups[stored.rule].append(stored)
    return groups
