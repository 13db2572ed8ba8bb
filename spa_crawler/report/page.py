"""The report: one self-contained HTML page about a crawl."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from itertools import islice
from xml.etree.ElementTree import Element

from spa_crawler.model import Record
from spa_crawler.report.chart import chart
from spa_crawler.report.markup import Content, document, link, table, tag
from spa_crawler.report.wording import count, headline, rule_counts, share
from spa_crawler.results import Results
from spa_crawler.rules import RuleSet
from spa_crawler.store.values import DEAD_LINK
from spa_crawler.summary import Group, RuleSummary, Stats, Summary

_EXAMPLES = 100  # URLs for each cause.
_SAMPLES = 5  # Records for each rule.
_UNFOLDED = 10  # The most URLs of a cause that show without a click.


def render(rules: RuleSet, results: Results) -> str:
    summary = results.summary(examples=_EXAMPLES)
    throughput = results.throughput()
    sections: dict[str, Sequence[Element]] = {
        "Outcomes": [_outcomes(summary.stats)],
        "Drift": _listed(summary.drift),
        "Notes": _listed(summary.notes),
        "Throughput": [tag("p.aside", "Pages a second"), chart(throughput)] if throughput else [],
        "Failures": [_group(group, unfolded=True) for group in summary.failed],
        "Rows that lacked a value": _sample(results.incomplete(), "unwritten row"),
        "Rules": [_rule(rule, results) for rule in summary.rules],
        "Broken links": list(_broken_links(results.broken_links(), summary)),
        "Skipped": [_group(group, unfolded=False) for group in summary.skipped],
    }
    title = f"Crawl report: {rules.name}"
    body = tag("body", tag("h1", title), *_verdict(summary))
    for heading, content in sections.items():
        if content:
            body.append(tag("section", tag("h2", heading), *content, id=heading.lower().replace(" ", "-")))
    return document(title, files(__package__).joinpath("style.css").read_text("utf-8"), body, rules.secrets)


def _verdict(summary: Summary) -> Iterator[Element]:
    started = datetime.fromtimestamp(summary.started_at, UTC)
    yield tag("p.aside", f"Crawl {summary.crawl_id}, started {started:%Y-%m-%d %H:%M:%S} UTC")
    yield tag("p.good" if summary.ok and summary.state == "finished" else "p.bad", headline(summary))
    if summary.stopped:
        yield tag("p.bad", f"Stopped early: {summary.stopped}")


def _outcomes(stats: Stats) -> Element:
    figures = {
        "records": stats.records,
        "done": stats.done,
        "skipped": stats.skipped,
        "failed": stats.failed,
        "pending": stats.pending,
    }
    return tag("dl", *(tag("div", tag("dt", name), tag("dd", f"{number:,}")) for name, number in figures.items()))


def _listed(items: Sequence[str]) -> list[Element]:
    return [tag("ul.warning", *(tag("li", item) for item in items))] if items else []


def _group(group: Group, *, unfolded: bool) -> Element:
    rows = [(link(url), detail) for url, detail in group.examples]
    heading = tag("summary", tag("b", f"{group.count:,}"), f" {group.reason}")
    details = tag("details", heading, table(["URL", "Detail"], rows), *_more(group.count - len(rows)))
    if unfolded and len(rows) <= _UNFOLDED:
        details.set("open", "")
    return details


def _rule(rule: RuleSummary, results: Results) -> Element:
    article = tag("article", tag("h3", rule.name), tag("p.aside", rule_counts(rule)))
    if not rule.records:
        return article
    fill_rates = [
        (name, tag("span", tag("meter", value=filled, max=rule.records), f" {share(filled, rule.records)}"))
        for name, filled in rule.filled.items()
    ]
    article.append(tag("div.fill-rates", table(["Field", "Filled"], fill_rates)))
    article.append(tag("div.samples", *_sample(results.records(rule.name), "record")))
    return article


def _sample(records: Iterator[Record], noun: str) -> list[Element]:
    sample = list(islice(records, _SAMPLES))
    columns = list(dict.fromkeys(name for record in sample for name in record if name != "_rule"))
    rows = [[_value(name, record.get(name)) for name in columns] for record in sample]
    return [tag("p.aside", f"A sample of {count(len(rows), noun)}"), table(columns, rows)] if rows else []


def _value(name: str, value: object) -> Content:
    if isinstance(value, str):
        return link(value) if name == "_url" else tag("div.value" if " " in value else "div.word", value)
    return tag("div.value", tag("code", json.dumps(value, ensure_ascii=False)))


def _broken_links(broken: Sequence[tuple[str, str, Sequence[str]]], summary: Summary) -> Iterator[Element]:
    if broken:
        rows = [(link(url), detail, _holders(pages)) for url, detail, pages in broken]
        total = sum(group.count for group in (*summary.skipped, *summary.failed) if group.reason == DEAD_LINK)
        yield table(["Link", "Detail", "Found on"], rows)
        yield from _more(total - len(rows))


def _holders(pages: Sequence[str]) -> Element:
    return tag("div", *(tag("div", link(page)) for page in pages))


def _more(number: int) -> list[Element]:
    return [tag("p.aside", f"and {number:,} more")] if number > 0 else []
