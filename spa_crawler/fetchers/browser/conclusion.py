"""Choosing the moment at which a settled page is read, by what the rules find in it."""

from collections.abc import Awaitable, Callable
from typing import Any

from spa_crawler.fetchers.browser.page_script import CUT_OFF, IMAGE_ROUNDS
from spa_crawler.fetchers.browser.readiness import Condition, Probe, Readiness, View
from spa_crawler.fetchers.browser.reading import Reading
from spa_crawler.placeholders import warning_of

_FINAL = {"snapshot": True, "park": True}
_MOST_CHANGES = 4  # Of values that change without growing: a clock, a ticker or a carousel.
_MOST_INTERRUPTIONS = 4
_MOST_ROUNDS = 40
_MOST_GUESSES = 6


class Conclusion:
    def __init__(
        self,
        probe: Probe,
        readiness: Readiness,
        read: Callable[[View], Awaitable[Reading]],
        hold: Callable[[bool], None],
        watch_items: Callable[[], Awaitable[Condition]],
    ) -> None:
        self.warnings: list[str] = []
        self.on_screen: Reading | None = None  # Where that is the reading given, but for values that never settle.
        self._probe = probe
        self._readiness = readiness
        self._read = read
        self._hold = hold
        self._watch_items = watch_items  # Scrolling may bring in the next article, with the value that this one lacks.
        self._now: Reading

    async def reach(self, gathered: bool, settled: bool, **first: Any) -> Reading:
        """`gathered`: the rows were collected on the way, so that waiting longer could not change them."""
        readiness = self._readiness
        if not settled:
            await readiness.quiet(_FINAL, **first)
        is_complete = await self._complete()
        if not gathered and (is_complete or await self._pursue()):
            await self._outlast()
            if self._now.gaps and not self._now.wanting and readiness.report["leads"]:
                await self._guess()
        self._account()
        return self._now

    async def _complete(self) -> bool:
        self._now = await self._read(self._probe.view)
        return not self._now.wanting

    async def _pursue(self) -> bool:
        own, is_mixed = self._now, await self._watch_items()
        if not await self._readiness.pursue(self._complete, _FINAL, may_scroll=True):
            await self._recover()
        elif await self._refuses(is_mixed):
            self._now = own
        else:
            return True
        return False

    async def _refuses(self, is_mixed: Condition) -> bool:
        if mixed := await is_mixed():
            self.warnings.append("values that came later were left out, since they seem to be another item's")
        return mixed

    async def _recover(self) -> None:
        """A timer that we ran may have taken away what the page had shown."""
        for view in reversed(self._readiness.earlier):
            if view.url == self._probe.view.url and not (reading := await self._read(view)).wanting:
                self._now = reading
                self.warnings.append("read before a timer of the page took a value away")
                return

    async def _outlast(self) -> None:
        """Where work recurs, two readings some time apart must agree."""
        readiness, first = self._readiness, self._now
        restless: set[str] = set()
        watched = changed = False
        changes = interruptions = 0
        for _ in range(_MOST_ROUNDS):
            watch = self._worth_watching(changed)
            if not (watch or readiness.report["noisy"]):
                break
            before = self._now
            await readiness.quiet(_FINAL, look=readiness.report["noisy"], watch=watch)
            await self._complete()
            watched |= watch
            if self._now.same_as(before):
                interruptions += readiness.had_work
                if readiness.had_work and interruptions < _MOST_INTERRUPTIONS and readiness.time_left:
                    continue
                # Looking ahead may have brought a poll to light.
                if watch or not self._worth_watching(changed):
                    break
                continue
            changed = True
            restless |= self._now.differences(before)
            changes += self._now.size <= before.size
            if changes >= _MOST_CHANGES or not readiness.time_left:
                await self._give_up(first, restless)
                break
        else:
            await self._give_up(first, restless)
        if watched:
            readiness.habits.watched(changed)
        if self._now.wanting:
            self._now = first

    def _worth_watching(self, changed: bool) -> bool:
        readiness = self._readiness
        wanted = changed or readiness.sample or readiness.habits.must_watch
        return bool(readiness.report["live"] and wanted and readiness.time_left)

    async def _give_up(self, first: Reading, restless: set[str]) -> None:
        """Of values that never settle, the first are those that a visitor would see; of growing ones, take the most."""
        if not restless:
            return
        self.warnings.append(f"still changing when it was read: {', '.join(sorted(restless))}")
        if self._now.size > 2 * first.size or _count(self._now) > _count(first):
            return
        self._now.restless = restless
        self.on_screen, self._now = self._now, first
        for view in self._readiness.earlier:
            reading = await self._read(view)
            if _is_earlier_turn(reading, first, restless):
                self._now = reading
                return

    async def _guess(self) -> None:
        """A gap may be right, so what long timers and lazy parts do is taken only if it fills one."""
        readiness, best, is_mixed = self._readiness, self._now, await self._watch_items()
        self._hold(True)
        for _ in range(_MOST_GUESSES):
            if not (readiness.report["leads"] and best.gaps and readiness.time_left):
                break
            await readiness.quiet(_FINAL | {"guess": True}, long=True, hurry=True, reveal=True)
            await self._complete()
            if self._now.page.url == best.page.url and self._now.fills(best):
                if await self._refuses(is_mixed):
                    break
                best = self._now
        self._hold(False)
        self._now = best

    def _account(self) -> None:
        readiness, now = self._readiness, self._now
        if not now.wanting:
            readiness.learn(complete=not now.gaps)
        if readiness.unanswered:
            self.warnings.append(f"no answer within {CUT_OFF:g}s from {', '.join(sorted(readiness.unanswered))}")
        if now.gaps and now.values and (doubtful := readiness.skipped - readiness.habits.harmless):
            self.warnings.append(f"did not wait for {', '.join(sorted(doubtful))}, which never answered on other pages")
        if readiness.report["endlessImages"]:
            self.warnings.append(
                f"still adding images after {IMAGE_ROUNDS} in a row were said to have loaded; "
                "take `image` out of `browser.block`"
            )
        if now.placeholder:
            self.warnings.append(warning_of(now.placeholder))


def _count(reading: Reading) -> int:
    return sum(value is not None for value in reading.all_values())


def _is_earlier_turn(reading: Reading, later: Reading, restless: set[str]) -> bool:
    """The same page but for its restless values, which must be more than the "0" or "--" that they start from."""
    shown = (str(value or "") for name in restless for value in reading.values.get(name, ()))
    return (
        not reading.wanting
        and reading.links == later.links
        and _count(reading) == _count(later)
        and reading.differences(later) <= restless
        and all(any(character.isalnum() and character != "0" for character in text) for text in shown)
    )
