"""Phrases that the terminal and the HTML report share."""

from spa_crawler.summary import RuleSummary, Summary


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share(part: int, whole: int) -> str:
    """A percentage that is 100% only for all and 0% only for none."""
    if part in (0, whole):
        return "100%" if part else "0%"
    return f"{min(max(round(100 * part / whole), 1), 99)}%"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(seconds, 0):.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def rule_counts(rule: RuleSummary) -> str:
    counts = [count(rule.pages, "page")]
    if rule.filled or rule.records:
        counts.append(count(rule.records, "record"))
    if rule.warned:
        counts.append(f"{rule.warned:,} with _warnings")
    return ", ".join(counts)


def headline(summary: Summary) -> str:
    stats = summary.stats
    others = {"failed": stats.failed, "skipped": stats.skipped, "pending": stats.pending}
    took = duration(summary.ended_at - summary.started_at)
    parts = [f"{count(stats.records, 'record')} from {count(stats.done, 'page')} in {took}"]
    parts += [f"{number:,} {what}" for what, number in others.items() if number]
    return f"{summary.state.capitalize()}: {', '.join(parts)}."
