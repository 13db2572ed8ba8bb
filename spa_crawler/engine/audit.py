"""Choosing the shortcuts behind `app` and `auto`, and holding them against full loads."""

import asyncio
import logging
from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from spa_crawler.engine.comparison import View, difference, kind_of_page
from spa_crawler.engine.intake import Intake
from spa_crawler.engine.packing import Packer
from spa_crawler.engine.visitor import Diverted, Visit, Visitor
from spa_crawler.errors import Fault, FetchError, Refused
from spa_crawler.model import Link, Mode
from spa_crawler.rules import Rule
from spa_crawler.store.frontier import Frontier
from spa_crawler.text import redact

_FIRST_PAGES = 3
_EARLY_SAMPLES = (10, 30)
_SAMPLE_EVERY = 50
_TOLERATED_MISSES = 0.1
_RELOAD_PAUSES = (0, 0, 0, 1.1)  # The last lets a clock tick.
_SLOWER: dict[Mode, Mode] = {"http": "app", "app": "browser"}
_WORDS = {"http": "plain requests", "app": "route changes in the app", "browser": "full loads"}

log = logging.getLogger("spa_crawler")


@dataclass
class _Trial:
    """How one shortcut has done for one rule."""

    rule: str
    mode: Mode
    served: int = 0
    audits: int = 0
    passes: int = 0
    misses: int = 0
    kinds: set[Hashable] = field(default_factory=set)
    recent: deque[int] = field(default_factory=lambda: deque(maxlen=64))
    last: tuple[Link, Visit] | None = None  # Served since the latest audit.
    first_verdict: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def name(self) -> str:
        return f"{self.mode} {self.rule}"


