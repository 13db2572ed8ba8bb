"""What the rules make of a page, in the form that a fixture keeps."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from spa_crawler.engine.failed_calls import despite_failed_calls
from spa_crawler.engine.intake import Intake
from spa_crawler.extract import Extractor, Unreadable
from spa_crawler.fetchers.capture import is_watched, link_selectors, reads_page
from spa_crawler.model import Exchange, Link, Page, Problem
from spa_crawler.plugins import Plugins
from spa_crawler.politeness.pacing import Pacer
from spa_crawler.rules import Rule, RuleSet, Scope
from spa_crawler.testing.fixture import Expected, Fixture, Origin, stored_link

_UNSTABLE = ("_warnings", "_rule")  # One depends on timing, and the other is stored once.


@dataclass(frozen=True)
class Reading:
    found: Expected
    problems: tuple[Problem, ...] = ()

    @classmethod
    def failed(cls, reason: str, detail: str = "") -> "Reading":
        return cls(Expected(rule=None, records=[], links=[]), (Problem(reason, detail),))


class Reader:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        # A download's path must be the same on every machine.
        portable = rules.model_copy(update={"files": Path(os.path.relpath(rules.files, rules.folder))})
        self.extractor = Extractor(portable, Plugins(rules).parsers)
        self._intake = Intake(rules, Scope(rules), Pacer(rules))

    def read(self, page: Page, link: Link) -> Reading:
        rule = self._fetched_by(page)
        readers = filter(None, (rule, *self.rules.rules_for(page.url)))
        if page.status >= 300 and not any(page.status in reader.statuses for reader in readers):
            return Reading.failed(f"HTTP {page.status}", f"the page's status is {page.status}")
        calls = tuple(call for call in page.responses if _is_read(call, rule))
        found = self.extractor.extract(replace(page, responses=calls), link)
        if page.failed_calls:
            found = despite_failed_calls(self.rules, page, found)
        problems = found.problems
        if found.verdict == "blocked":
            problems += (Problem("blocked", "the rule's `blocked` selector matched"),)
        records = [
            {name: value for name, value in record.items() if name not in _UNSTABLE}
            for record in (*found.records, *found.incomplete)
        ]
        links = [stored_link(link) for link in found.links if not self._intake.check(link).barred]
        records, links = json.loads(json.dumps([records, links], default=str))
        return Reading(Expected(rule=found.rule, verdict=found.verdict, records=records, links=links), problems)

    def replay(self, fixture: Fixture) -> Reading:
        """From the snapshots. What the browser gathered for selectors that have since changed is left out."""
        page = fixture.page()
        rule = self._fetched_by(page)
        mode = self.rules.mode_of(rule)
        if mode != "auto" and (mode != "http") != fixture.is_rendered:
            how = "in a browser" if fixture.is_rendered else "by a plain request"
            return Reading.failed(
                "fetched differently", f"it was recorded {how}, but `fetch` is now {mode}. Record it again"
            )
        if rule and rule.response_matchers:
            page = replace(page, responses=fixture.traffic(lambda call: _is_read(call, rule)))
        stored, page = page, self._without_outdated(page, fixture.origin)
        is_outdated = page is not stored
        if page.frame and rule and rule.frame and not self._has_frame(page, rule.frame.xpath):
            page = replace(page, frame=None)
        reading = self.read(page, fixture.origin.link)
        if page.rendered and any(problem.reason == "not XML" for problem in reading.problems):
            fixture.check_snapshots()
        if is_outdated and reading.found != fixture.expected():
            advice = "the rules now gather other things than the steps saved. Run test --render --update"
            return replace(reading, problems=(*reading.problems, Problem("outdated snapshots", advice)))
        return reading

    def _without_outdated(self, page: Page, origin: Origin) -> Page:
        rule = self._fetched_by(page)
        lacks_page = rule and rule.open and reads_page(rule) and not all(row.page for row in page.rows or ())
        if page.rows is not None and (lacks_page or self.rows_of(page) != list(origin.rows_of)):
            page = replace(page, rows=None)
        return page if origin.links_of in (None, self.links_of(page)) else replace(page, links=())

    def links_of(self, page: Page) -> list[str] | None:
        """None if the page's snapshot has all its links."""
        rule = self._fetched_by(page)
        clicks = [selector.text for selector in rule.click_selectors] if rule else []
        if rule and is_watched(rule):
            return [*(selector.text for selector in link_selectors(rule)), *clicks]
        return clicks or None

    def rows_of(self, page: Page) -> list[str]:
        rule = self._fetched_by(page)
        return [selector.text for selector in rule.each.selectors] if rule and rule.each else []

    def _fetched_by(self, page: Page) -> Rule | None:
        return self.rules.rule_for(page.requested_url or page.url)

    def _has_frame(self, page: Page, xpath: str) -> bool:
        try:
            return self.extractor.document(page).has(xpath)
        except Unreadable:
            return False


def _is_read(call: Exchange, rule: Rule | None) -> bool:
    """A crawl keeps only these replies, so the rules must not see more here."""
    matchers = rule.response_matchers if rule else ()
    return call.resource in ("fetch", "xhr") and any(matcher.matches(call.url) for matcher in matchers)
