"""The fixtures of one rule set, and the three ways to check them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from spa_crawler.engine import Probe
from spa_crawler.errors import FetchError, Refused, RuleSetError
from spa_crawler.model import Page
from spa_crawler.report.wording import count
from spa_crawler.rules import BrowserSettings, RuleSet, load
from spa_crawler.testing import compare, files, live, places
from spa_crawler.testing.compare import PAGE, Difference
from spa_crawler.testing.files import FixtureError
from spa_crawler.testing.fixture import EXPECTED, Fixture
from spa_crawler.testing.reading import Reader, Reading
from spa_crawler.testing.recording import Cleaned, Recorder
from spa_crawler.testing.rendering import Rendering
from spa_crawler.testing.variables import Environment, Variables, revealed

_MOST_MISSED = 3


@dataclass(frozen=True)
class Result:
    case: Path
    differences: list[Difference] = field(default_factory=list)  # With any, the fixture has failed.
    reading: Reading | None = None
    diff: str = ""  # What an update changed.
    note: str = ""


class Suite:
    """With `update`, a check stores what it finds, unless the page fails: a failure is never what is expected."""

    def __init__(self, config: str | Path, root: Path | None = None, overrides: Sequence[str] = ()) -> None:
        self.config, self._overrides = Path(config), overrides
        self.folder = places.root_for(self.config, root) / self.config.stem
        self.cases = places.cases_in(self.folder)
        self.guessed: dict[str, None] = {}  # Variables whose values were too short to hide, and are not set.
        self._readers: dict[str, Reader] = {}

    @cached_property
    def rules(self) -> RuleSet:
        """With the real value of each variable that is set."""
        sample = next(filter(None, map(Fixture.open, self.cases)), None)
        known = sample.origin.variables if sample else Variables()
        return self._load(Variables({}, {**known.fallbacks, **known.stand_ins}))

    @cached_property
    def unset(self) -> dict[str, str]:
        """The variables that the environment lacks, each with what `rules` has in its place."""
        return {name: value for name, value in self.rules.variables.items() if name not in os.environ}

    def untested(self, results: Sequence[Result]) -> list[str]:
        """The rules that none of the fixtures is for."""
        tested = {result.reading.found.rule for result in results if result.reading}
        for result in results:
            if result.differences and (fixture := Fixture.open(result.case)):
                tested |= {rule.name for rule in self.rules.rules_for(fixture.origin.link.url)[:1]}
        return [rule.name for rule in self.rules.rules if rule.name not in tested]

    def replay(self, case: Path, update: bool = False) -> Result:
        """From the snapshots, with no browser."""
        try:
            fixture = Fixture(case)
            reading = self._reader(fixture).replay(fixture)
            if not update or reading.problems:
                return Result(case, compare.differences(fixture.expected(), reading), reading)
            if diff := _diff(fixture, reading):
                files.write_file(case / EXPECTED, reading.found.dump())
            return Result(case, [], reading, diff)
        except FixtureError as error:
            return _failed(case, error)

    async def render(self, case: Path, update: bool = False) -> Result:
        """From the traffic. An update stores the new snapshots too, so that `replay` agrees with it."""
        try:
            fixture = Fixture(case)
            reader = self._reader(fixture)
            rendering = Rendering(fixture, reader.rules, self._browser)
            page: Page | None = None
            try:
                page = await rendering.page()
                reading = reader.read(page, fixture.origin.link)
            except (FetchError, Refused) as error:
                reading = Reading.failed(str(error))
            if page is None or reading.problems or not update:
                found = compare.differences(fixture.expected(), reading)
                missed = list(dict.fromkeys(rendering.playback.missed))[:_MOST_MISSED] if found else []
                return Result(
                    case, found + [Difference(PAGE, f"not in the recording: {one}") for one in missed], reading
                )
            diff = _diff(fixture, reading)
            if diff or compare.differences(reading.found, reader.replay(fixture)):
                page = replace(page, responses=rendering.traffic, session=fixture.session)
                origin = replace(fixture.origin, rows_of=reader.rows_of(page), links_of=reader.links_of(page))
                Cleaned(replace(origin, failure=None), page, reading).write(case)
            return Result(case, [], reading, diff)
        except FixtureError as error:
            return _failed(case, error)

    async def visit(self, case: Path, probe: Probe, update: bool = False) -> Result:
        """From the site as it is today. Only what broke is a failure, since values are meant to change."""
        try:
            fixture = Fixture(case)
            link, expected = fixture.origin.link, fixture.expected()
            link = replace(link, url=revealed(link.url, probe.rules, fixture.origin.variables))
            page, _ = await probe.visit(link, inspect=True)
        except (FixtureError, FetchError, Refused) as error:
            return _failed(case, error)
        cleaned = self._recorder.clean(link, page)
        today, rules = cleaned.reading, self._reader(fixture).rules
        if update and not today.problems:
            diff = _diff(fixture, today)
            cleaned.write(case)
            return Result(case, [], today, diff)
        changed = live.changed(rules, expected, today)
        before, now = len(expected.records), len(today.found.records)
        note = f"new values: {', '.join(changed)}" if changed else ""
        note += f"; {count(now, 'record')} where it had {before:,}" if changed and now != before else ""
        return Result(case, live.broken(rules, expected, today), today, note=note)

    @cached_property
    def live_rules(self) -> RuleSet:
        """The site needs every variable's real value."""
        return load(self.config, self._overrides)

    @cached_property
    def _browser(self) -> BrowserSettings:
        """One that an unset variable names gives way to the machine's own."""
        browser = self.rules.browser
        places = {"executable": browser.executable or "", "endpoint": browser.endpoint or ""}
        unknown = [key for key, place in places.items() if any(value in place for value in self.unset.values())]
        return browser.model_copy(update=dict.fromkeys(unknown))

    @cached_property
    def _recorder(self) -> Recorder:
        return Recorder(self.live_rules)

    def _reader(self, fixture: Fixture) -> Reader:
        if (key := repr(fixture.origin.variables)) not in self._readers:
            self._readers[key] = Reader(self._load(fixture.origin.variables))
            self.guessed |= {name: None for name in self.unset if name not in fixture.origin.variables.stand_ins}
        return self._readers[key]

    def _load(self, variables: Variables) -> RuleSet:
        environment = Environment(variables)
        try:
            return load(self.config, self._overrides, environment)
        except RuleSetError as error:
            if not environment.made_up:
                raise
            unset = ", ".join(sorted(environment.made_up))
            raise RuleSetError(f"{error}\nNot set, and with no stand-in in the fixtures: {unset}.") from None


def _diff(fixture: Fixture, reading: Reading) -> str:
    try:
        expected = fixture.expected()
    except FixtureError:
        before = b""
    else:
        before = expected.dump()
        if not compare.differences(expected, reading):
            return ""
    return compare.diff(before, reading.found.dump(), str(fixture.folder / EXPECTED))


def _failed(case: Path, error: Exception) -> Result:
    return Result(case, [Difference(PAGE, str(error))])
