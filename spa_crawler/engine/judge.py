"""Naming the outcome of every attempt."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from spa_crawler import urls
from spa_crawler.engine import traps
from spa_crawler.engine.failed_calls import despite_failed_calls
from spa_crawler.engine.harvesting import Harvester
from spa_crawler.engine.intake import Intake
from spa_crawler.engine.visitor import NO_CONTENT, OUT_OF_SCOPE, Visit, Visitor
from spa_crawler.errors import Fault, FetchError, Refused
from spa_crawler.fetchers.faults import too_many_redirects
from spa_crawler.model import Exchange, Extraction, Page
from spa_crawler.politeness.outages import Outages
from spa_crawler.politeness.pacing import LONGEST_PAUSE, backoff, retry_after
from spa_crawler.store.values import DEAD_LINK, Done, Failed, Job, Moved, Outcome, RetryLater, Skipped

MOST_CRASHES = 5
_GONE = (404, 410)
_BUSY = (429, 503)
_GATEWAY = (429, 502, 503, 504)
_HOPELESS_AFTER = 3  # Pages on which a call failed to the last, before complete records stop waiting for it.


class Judge:
    def __init__(
        self, visitor: Visitor, intake: Intake, harvester: Harvester, give_up_host: Callable[[str, FetchError], None]
    ) -> None:
        self._rules, self._pacer, self._visitor = visitor.rules, visitor.pacer, visitor
        self._intake, self._harvester, self._give_up_host = intake, harvester, give_up_host
        self._outages = Outages(self._rules.retries)
        self._hopeless: Counter[tuple[str | None, str]] = Counter()

    async def of_visit(self, job: Job, visit: Visit, shortcut: str | None, began_at: float) -> Outcome:
        page, found = visit.page, visit.extraction
        if found is None and not (job.link.kind != "page" and 200 <= page.status < 300):
            return await self._of_status(job, page, began_at)
        if found is not None and found.verdict == "blocked":
            return await self._busy(job, page, FetchError("blocked", "the rule's `blocked` selector matched"), began_at)
        self._outages.answered(job.link.url)
        self._pacer.speed_up(page.url)
        if found is None:
            return Done(await self._harvester.of_resource(job.link, page))
        if found.verdict == "file":
            return self._nothing(job, "not a page", page.media_type)
        if found.redirect:
            self._visitor.check_scope(found.redirect)
            return self.of_redirect(job, found.redirect)
        if found.verdict == "not_found" and all(call.status in _GONE for call in page.failed_calls):
            return self._nothing(job, DEAD_LINK, "the rule's `not_found` selector matched")
        if page.failed_calls:
            if await self._worth_retrying(job, page, found, began_at):
                return RetryLater(backoff(job.attempts), attempts=1)
            found = despite_failed_calls(self._rules, page, found)
        if page.warnings and not found.records:  # No record is there to carry them.
            found = replace(found, notes=(*found.notes, *page.warnings))
        harvest = self._harvester.of_page(job, visit, found, shortcut)
        if found.problems:
            first, *others = found.problems
            details = [first.detail, *dict.fromkeys(other.reason for other in others if other.reason != first.reason)]
            return Failed(first.reason, "; ".join(filter(None, details[:6])), harvest)
        return Done(harvest)

    async def of_fault(self, job: Job, error: FetchError, began_at: float) -> Outcome:
        if error.fault is Fault.CRASH:
            return RetryLater(crashes=1) if job.crashes + 1 < MOST_CRASHES else Failed(error.reason, error.detail)
        if error.fault is Fault.UNREACHABLE:
            origin, _ = self._intake.route(job.link.url, is_page=job.link.kind == "page")
            if (pause := self._outages.unreachable(origin, began_at)) is not None:
                await self._pacer.pause(origin, pause)
            else:
                self._give_up_host(origin, error)
            return RetryLater()
        if error.reason == "timeout":
            self._count_ailment(job, error)
        return self._retry(job, error)

    def of_refusal(self, job: Job, refusal: Refused) -> Outcome:
        if refusal.url == job.link.url:
            return Skipped(refusal.reason, requested=False)
        if job.is_start and refusal.reason == OUT_OF_SCOPE:
            host = urls.split(refusal.url).host
            advice = f"Start there, or add {{host: {host}}} to scope.allow"
            return Failed("start URL redirects out of scope", f"it leads to {refusal.url}. {advice}")
        return Skipped(refusal.reason, f"it leads to {refusal.url}")

    def of_redirect(self, job: Job, url: str) -> Outcome:
        if job.redirects >= self._rules.redirects:
            return self._retry(job, too_many_redirects(self._rules.redirects))
        return Moved(self._intake.entry(replace(job.link, url=url, method="GET", body=None)))

    async def _of_status(self, job: Job, page: Page, began_at: float) -> Outcome:
        error = FetchError(f"HTTP {page.status}", "" if page.url == job.link.url else f"at {page.url}")
        if page.status in _BUSY:
            return await self._busy(job, page, error, began_at)
        if page.status in _GATEWAY:
            self._count_ailment(job, error)
        else:
            self._outages.answered(job.link.url)
        if page.status in NO_CONTENT:
            return self._nothing(job, "not a page", error.reason)
        if page.status in _GONE:
            return self._nothing(job, DEAD_LINK, error.reason)
        if page.status >= 500 or page.status == 408:
            return self._retry(job, error)
        return Failed(error.reason, error.detail)

    def _nothing(self, job: Job, reason: str, detail: str) -> Outcome:
        """Nothing is there, which matters only where the user or a record says that something is."""
        is_owed = reason == DEAD_LINK and (job.is_start or job.link.kind == "file")
        return Failed(reason, detail) if is_owed else Skipped(reason, detail)

    async def _busy(self, job: Job, page: Page, error: FetchError, began_at: float) -> Outcome:
        if not await self._back_off(job, page, began_at):
            return RetryLater()
        self._count_ailment(job, error)
        return self._retry(job, error)

    async def _back_off(self, job: Job, reply: Page | Exchange, began_at: float) -> bool:
        """Do as a busy host asks. False if that is too long to wait."""
        origin, _ = self._intake.route(job.link.url, is_page=job.link.kind == "page")
        if urls.split(reply.url).origin != urls.split(job.link.url).origin and isinstance(reply, Page):
            origin = urls.split(reply.url).origin
        self._pacer.slow_down(origin, began_at, job.attempts)
        pause = retry_after(reply.headers) or 0
        if pause > LONGEST_PAUSE:
            until = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(time.time() + min(pause, 1e9)))
            self._give_up_host(origin, FetchError("asked to wait", f"its Retry-After says to come back at {until}"))
            return False
        if pause:
            await self._pacer.pause(origin, pause)
        return True

    def _count_ailment(self, job: Job, error: FetchError) -> None:
        if self._outages.ailing(job.link.url):
            cause = FetchError("host seems down", f"page after page fails, the last with {error}")
            self._give_up_host(urls.split(job.link.url).origin, cause)

    def _retry(self, job: Job, error: FetchError) -> Outcome:
        if error.fault is Fault.LASTING or job.attempts >= self._rules.retries:
            return Failed(error.reason, error.detail)
        return RetryLater(backoff(job.attempts), attempts=1)

    async def _worth_retrying(self, job: Job, page: Page, found: Extraction, began_at: float) -> bool:
        calls = {(found.rule, traps.shape(call.url.partition("?")[0])) for call in page.failed_calls}
        is_whole = not despite_failed_calls(self._rules, page, found).problems
        if is_whole and all(self._hopeless[call] >= _HOPELESS_AFTER for call in calls):
            return False
        for call in page.failed_calls:
            if call.status in _BUSY:
                await self._back_off(job, call, began_at)
        if job.attempts < self._rules.retries:
            return True
        self._hopeless.update(calls)
        return False
