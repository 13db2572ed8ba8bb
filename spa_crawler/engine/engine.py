"""The workers, and the life of one URL."""

import asyncio
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from spa_crawler import machine, urls
from spa_crawler.engine.audit import Audit
from spa_crawler.engine.breaker import Breaker
from spa_crawler.engine.harvesting import Harvester
from spa_crawler.engine.intake import Intake
from spa_crawler.engine.isolation import Isolation
from spa_crawler.engine.judge import Judge
from spa_crawler.engine.packing import Packer
from spa_crawler.engine.scheduler import Scheduler
from spa_crawler.engine.visitor import Diverted, Visitor
from spa_crawler.errors import FetchError, Refused, StateError, UsageError
from spa_crawler.fetchers.credentials import split_credentials
from spa_crawler.fetchers.faults import PROXY_UNREACHABLE
from spa_crawler.model import Link, Page
from spa_crawler.plugins import Failure, Plugins
from spa_crawler.politeness.pacing import Paused
from spa_crawler.rules import RuleSet, Scope, start_links
from spa_crawler.store import tally
from spa_crawler.store.crawls import FIELDS_READ, FOLLOWED, OUTLOOK, Crawl
from spa_crawler.store.frontier import LEASE_SECONDS, Frontier
from spa_crawler.store.values import Done, Earlier, Entry, Failed, Job, Moved, Outcome, RetryLater, Skipped
from spa_crawler.summary import Stats
from spa_crawler.text import printable, redact

_PLAIN_CONCURRENCY = 32
_SUSPECT_AFTER = 2  # Crashes
_SEED_BATCH = 2000


