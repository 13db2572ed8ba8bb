"""What both stores must do."""

import asyncio
import itertools
import json
import math
from contextlib import closing
from hashlib import blake2b

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spa_crawler.errors import StateError, UsageError
from spa_crawler.model import Link
from spa_crawler.store import connect, reading, tally
from spa_crawler.store.crawls import Intent, open_crawl
from spa_crawler.store.frontier import Frontier
from spa_crawler.store.sealing import Seal
from spa_crawler.store.values import Done, Entry, Failed, Harvest, Moved, Packed, RetryLater, Skipped

configs = itertools.count()


@pytest.fixture
def database(place):
    with closing(connect(place, crawling=True)) as opened:
        yield opened


def begin(database, config="shop", fingerprint="rules", shape="fields", **intent):
    return database.transact(lambda: open_crawl(database, Intent(config, fingerprint, shape, **intent), Seal(())))


def entry(name, barred=None, **link):
    return Entry(blake2b(str(name).encode(), digest_size=16).digest(), "lane", Link(f"http://s/{name}", **link), barred)


def record(value, twin=None):
    return Packed(twin or str(value), twin or str(value), str(value), "item", "[]", 0, json.dumps({"v": value}))


def done(*links, records=(), **more):
    return Done(Harvest(1.0, "item", records, entries=[entry(link) for link in links], **more))


def values(frontier):
    return [json.loads(stored.json)["v"] for stored in reading.records(frontier.crawl)]


async def started(database, *names, config="shop", **limits):
    frontier = Frontier(begin(database, config), **limits)
    await frontier.add_starts([entry(name) for name in names])
    return frontier


async def claim(frontier, most=100):
    jobs, _ = await frontier.claim("lane", most)
    return {job.link.url.rpartition("/")[2]: job for job in jobs}


async def test_urls_come_breadth_first_and_once(database):
    frontier = await started(database, "a", "b")
    jobs = await claim(frontier, 1)
    await frontier.settle(jobs["a"], done("d", "c", "a", "b", "d"))
    assert list(await claim(frontier)) == ["b", "d", "c"]
    assert await frontier.claim("lane", 1) == ([], math.inf)


async def test_urls_that_end_together_are_settled_each_by_its_own_claim(database):
    frontier = await started(database, "a", "b", "c", max_pages=5)
    jobs = await claim(frontier)
    stale, *gained = await asyncio.gather(
        frontier.settle(jobs["a"]._replace(lease="another's"), done("x", records=[record(0)])),
        frontier.settle(jobs["b"], done("d", records=[record(1)])),
        frontier.settle(jobs["c"], done("d", "e", "f", records=[record(2)])),
    )
    assert (stale, [list(lanes) for lanes in gained]) == (None, [["lane"], []])
    assert (values(frontier), list(await claim(frontier))) == ([1, 2], ["d", "e"])


async def test_a_retry_waits_until_it_is_due_and_keeps_its_counts(database):
    frontier = await started(database, "a", "b")
    jobs = await claim(frontier)
    await frontier.settle(jobs["a"], RetryLater(60, attempts=1))
    await frontier.settle(jobs["b"], RetryLater(0, crashes=1))
    again = await claim(frontier)
    assert [(name, job.attempts, job.crashes) for name, job in again.items()] == [("b", 0, 1)]
    none, wait = await frontier.claim("lane", 1)
    assert not none and 30 < wait <= 60


async def test_a_claim_that_has_passed_on_writes_nothing(database):
    frontier = await started(database, "a")
    late = (await claim(frontier))["a"]
    await frontier.release([late])
    fresh = (await claim(frontier))["a"]
    assert await frontier.settle(late, done("x", records=[record("late")])) is None
    assert await frontier.settle(fresh, done(records=[record("fresh")])) == {}
    assert await frontier.settle(fresh, done(records=[record("again")])) is None
    assert (values(frontier), await claim(frontier)) == (["fresh"], {})


async def test_urls_that_redirect_to_one_page_give_its_records_once(database):
    frontier = await started(database, "old", "older", "new")
    jobs = await claim(frontier)
    for name in ("old", "older"):
        await frontier.settle(jobs[name], done(records=[record(name)], final=entry("new")))
    await frontier.settle(jobs["new"], done(records=[record("new")]))
    assert values(frontier) == ["old"]


async def test_a_moved_url_queues_its_target_and_counts_the_hop(database):
    frontier = await started(database, "a")
    await frontier.settle((await claim(frontier))["a"], Moved(entry("b")))
    await frontier.settle((await claim(frontier))["b"], Moved(entry("a")))
    assert (await claim(frontier))["a"].redirects == 2


