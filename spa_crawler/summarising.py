"""Building a crawl's summary from the store."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import orjson

from spa_crawler.rules import RuleSet
from spa_crawler.store import tally
from spa_crawler.store.crawls import FOLLOWED, Crawl
from spa_crawler.store.values import LINK_TRAP, TOO_DEEP, TOO_MANY
from spa_crawler.summary import Group, RuleSummary, Summary
from spa_crawler.text import redact

_SHARP_FALL = 0.7  # Of the previous count or rate.
_FEWEST_FOR_DRIFT = 3
_CUT_SHORT = {
    TOO_MANY: "The crawl was cut short by scope.max_pages",
    TOO_DEEP: "The crawl was cut short by scope.max_depth",
    LINK_TRAP: "The crawl stopped following what looks like a link trap",
}


def summarise(rules: RuleSet, crawl: Crawl, examples: int = 5, *, running: bool = False) -> Summary:
    """Call it inside a transaction."""
    fields = {rule.name: list(rule.fields) for rule in rules.rules}
    stats, by_rule = tally.stats(crawl), tally.by_rule(crawl, fields)
    failed, skipped = (_redacted(tally.groups(crawl, state, examples), rules) for state in ("failed", "skipped"))
    finished, stopped, earlier = crawl.finished, crawl.get("stopped"), crawl.before()
    notes = [*_stored_notes(crawl), *_conflicts(crawl)]
    notes += [f"{_CUT_SHORT[g.reason]}; links left out: {g.count:,}" for g in skipped if g.reason in _CUT_SHORT]
    if crawl.has_lost_sitemap:
        notes.append("A sitemap of the previous crawl is a dead link now, so this crawl counts as incomplete")
    if crawl.pruned:
        notes.append("This crawl finished long ago, and later ones have replaced its results")
    elif finished:
        tried = {rule.name for group in failed for url, _ in group.examples for rule in rules.rules_for(url)}
        notes += [f'Rule "{one.name}" matched no page' for one in by_rule if not one.pages and one.name not in tried]
        notes += _fruitless_follows(rules, crawl, by_rule)
    wants_records = any(rule.fields or rule.callback for rule in rules.rules)
    return Summary(
        crawl_id=crawl.name,
        state="finished" if finished else "running" if running else "unfinished",
        started_at=crawl.started_at,
        ended_at=tally.last_activity(crawl),
        stats=stats,
        rules=by_rule,
        failed=failed,
        skipped=skipped,
        notes=[redact(note, rules.secrets) for note in notes],
        drift=list(_drift(by_rule, tally.by_rule(earlier, fields))) if earlier and finished else [],
        stopped=None if stopped is None else str(stopped),
        barren=finished and not crawl.pruned and not (crawl.has_result if wants_records else stats.done),
    )


def _redacted(groups: Sequence[Group], rules: RuleSet) -> list[Group]:
    secrets = rules.secrets
    return [
        replace(group, examples=[(redact(url, secrets), redact(detail, secrets)) for url, detail in group.examples])
        for group in groups
    ]


def _stored_notes(crawl: Crawl) -> Iterator[str]:
    for text, url, count in crawl.notes("summary"):
        yield text if not url else f"{text} ({url}{f' and {count - 1:,} more' if count > 1 else ''})"


def _fruitless_follows(rules: RuleSet, crawl: Crawl, by_rule: Sequence[RuleSummary]) -> Iterator[str]:
    followed, used = {name for name, _, _ in crawl.notes(FOLLOWED)}, {one.name for one in by_rule if one.pages}
    for rule in rules.rules if crawl.fingerprint == rules.fingerprint() else ():
        for name, follow in rule.picking_follows.items():
            if rule.name in used and name not in followed:
                yield f'Rule "{rule.name}": follow ({follow.where}) gave no link on any page'


def _conflicts(crawl: Crawl) -> Iterator[str]:
    for rule, count, kept, other in tally.conflicts(crawl):
        name = next((name for name in kept if kept[name] != other.get(name) and not name.startswith("_")), "_url")
        ours, theirs = (orjson.dumps(record.get(name)).decode()[:80] for record in (kept, other))
        yield (
            f'Rule "{rule}": keys with conflicting values: {count:,}; the first was kept. For one, "{name}" is {ours} '
            f"on {kept.get('_url')} but {theirs} on {other.get('_url')}"
        )


def _drift(now: Sequence[RuleSummary], before: Sequence[RuleSummary]) -> Iterator[str]:
    earlier = {rule.name: rule for rule in before}
    for rule in now:
        was = earlier.get(rule.name)
        if was is None or not was.records:
            continue
        if not rule.records or (was.records >= _FEWEST_FOR_DRIFT and rule.records <= _SHARP_FALL * was.records):
            yield f'Rule "{rule.name}" fell from {was.records:,} records in the previous crawl to {rule.records:,}'
        for name, filled in rule.filled.items() if rule.records else ():
            rate, old_rate = filled / rule.records, was.filled[name] / was.records
            is_telling = was.filled[name] >= _FEWEST_FOR_DRIFT or (old_rate == 1 and not filled)
            if is_telling and rate <= _SHARP_FALL * old_rate:
                yield (
                    f'Field "{name}" of rule "{rule.name}" fell from {old_rate:.0%} filled in the previous crawl '
                    f"to {rate:.0%}"
                )
