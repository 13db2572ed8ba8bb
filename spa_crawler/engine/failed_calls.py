"""What is left of a page whose data calls keep failing."""

from dataclasses import replace

from spa_crawler.engine.intake import gives_records
from spa_crawler.model import Extraction, Page, Problem, Record, is_empty
from spa_crawler.rules import Rule, RuleSet


def despite_failed_calls(rules: RuleSet, page: Page, found: Extraction) -> Extraction:
    """A record with a gap may have lost its data to the call, so only full ones are kept, with a warning."""
    call = page.failed_calls[0]
    cause = f"{call.method} {call.url} {f'gave HTTP {call.status}' if call.status else 'got no reply'}"
    rule = next((rule for rule in rules.rules if rule.name == found.rule and gives_records(rule)), None)
    if rule is None:
        is_whole = any(gives_records(target) for link in found.links for target in rules.rules_for(link.url))
        if is_whole:
            found = replace(found, notes=(*found.notes, "A data call kept failing, so links may be missing"))
    else:
        lacking = [record for record in found.records if _has_gap(rule, record)]
        full = [
            _warned(record, f"a data call failed: {cause}") for record in found.records if not _has_gap(rule, record)
        ]
        found = replace(found, records=tuple(full), incomplete=(*found.incomplete, *lacking))
        is_whole = bool(full) and not lacking
    if is_whole and not found.problems:
        return found
    return replace(found, problems=(Problem("a data call failed", cause), *found.problems))


def _warned(record: Record, warning: str) -> Record:
    return {**record, "_warnings": [*record.get("_warnings", ()), warning]}


def _has_gap(rule: Rule, record: Record) -> bool:
    defaulted = any(not field.required and record.get(name) == field.default for name, field in rule.fields.items())
    return defaulted or _has_empty(record)


def _has_empty(value: object) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return is_empty(value) or any(map(_has_empty, parts))
