"""Choosing what to fetch next: only URLs whose budgets are due, and fairly, so that no lane holds up another."""

import asyncio
import heapq
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from spa_crawler.engine.intake import Intake
from spa_crawler.errors import FetchError
from spa_crawler.politeness.gate import RobotsGate
from spa_crawler.politeness.pacing import Budget
from spa_crawler.store.frontier import Frontier
from spa_crawler.store.values import Job

_POLL_SECONDS = 0.25  # For work that other workers add or drop.
_GATHERING_SECONDS = 0.02  # At full speed, pages that set out together also share messages and commits.


@dataclass(eq=False, slots=True)
class _Lane:
    name: str
    origin: str
    budgets: list[Budget]
    due: float = math.inf  # When the store may have a URL for it.
    alarm: float = math.inf
    busy: int = 0


class Scheduler:
    def __init__(self, frontier: Frontier, intake: Intake, gate: RobotsGate | None, concurrency: int) -> None:
        self._frontier, self._intake, self._gate, self._concurrency = frontier, intake, gate, concurrency
        self._lanes: dict[str, _Lane] = {}
        self._by_origin: defaultdict[str, list[_Lane]] = defaultdict(list)
        self._wanting: set[_Lane] = set()  # Those with work, now or later.
        self._ready: dict[str, _Lane] = {}  # Those worth a look, longest waiting first.
        self._alarms: list[tuple[float, str]] = []
        self._changed = asyncio.Event()
        self._next_survey = self._next_small_claim = 0.0
        self._others_working = False
        self._stopping = False
        self.in_work: dict[str, tuple[Job, float]] = {}
        self.down: dict[str, FetchError] = {}

    async def take(self) -> list[Job]:
        """Wait for the next jobs. None are given once nothing is left that this run could fetch."""
        while True:
            self._changed.clear()
            now = time.monotonic()
            is_idle = not self.in_work and (self._stopping or not self._wanting)
            if not self._stopping and (now >= self._next_survey or (is_idle and not self._others_working)):
                await self._survey()
                is_idle = is_idle and not self._wanting
            if is_idle and (self._stopping or not self._others_working):
                return []
            free = self._concurrency - len(self.in_work)
            if 0 < free < self._concurrency // 3 and now < self._next_small_claim:
                await self._sleep(self._next_small_claim)
                continue
            if not self._stopping and free > 0 and (lane := self._pick(now)):
                if jobs := await self._claim(lane):
                    return jobs
                continue
            alarm = self._alarms[0][0] if self._alarms else math.inf
            await self._sleep(math.inf if self._stopping or free <= 0 else min(alarm, self._next_survey))

    def finish(self, job: Job, gained: Mapping[str, str], retry_in: float | None) -> None:
        _, taken_at = self.in_work.pop(_ticket(job))
        lane = self._lanes[job.lane]
        lane.busy -= 1
        for budget in lane.budgets:
            if budget.sent_at < taken_at:  # It was answered without a request, so its turn is unused.
                budget.handed_out_at = budget.sent_at
        self._wake(lane, math.inf if retry_in is None else time.monotonic() + retry_in)
        self.offer(gained)

    def offer(self, lanes: Mapping[str, str]) -> None:
        for name, url in lanes.items():
            self._wake(self._lane(name, url), 0)

    def give_up(self, origin: str, cause: FetchError) -> None:
        """Leave an origin's URLs pending for a later run."""
        self.down.setdefault(origin, cause)
        self._wanting.difference_update(self._by_origin[origin])
        self._changed.set()

    def lanes_of(self, origin: str) -> list[str]:
        return [lane.name for lane in self._by_origin[origin]]

    def hold(self, stopping: bool) -> None:
        """While stopping, no job is handed out, and `take` ends once those in work have."""
        self._stopping = stopping
        self._changed.set()

    async def _survey(self) -> None:
        lanes, self._others_working = await self._frontier.survey()
        now = time.monotonic()
        shared = self._frontier.database.shared
        self._next_survey = now + _POLL_SECONDS * (1 + len(self._lanes) / 100) if shared else math.inf
        self._others_working &= shared
        for name, url, wait in lanes:
            self._wake(self._lane(name, url), now + wait)

    def _lane(self, name: str, url: str) -> _Lane:
        if name not in self._lanes:
            lane = self._lanes[name] = _Lane(name, *self._intake.route(url, is_page=not name.startswith("file ")))
            self._by_origin[lane.origin].append(lane)
        return self._lanes[name]

    def _wake(self, lane: _Lane, due: float) -> None:
        lane.due = min(lane.due, due)
        if lane.due < math.inf and lane.origin not in self.down:
            self._wanting.add(lane)
            self._ready[lane.name] = lane
        self._changed.set()

    def _pick(self, now: float) -> _Lane | None:
        """Of the lanes that are due, the one with the least in work."""
        while self._alarms and self._alarms[0][0] <= now:
            lane = self._lanes[heapq.heappop(self._alarms)[1]]
            lane.alarm = math.inf
            self._ready[lane.name] = lane
        best, resting = None, []
        for lane in self._ready.values():
            if not self._is_due(lane, now):
                resting.append(lane.name)
            elif lane.busy < self._share(lane) and (best is None or lane.busy < best.busy):
                best = lane
                if not lane.busy:
                    break
        for name in resting:
            del self._ready[name]
        return best

    def _share(self, lane: _Lane) -> int:
        """A slow lane must leave room for those that are only waiting for their turn."""
        others = len(self._wanting) - (lane in self._wanting)
        return self._concurrency - min(others, self._concurrency // 4 or self._concurrency // 2)

    def _is_due(self, lane: _Lane, now: float) -> bool:
        """If not, see that the lane is woken when it is."""
        if lane not in self._wanting:
            return False
        if self._gate is not None:
            robots = self._gate.load(lane.origin)
            if not robots.done():
                robots.add_done_callback(lambda _: self._wake(lane, math.inf))
                return False
            if isinstance(fault := robots.result(), FetchError):
                self.give_up(lane.origin, fault)
                return False
        due = max(lane.due, *(budget.due(now) for budget in lane.budgets))
        if now < due < lane.alarm:
            lane.alarm = due
            heapq.heappush(self._alarms, (due, lane.name))
        return due <= now

    async def _claim(self, lane: _Lane) -> list[Job]:
        is_alone = len(self._wanting) == 1 and not any(budget.spacing for budget in lane.budgets)
        most = self._concurrency - len(self.in_work) if is_alone else 1
        # Cleared before asking, so that work which is added meanwhile is not forgotten.
        lane.due = math.inf
        self._wanting.discard(lane)
        del self._ready[lane.name]
        jobs, wait = await self._frontier.claim(lane.name, most)
        now = time.monotonic()
        if is_alone:
            self._next_small_claim = now + _GATHERING_SECONDS
        self._wake(lane, now + wait)
        lane.busy += len(jobs)
        self.in_work.update((_ticket(job), (job, now)) for job in jobs)
        for budget in lane.budgets if jobs else ():
            budget.handed_out_at = now
        return jobs

    async def _sleep(self, until: float) -> None:
        timer = asyncio.get_running_loop().call_later(min(max(until - time.monotonic(), 0.001), 60), self._changed.set)
        try:
            await self._changed.wait()
        finally:
            timer.cancel()


def _ticket(job: Job) -> str:
    return f"{job.id} {job.lease}"