async def test_taking_back_a_shortcut_brings_a_twin_to_light(database):
    frontier = await started(database, "a", "b")
    jobs = await claim(frontier)
    await frontier.settle(jobs["a"], done(records=[record("quick", twin="k")], shortcut="app item"))
    await frontier.settle(jobs["b"], done(records=[record("other", twin="k")], shortcut="http item"))
    assert values(frontier) == ["quick"]
    assert database.transact(lambda: reading.records_after(frontier.crawl, 0, provisional=False))[0] == []
    assert await frontier.retract("app item") == 1
    assert (values(frontier), list(await claim(frontier))) == (["other"], ["a"])


async def test_a_url_that_was_never_requested_gives_its_place_to_the_next(database):
    frontier = await started(database, "a", "b", "c", "d", max_pages=2)
    jobs = await claim(frontier)
    await frontier.settle(jobs["a"], Skipped("robots", requested=False))
    await frontier.settle(jobs["b"], done("e"))
    assert list(await claim(frontier)) == ["c"]


async def test_a_better_sighting_replaces_a_barred_or_bare_one(database):
    frontier = await started(database, "a", "b")
    jobs = await claim(frontier)
    await frontier.settle(jobs["a"], Done(Harvest(1, entries=[entry("x", barred="unnamed"), entry("y")])))
    await frontier.settle(jobs["b"], Done(Harvest(1, entries=[entry("x"), entry("y", carried={"price": 3})])))
    assert {name: job.link.carried for name, job in (await claim(frontier)).items()} == {"x": {}, "y": {"price": 3}}


async def test_changed_rules_are_refused_once_there_are_records(database):
    frontier = await started(database, "a", "b")
    assert not begin(database, fingerprint="other").has("urls")
    frontier = await started(database, "a", "b")
    jobs = await claim(frontier)
    await frontier.settle(jobs["a"], done(records=[record(1)]))
    await frontier.settle(jobs["b"], Failed("no price"))
    with pytest.raises(UsageError, match=r"--fresh.*retry"):
        begin(database, fingerprint="other")
    with pytest.raises(UsageError, match="same fields"):
        begin(database, fingerprint="other", shape="more", retry=True)
    mended = Frontier(begin(database, fingerprint="other", retry=True))
    assert (values(mended), list(await claim(mended))) == ([1], ["b"])
    assert not begin(database, fresh=True).has("records")


async def test_a_finished_crawl_is_begun_again_unless_it_is_named(database):
    first = begin(database, name="monday")
    database.transact(lambda: first.update(finished_at=1.0))
    assert begin(database, name="monday").id == first.id
    assert begin(database).id != first.id


def test_a_newer_format_is_refused(place):
    with closing(connect(place, crawling=True)) as database:
        database.execute("UPDATE format SET version = version + 1")
    with pytest.raises(StateError, match="newer spa-crawler"):
        connect(place, crawling=True)


pages = st.integers(0, 11)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(pages, st.lists(pages, max_size=3), min_size=6), st.none() | st.integers(0, 4), st.randoms())
def test_any_order_of_settling_failing_and_dying_gives_each_reachable_page_once(database, graph, max_depth, random):
    reachable, level = {0}, {0}
    for _ in range(12 if max_depth is None else max_depth):
        level = {link for page in level for link in graph.get(page, ())} - reachable
        reachable |= level

    async def run():
        frontier = await started(database, 0, config=f"shop {next(configs)}", max_depth=max_depth)
        held, mishaps = [], 8
        while held := [*held, *(await claim(frontier, 3)).items()]:
            name, job = held.pop(random.randrange(len(held)))
            mishap = random.choice(["none", "none", "retry", "death"]) if (mishaps := mishaps - 1) > 0 else "none"
            if mishap == "retry":
                await frontier.settle(job, RetryLater(attempts=1))
                continue
            if mishap == "death":  # Its claims are settled all the same, late.
                await frontier.release([job, *(other for _, other in held)])
                frontier = Frontier(frontier.crawl, max_depth)
            await frontier.settle(job, done(*graph.get(int(name), ()), records=[record(int(name))]))
        return frontier

    frontier = asyncio.run(run())
    assert sorted(values(frontier)) == sorted(reachable)
    stats = database.transact(lambda: tally.stats(frontier.crawl))
    assert (stats.done, stats.pending, stats.records) == (len(reachable), 0, len(reachable))


async def test_changes_count_from_records_that_a_failed_crawl_left_in_doubt(database):
    config, found = f"doubt{next(configs)}", []
    for outcome in (
        done(records=[record("a"), record("b"), record("c")]),
        Failed("HTTP 500", harvest=Harvest(1.0, "item", [record("a")])),
        done(records=[record("a"), record("b")]),
    ):
        frontier = Frontier(crawl := begin(database, config))
        await frontier.add_starts([entry("list")])
        await frontier.settle((await claim(frontier))["list"], outcome)
        await database.run(lambda crawl=crawl: crawl.update(finished_at=1.0))
        earlier, complete = await database.run(lambda crawl=crawl: (crawl.before(), crawl.is_complete))
        found.append([(change, name) for change, (name, _, _) in reading.changes(crawl, earlier, complete, None)])
    assert found[1:] == [[], [("removed", "c")]]