class Engine:
    def __init__(self, visitor: Visitor, plugins: Plugins, crawl: Crawl, stats: Stats, *, fresh: bool) -> None:
        rules = self._rules = visitor.rules
        self._visitor, self._plugins, self._crawl, self._stats, self._fresh = visitor, plugins, crawl, stats, fresh
        self._secrets = rules.secrets
        self._frontier = Frontier(crawl, rules.scope.max_depth, rules.scope.max_pages)
        self._intake = Intake(rules, visitor.scope, visitor.pacer)
        packer = Packer(rules, plugins.processors)
        self._harvester = Harvester(rules, self._intake, packer, keeps_pages=crawl.keeps_pages)
        self._audit = Audit(visitor, self._intake, packer, self._frontier)
        gate = visitor.gate if rules.robots else None
        self._scheduler = Scheduler(self._frontier, self._intake, gate, _concurrency(rules))
        self._judge = Judge(visitor, self._intake, self._harvester, self._give_up_host)
        self._isolation = Isolation()
        self._breaker = Breaker(())
        self._reusable: Crawl | None = None
        self._followed: set[str] = set()
        self._once_followed: dict[str | None, list[str]] = {}  # By rule, in the crawl that is reused.
        self._stopped: str | None = None

    async def run(self) -> str | None:
        """Work until nothing is left; or say why this run can do no more."""
        await self._prepare()
        try:
            async with asyncio.TaskGroup() as tasks:
                chores = [tasks.create_task(self._keep_count()), tasks.create_task(self._keep_leases())]
                while (jobs := await self._scheduler.take()) or await self._find_more():
                    for job in jobs:
                        tasks.create_task(self._work(job))
                for chore in chores:
                    chore.cancel()
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from faults.exceptions[0].__cause__
        finally:
            if self._crawl.database.shared and self._scheduler.in_work:
                await self._hand_back()
        await self._crawl.database.run(self._note_emptiness)
        return self._stopped or await self._account_for_hosts()

    async def _work(self, job: Job) -> None:
        began_at, page = time.monotonic(), None
        try:
            outcome, page = await self._attempt(job, began_at)
        except FetchError as error:
            outcome = await self._judge.of_fault(job, error, began_at)
        except Refused as refusal:
            outcome = self._judge.of_refusal(job, refusal)
        except Diverted as diverted:
            outcome = self._judge.of_redirect(job, diverted.url)
        except Paused:
            outcome = RetryLater()
        outcome = self._without_secrets(outcome)
        if isinstance(outcome, Done | Failed) and outcome.harvest:
            await self._note_followed(outcome.harvest.followed)
        gained = await self._frontier.settle(job, outcome)
        if gained is not None:
            await self._account(job, outcome, page)
        self._scheduler.finish(job, gained or {}, outcome.delay if isinstance(outcome, RetryLater) else None)

    async def _attempt(self, job: Job, began_at: float) -> tuple[Outcome, Page | None]:
        if job.link.kind == "robots":
            return await self._find_sitemaps(job), None
        earlier = await self._recall(job)
        if earlier and time.time() - earlier.harvest.fetched_at < (self._rules.revisit or 0):
            if earlier.led_to:
                return self._judge.of_redirect(job, earlier.led_to), None
            return Done(self._harvester.of_earlier(job, earlier)), None
        if earlier and earlier.led_to:
            earlier = None  # Its validators are another URL's.
        async with self._isolation.alone() if job.crashes >= _SUSPECT_AFTER else self._isolation:
            visit, shortcut = await self._audit.visit(job.link, earlier.harvest.validators if earlier else None)
        if earlier and visit.page.status == 304:
            return Done(replace(self._harvester.of_earlier(job, earlier), fetched_at=time.time())), None
        return await self._judge.of_visit(job, visit, shortcut, began_at), visit.page

    async def _recall(self, job: Job) -> Earlier | None:
        if self._reusable is None or job.link.kind == "file":
            return None
        earlier = await self._frontier.recall(job, self._reusable)
        if earlier is None or (self._crawl.keeps_pages and earlier.harvest.page is None):
            return None
        followed = self._once_followed.get(earlier.harvest.rule, ()) if earlier.links else ()
        return replace(earlier, harvest=replace(earlier.harvest, followed=followed))

    async def _find_sitemaps(self, job: Job) -> Outcome:
        origin = urls.split(job.link.url).origin
        named = (await self._visitor.gate.robots(origin)).sitemaps or ["/sitemap.xml"]
        links = [Link(url, kind="sitemap") for name in named if (url := urls.resolve(name, origin))]
        return Done(self._harvester.of_links(links, time.time()))

    async def _account(self, job: Job, outcome: Outcome, page: Page | None) -> None:
        stats = self._stats
        match outcome:
            case Done(harvest):
                stats.done += 1
                stats.records += len(harvest.records)
            case Skipped() | Moved():
                stats.skipped += 1
            case RetryLater():
                stats.retries += outcome.attempts
            case Failed(reason, detail, partial):
                stats.failed += 1
                failure = Failure(job.link.url, reason, detail, page, partial.incomplete if partial else (), job.link)
                await self._plugins.call("on_error", failure)
        rule = self._rules.rule_for(job.link.url) if isinstance(outcome, Failed) and job.link.kind == "page" else None
        self._breaker.see(rule.name if rule else None, outcome)
        self._scheduler.hold(bool(self._stopped or self._breaker.reason))

    async def _note_followed(self, names: Iterable[str]) -> None:
        if news := sorted(set(names) - self._followed):
            self._followed.update(news)
            await self._crawl.database.run(lambda: self._crawl.note(FOLLOWED, news))

    def _without_secrets(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, Skipped | Failed):
            outcome = replace(outcome, reason=self._clean(outcome.reason), detail=self._clean(outcome.detail))
        if isinstance(outcome, Done | Failed) and outcome.harvest and outcome.harvest.notes:
            notes = [self._clean(note) for note in outcome.harvest.notes]
            outcome = replace(outcome, harvest=replace(outcome.harvest, notes=notes))
        return outcome

    def _clean(self, text: str) -> str:
        return printable(redact(text, self._secrets))[:2000]

    async def _prepare(self) -> None:
        crawl, database = self._crawl, self._crawl.database
        await self._frontier.resume()
        await self._audit.recall()
        self._breaker = Breaker(await database.run(lambda: tally.pages_by_rule(crawl)))
        outlook = " ".join([self._rules.visitor(), self._rules.fetch, *self._plugins.names])
        await database.run(lambda: crawl.note(OUTLOOK, [outlook]))
        if self._rules.revisit is not None and not self._fresh:
            self._reusable = await database.run(crawl.reusable)
        if earlier := self._reusable:
            followed = {name for name, _, _ in await database.run(lambda: earlier.notes(FOLLOWED))}
            self._once_followed = {rule.name: [*followed & rule.picking_follows.keys()] for rule in self._rules.rules}
        # A start file may have changed since the last run, and so may `start` before a retry.
        if await database.run(lambda: crawl.get("seeded")) != (checksum := _checksum_of_starts(self._rules)):
            await self._add(map(self._intake.start, _start_links(self._rules)), is_start=True)
            named = self._rules.sitemaps is not True
            await self._add(map(self._intake.entry, _sitemap_links(self._rules, self._visitor.scope)), is_start=named)
            await database.run(lambda: crawl.update(seeded=checksum))

    async def _add(self, entries: Iterator[Entry], *, is_start: bool) -> bool:
        gained = False
        while batch := list(islice(entries, _SEED_BATCH)):
            lanes = await self._frontier.add_starts(batch, is_start=is_start)
            self._scheduler.offer(lanes)
            gained |= bool(lanes)
            await asyncio.sleep(0)  # Ctrl-C must get through a million start URLs.
        return gained

    async def _find_more(self) -> bool:
        if self._breaker.reason:
            self._stop(self._breaker.reason)
        if self._stopped:
            return False
        if self._audit.is_needed and await self._audit.conclude():
            return True
        offered = [_hook_link(url) for urls in await self._plugins.call("on_idle") for url in _many(urls)]
        return await self._add(map(self._intake.check, offered), is_start=False)

    def _stop(self, reason: str) -> None:
        self._stopped = self._stopped or self._clean(reason)
        self._scheduler.hold(True)

    def _give_up_host(self, origin: str, cause: FetchError) -> None:
        self._scheduler.give_up(origin, cause)
        if cause.reason == PROXY_UNREACHABLE:
            self._stop(str(cause))

    async def _account_for_hosts(self) -> str | None:
        """A host that is down keeps the crawl open, unless it never answered and has had a second run's chance."""
        crawl, open_causes = self._crawl, []
        down_before = {origin for origin, _, _ in await crawl.database.run(lambda: crawl.notes("down"))}
        for origin, cause in self._scheduler.down.items():
            reason, detail = self._clean(cause.reason), self._clean(cause.detail)
            lanes = self._scheduler.lanes_of(origin)
            if not (
                origin in down_before and all([await self._frontier.abandon(lane, reason, detail) for lane in lanes])
            ):
                open_causes.append(f"{reason}: {detail}")
        await crawl.database.run(lambda: crawl.note("down", self._scheduler.down))
        more = f" (and {len(open_causes) - 3} more hosts)" if len(open_causes) > 3 else ""
        return "; ".join(open_causes[:3]) + more or None

    def _note_emptiness(self) -> None:
        """With no record, the store alone cannot tell a list that is empty from rules that never applied."""
        crawl, with_fields = self._crawl, {rule.name for rule in self._rules.rules if rule.fields}
        if not crawl.has("records") and crawl.is_complete and not with_fields.isdisjoint(tally.pages_by_rule(crawl)):
            crawl.note(FIELDS_READ, [""])

    async def _keep_count(self) -> None:
        """Counting sees what adding up cannot: new links, twins, other workers. A larger crawl counts less often."""
        stats = self._stats
        while True:
            stats.update(await self._crawl.database.run(lambda: tally.stats(self._crawl)))
            await asyncio.sleep(0.25 + (stats.done + stats.pending + stats.skipped + stats.records) / 50_000)

    async def _keep_leases(self) -> None:
        while self._crawl.database.shared:
            await asyncio.sleep(LEASE_SECONDS / 4)
            await self._frontier.renew([job for job, _ in self._scheduler.in_work.values()])
            await self._audit.recall()

    async def _hand_back(self) -> None:
        """Spare the other workers the wait for our leases to end."""
        with suppress(TimeoutError, StateError):
            async with asyncio.timeout(1):
                await self._frontier.release([job for job, _ in self._scheduler.in_work.values()])


