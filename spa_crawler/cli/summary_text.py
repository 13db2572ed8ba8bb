"""A crawl's summary as lines of text, for the end of a run and for `status`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from spa_crawler.cli.messages import safe
from spa_crawler.report.wording import headline, rule_counts, share
from spa_crawler.summary import Group, RuleSummary, Summary

_GROUPS = 10
_FAILED_EXAMPLES = 5
_SKIPPED_EXAMPLES = 3
_DETAIL_LENGTH = 600


class Line(NamedTuple):
    text: str = ""
    colour: str | None = None


def as_json(summary: Summary) -> dict[str, Any]:
    return {"ok": summary.ok, **asdict(summary)}


def lines(summary: Summary, advice: Sequence[str] = ()) -> Iterator[Line]:
    """The details first and the verdict last, where the eye lands."""
    sections = [
        list(_rules(summary.rules)),
        list(_groups("Skipped", summary.skipped, _SKIPPED_EXAMPLES, None)),
        list(_groups("Failed", summary.failed, _FAILED_EXAMPLES, "red")),
        list(_listed("Notes", summary.notes)),
        list(_listed("Drift since the previous crawl", summary.drift)),
    ]
    for section in filter(None, sections):
        yield from section
        yield Line()
    if summary.stopped:
        yield Line(f"Stopped early: {summary.stopped}", "red")
    elif summary.barren and summary.state == "finished":
        yield Line("No record came out.", "red")
    yield Line(headline(summary), "green" if summary.ok else "red")
    yield from map(Line, advice)


def _rules(rules: Sequence[RuleSummary]) -> Iterator[Line]:
    for rule in rules:
        yield Line(f"Rule {rule.name}: {rule_counts(rule)}", "yellow" if rule.warned else None)
        if rule.records:
            width = max(map(len, rule.filled), default=0)
            for name, filled in rule.filled.items():
                yield Line(f"  {name:{width}}  {share(filled, rule.records):>4} filled", None if filled else "yellow")


def _groups(title: str, groups: Sequence[Group], examples: int, colour: str | None) -> Iterator[Line]:
    for group in groups[:_GROUPS]:
        yield Line(f"{title} {group.count:,}: {_one_line(group.reason)}", colour)
        shown = group.examples[:examples]
        for url, detail in shown:
            yield Line(f"  {_one_line(f'{url}: {detail}' if detail else url)}")
        if shown and group.count > len(shown):
            yield Line(f"  and {group.count - len(shown):,} more")
    if rest := groups[_GROUPS:]:
        total = sum(group.count for group in rest)
        yield Line(f"{title} {total:,} for other reasons, which `spa-crawler report` lists", colour)


def _listed(title: str, items: Sequence[str]) -> Iterator[Line]:
    if items:
        yield Line(f"{title}:", "yellow")
        yield from (Line(f"  {_one_line(item)}") for item in items)


def _one_line(text: str) -> str:
    """A site's line breaks must not pass for lines of ours, nor its essays bury them."""
    text = " ".join(safe(text).split())
    return text if len(text) <= _DETAIL_LENGTH else f"{text[:_DETAIL_LENGTH]}..."