class Audit:
    def __init__(self, visitor: Visitor, intake: Intake, packer: Packer, frontier: Frontier) -> None:
        self._visitor, self._intake, self._packer, self._frontier = visitor, intake, packer, frontier
        self._rules = visitor.rules
        self._trials: dict[tuple[str, Mode], _Trial] = {}
        self._distrusted: set[str] = set()
        self.is_needed = any(self._rules.mode_of(rule) in ("app", "auto") for rule in (None, *self._rules.rules))

    async def visit(self, link: Link, headers: Mapping[str, str] | None) -> tuple[Visit, str | None]:
        """The visit, and the name of the shortcut that served it if no full load did."""
        rule = self._rules.rule_for(link.url)
        if link.kind != "page" or self._rules.mode_of(rule) == "http":
            return await self._visitor.visit(link, "http", headers), None
        while (trial := self._trial(rule)) is not None:
            if trial.mode == "http" and not trial.passes:
                async with trial.first_verdict:  # Or every worker would find out for itself that it is an app.
                    served = None if trial.passes or trial.name in self._distrusted else await self._serve(trial, link)
            else:
                served = await self._serve(trial, link)
            if served is not None:
                return served
        return await self._visitor.visit(link, "browser"), None

    async def conclude(self) -> bool:
        """Audit each shortcut's last page, and take back what the distrusted ones served. True if that made work."""
        await asyncio.gather(*(self._audit_last(trial) for trial in self._trials.values()))
        await self.recall()
        return bool(sum([await self._frontier.retract(name) for name in self._distrusted]))

    async def recall(self) -> None:
        """Learn what earlier runs and other workers have found."""
        crawl = self._frontier.crawl
        self._distrusted.update(name for name, _, _ in await crawl.database.run(lambda: crawl.notes("distrusted")))

    def _trial(self, rule: Rule | None) -> _Trial | None:
        wanted = self._rules.mode_of(rule)
        mode: Mode = "browser" if wanted == "browser" else "app"
        if wanted == "auto" and not (rule and rule.browser_keys()):
            mode = "http"
        name = rule.name if rule else ""
        while mode != "browser":
            if (name, mode) not in self._trials:
                self._trials[name, mode] = _Trial(name, mode)
            if self._trials[name, mode].name not in self._distrusted:
                return self._trials[name, mode]
            mode = _SLOWER[mode]
        return None

    async def _serve(self, trial: _Trial, link: Link) -> tuple[Visit, str | None] | None:
        """None if the shortcut was dropped meanwhile."""
        try:
            quick = await self._visitor.visit(link, trial.mode)
        except FetchError as error:
            if error.fault in (Fault.CRASH, Fault.UNREACHABLE):
                raise
            return await self._after_miss(trial, link, str(error)), None
        if quick.page.mode == "browser" or _is_for_the_judge(quick):
            return quick, None
        if trial.name in self._distrusted:
            return None
        if not quick.is_sound or quick.page.failed_calls:
            problems = quick.extraction.problems if quick.extraction else ()
            cause = problems[0].reason if problems else f"it gave no page to read (HTTP {quick.page.status})"
            return await self._after_miss(trial, link, cause), None
        view = self._view(quick)
        # The same content at two URLs is how a view that did not change shows.
        kind = (kind_of_page(quick, view), view.digest if view.count and view.digest in trial.recent else None)
        trial.recent.append(view.digest)
        trial.served += 1
        is_sample = trial.served in _EARLY_SAMPLES or trial.served % _SAMPLE_EVERY == 0
        if kind in trial.kinds and trial.audits >= _FIRST_PAGES and not is_sample:
            trial.last = (link, quick)
            return quick, trial.name
        trial.kinds.add(kind)
        trial.audits += 1
        trial.last = None
        passes = trial.passes
        try:
            return await self._audit(trial, link, quick), None
        finally:
            if trial.passes == passes:  # No verdict, so the next page of this kind is asked.
                trial.kinds.discard(kind)
                trial.audits -= 1

    async def _after_miss(self, trial: _Trial, link: Link, cause: str) -> Visit:
        full = await self._visitor.visit(link, "browser")
        if full.is_sound:
            trial.misses += 1
            if trial.passes < _FIRST_PAGES or trial.misses > max(_FIRST_PAGES, _TOLERATED_MISSES * trial.served):
                await self._distrust(trial, link, cause)
        return full

    async def _audit(self, trial: _Trial, link: Link, quick: Visit) -> Visit:
        full = await self._visitor.visit(link, "browser", patient=True)
        if (full.page.failed_calls and not full.is_sound) or (full.extraction is None and _is_busy(full)):
            return full
        if not full.is_sound:
            await self._distrust(trial, link, "it gave a result where a full load gives none")
            return full
        quicks, fulls = [self._view(quick)], [self._view(full)]
        cause = difference(quicks, fulls, runs_scripts=trial.mode == "app")
        for pause in _RELOAD_PAUSES if cause and quicks[0].digest != _BLANK else ():
            if trial.name in self._distrusted:
                break
            await asyncio.sleep(pause)
            if (again := await self._visitor.visit(link, "browser", patient=True)).is_sound:
                fulls.append(self._view(again))
            if trial.mode == "http" and (again := await self._visitor.visit(link, "http", patient=True)).is_sound:
                quicks.append(self._view(again))
            if not (cause := difference(quicks, fulls, runs_scripts=trial.mode == "app")):
                break
        if cause:
            await self._distrust(trial, link, cause)
        else:
            trial.passes += 1
        return full

    async def _audit_last(self, trial: _Trial) -> None:
        last, trial.last = trial.last, None
        if last is None or trial.name in self._distrusted:
            return
        try:
            await self._audit(trial, *last)
        except (FetchError, Refused, Diverted) as error:
            log.debug("The last audit came to nothing: %s", type(error).__name__)
        if not trial.passes:
            await self._distrust(trial, last[0], "no full load succeeded to hold it against")

    async def _distrust(self, trial: _Trial, link: Link, cause: str) -> None:
        if trial.name in self._distrusted:
            return
        self._distrusted.add(trial.name)
        whose = f'Rule "{trial.rule}"' if trial.rule else "Pages with no rule"
        change = f"{whose}: falling back from {_WORDS[trial.mode]} to {_WORDS[_SLOWER[trial.mode]]}"
        note = redact(f"{change} (fetch: {_SLOWER[trial.mode]}). On {link.url}, {cause}", self._rules.secrets)
        log.info("%s", note)
        crawl = self._frontier.crawl

        def remember() -> None:
            crawl.note("distrusted", [trial.name])
            crawl.note("summary", [note])

        await crawl.database.run(remember)

    def _view(self, visit: Visit) -> View:
        return View.of(visit, self._packer, self._intake)


_BLANK = View(None, 0, {}, frozenset()).digest


def _is_busy(visit: Visit) -> bool:
    return visit.page.status == 429 or visit.page.status >= 500


def _is_for_the_judge(quick: Visit) -> bool:
    """A full load would be told the same."""
    if quick.extraction is None:
        return _is_busy(quick) or quick.page.status in (204, 404, 410)
    return quick.extraction.verdict == "file" or quick.extraction.redirect is not None