def _concurrency(rules: RuleSet) -> int:
    """The browser's pool bounds its own share."""
    has_plain = any(rules.mode_of(rule) in ("http", "auto") for rule in (None, *rules.rules))
    return rules.concurrency or (_PLAIN_CONCURRENCY if has_plain else machine.default_tabs())


def _start_links(rules: RuleSet) -> Iterator[Link]:
    """Without their passwords, which the fetchers send to the whole origin and the state must not hold."""
    for link in start_links(rules):
        yield replace(link, url=split_credentials(link.url)[0]) if "@" in link.url else link


def _checksum_of_starts(rules: RuleSet) -> int:
    """Never 0, and within PostgreSQL's INTEGER."""
    checksum = zlib.crc32(rules.fingerprint().encode())
    for file in filter(None, (start.file for start in rules.start)):
        checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum >> 1 or 1


def _sitemap_links(rules: RuleSet, scope: Scope) -> list[Link]:
    if rules.sitemaps is True:
        return [Link(f"{origin}/robots.txt", kind="robots") for origin in scope.origins]
    return [Link(url, kind="sitemap") for url in rules.sitemaps or ()]


def _many(offered: Iterable[str] | str | None) -> Iterable[str]:
    return offered if isinstance(offered, Iterable) and not isinstance(offered, str) else [offered] if offered else ()


def _hook_link(url: str) -> Link:
    resolved = urls.resolve(url) if isinstance(url, str) else None
    if resolved is None:
        raise UsageError(f'on_idle gave "{url}", which is not an absolute http or https URL.')
    return Link(resolved, named=True)
