"""Telling a selector that broke from a value that has merely changed."""

from spa_crawler.model import Record, is_empty
from spa_crawler.report.wording import count
from spa_crawler.rules import Field, RuleSet
from spa_crawler.testing.compare import LINKS, PAGE, Difference, contrast, field_names, problems_of, shown
from spa_crawler.testing.fixture import Expected, link_from
from spa_crawler.testing.reading import Reading


def broken(rules: RuleSet, expected: Expected, today: Reading) -> list[Difference]:
    """What fails the page now, and what used to give values and silently gives none."""
    actual, found = today.found, problems_of(today)
    if actual.rule is None and found:
        return found
    for name in ("rule", "verdict"):
        if getattr(expected, name) != getattr(actual, name):
            return [*found, Difference(PAGE, f"{name}: {contrast(getattr(expected, name), getattr(actual, name))}")]
    if expected.records and not actual.records and not found:
        found.append(Difference(PAGE, f"it gave {count(len(expected.records), 'record')}, and gives none today"))
    fields = next((rule.fields for rule in rules.rules if rule.name == actual.rule), {})
    reported = {difference.about for difference in found}
    for name in field_names(*expected.records) if actual.records else ():
        if name not in reported and (name in fields or not fields):
            found += [
                Difference(name, line) for line in _emptied(name, fields.get(name), expected.records, actual.records)
            ]
    led_to, leads_to = (_targets(rules, result) for result in (expected, actual))
    for target in sorted(led_to - leads_to):
        found.append(Difference(LINKS, f"it linked to {target}, and links to none today"))
    return found


def changed(rules: RuleSet, expected: Expected, today: Reading) -> list[str]:
    """The fields whose values differ, but for those that are the time."""
    fields = next((rule.fields for rule in rules.rules if rule.name == today.found.rule), {})
    return [
        name
        for name in field_names(*expected.records)
        if not (name in fields and fields[name].source == "time")
        and [record.get(name) for record in expected.records] != [record.get(name) for record in today.found.records]
    ]


def _emptied(label: str, field: Field | None, before: list[Record], now: list[Record]) -> list[str]:
    name = label.rpartition(".")[2] if field and "." in label else label
    old, new = (
        [value for record in records if not is_empty(value := record.get(name)) and not _is_default(field, value)]
        for records in (before, now)
    )
    if old and not new:
        selectors = " and ".join(f'"{selector.text}"' for selector in field.selectors) if field else ""
        what = selectors or (f'"{field.json}"' if field and field.json else "it")
        where = f" ({field.where})" if field else ""
        return [f'field "{label}"{where}: {what} gave {shown(old[0])}, and gives nothing today']
    inner_old, inner_new = (
        [one for value in values for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
        for values in (old, new)
    )
    inner = field.fields if field and field.fields else {}
    return [line for key in inner for line in _emptied(f"{label}.{key}", inner[key], inner_old, inner_new)]


def _is_default(field: Field | None, value: object) -> bool:
    return field is not None and not field.required and value == field.default


def _targets(rules: RuleSet, result: Expected) -> set[str]:
    matched = (rules.rule_for(link_from(link).url) for link in result.links)
    return {f'pages of rule "{rule.name}"' if rule else "other pages" for rule in matched}
