"""Counting what a crawl did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import orjson

from spa_crawler.model import Record
from spa_crawler.store.changes import given_out
from spa_crawler.store.crawls import Crawl
from spa_crawler.store.queueing import keys_in
from spa_crawler.store.values import DEAD_LINK, REDIRECTED, TOO_MANY
from spa_crawler.summary import Group, RuleSummary, Stats

_MOST_BROKEN_LINKS = 1000
_MOST_HOLDERS = 10


def stats(crawl: Crawl) -> Stats:
    execute = crawl.database.execute
    urls = Counter[str](dict(execute("SELECT state, count(*) FROM urls WHERE crawl = ? GROUP BY state", crawl.id)))
    [(records,)] = execute("SELECT count(DISTINCT twin) FROM records WHERE crawl = ?", crawl.id)
    return Stats(
        urls["done"], urls["skipped"] + urls["waiting"], urls["failed"], urls["pending"] + urls["working"], records
    )


def pages_by_rule(crawl: Crawl) -> dict[str, int]:
    query = "SELECT rule, count(*) FROM urls WHERE crawl = ? AND state IN ('done', 'failed') GROUP BY rule"
    return {rule: count for rule, count in crawl.database.execute(query, crawl.id) if rule is not None}


def by_rule(crawl: Crawl, fields: Mapping[str, Sequence[str]]) -> list[RuleSummary]:
    """`fields` has the names of each rule's fields."""
    records: Counter[str] = Counter()
    warned: Counter[str] = Counter()
    empty: Counter[tuple[str, str]] = Counter()
    for rule, gaps, is_warned, count in crawl.database.execute(
        f"SELECT rule, gaps, warned, count(*) {given_out(crawl.id)} GROUP BY rule, gaps, warned"
    ):
        records[rule] += count
        warned[rule] += count * is_warned
        for name in orjson.loads(gaps):
            empty[rule, name] += count
    pages = pages_by_rule(crawl)
    return [
        RuleSummary(
            *(rule, pages.get(rule, 0), records[rule], warned[rule]),
            {name: records[rule] - empty[rule, name] for name in fields.get(rule, ())},
        )
        for rule in dict.fromkeys([*fields, *records])
    ]


def groups(crawl: Crawl, state: str, examples: int) -> list[Group]:
    """The URLs that failed, or were skipped, by reason."""
    found: dict[str, Group] = {}
    for reason, count, url, detail in crawl.database.execute(
        "SELECT why, total, url, detail FROM (SELECT coalesce(reason, ?) AS why, url, detail, "
        "count(*) OVER (PARTITION BY reason) AS total, row_number() OVER (PARTITION BY reason ORDER BY id) AS place "
        "FROM urls WHERE crawl = ? AND state IN (?, ?)) ranked WHERE place <= ? ORDER BY total DESC, why, place",
        *(TOO_MANY, crawl.id, state, "waiting" if state == "skipped" else state, max(1, examples)),
    ):
        shown = found[reason].examples if reason in found else ()
        example = (crawl.seal.open(url), crawl.seal.open(detail or ""))
        found[reason] = Group(reason, count, [*shown, example][:examples])
    return list(found.values())


def conflicts(crawl: Crawl) -> list[tuple[str, int, dict[str, object], dict[str, object]]]:
    """For each rule, how many keys came with differing values, and two such records."""
    execute = crawl.database.execute
    found = []
    for rule, count, twin in execute(
        "SELECT rule, count(*), min(twin) FROM (SELECT min(rule) AS rule, twin FROM records WHERE crawl = ? "
        "AND name = twin GROUP BY twin HAVING min(digest) <> max(digest)) clashes GROUP BY rule ORDER BY rule",
        crawl.id,
    ):
        query = "SELECT digest, json FROM records WHERE crawl = ? AND twin = ? ORDER BY provisional, id"
        (digest, kept), *others = execute(query, crawl.id, twin)
        other = next(json for its_digest, json in others if its_digest != digest)
        found.append((rule, count, orjson.loads(crawl.seal.open(kept)), orjson.loads(crawl.seal.open(other))))
    return found


def incomplete(crawl: Crawl) -> Iterator[Record]:
    query = "SELECT incomplete FROM urls WHERE crawl = ? AND state = 'failed' AND incomplete IS NOT NULL ORDER BY id"
    for (rows,) in crawl.database.stream(query, crawl.id):
        yield from orjson.loads(crawl.seal.open(rows))


def last_activity(crawl: Crawl) -> float:
    [(latest,)] = crawl.database.execute("SELECT max(settled_at) FROM urls WHERE crawl = ?", crawl.id)
    return float(latest or crawl.started_at)


def throughput(crawl: Crawl) -> list[tuple[int, int]]:
    query = "SELECT settled_at FROM urls WHERE crawl = ? AND state IN ('done', 'failed') AND settled_at IS NOT NULL"
    return sorted(Counter(int(at) for (at,) in crawl.database.stream(query, crawl.id)).items())


def broken_links(crawl: Crawl) -> list[tuple[str, str, list[str]]]:
    """Each dead link, with the first pages that hold it."""
    dead = list(
        crawl.database.stream(
            "SELECT key, url, detail FROM urls WHERE crawl = ? AND state IN ('skipped', 'failed') AND reason = ? "
            "ORDER BY id LIMIT ?",
            *(crawl.id, DEAD_LINK, _MOST_BROKEN_LINKS),
        )
    )
    wanted = {key for key, _, _ in dead}
    holders: defaultdict[bytes, list[str]] = defaultdict(list)
    if wanted:
        query = "SELECT url, edges FROM urls WHERE crawl = ? AND coalesce(reason, '') <> ? ORDER BY id"
        for url, edges in crawl.database.stream(query, crawl.id, REDIRECTED):
            for key in wanted.intersection(keys_in(edges)):
                if len(holders[key]) < _MOST_HOLDERS:
                    holders[key].append(crawl.seal.open(url))
    return [(crawl.seal.open(url), detail or "", holders[key]) for key, url, detail in dead]
