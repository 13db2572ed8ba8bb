"""`try`: one page, fetched once and explained under any number of rule sets."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from spa_crawler.authoring.diagnosis import Reading, field_lines, link_lines
from spa_crawler.authoring.hooks import selector_for
from spa_crawler.authoring.variants import visit_with
from spa_crawler.engine import Probe
from spa_crawler.engine.failed_calls import despite_failed_calls
from spa_crawler.engine.intake import gives_records
from spa_crawler.errors import FetchError, Refused
from spa_crawler.extract import Document
from spa_crawler.model import Extraction, Page
from spa_crawler.rules import Rule, Selector

_MOST_FRAMES = 4
_VERDICTS = {
    "not_found": "The rule's `not_found` matches, so this counts as a dead link.",
    "blocked": "The rule's `blocked` matches, so this counts as a 429.",
    "file": "This is a file, not a page.",
}


@dataclass
class Trial:
    probe: Probe
    page: Page
    frames: dict[str, Page] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rules, extractor = self.probe.rules, self.probe.extractor
        self.document: Document = extractor.document(self.page)
        found = extractor.extract_from(self.document)
        self.found: Extraction = despite_failed_calls(rules, self.page, found) if self.page.failed_calls else found
        self.rule: Rule | None = next((rule for rule in rules.rules if rule.name == found.rule), None)
        self.reading = Reading(rules, self.rule, self.document) if self.rule and found.verdict == "page" else None

    @property
    def ok(self) -> bool:
        return self.reading is not None and not self.found.problems

    async def look_into_frames(self) -> None:
        """Only if something is missing, since each frame costs another load."""
        reading, rule = self.reading, self.rule
        if not (reading and rule and self.page.rendered) or rule.frame or not gives_records(rule):
            return
        if reading.rows and all(reading.matched(name, one) for name, one in rule.fields.items()):
            return
        root = self.document.root
        for frame in list(root.iter("iframe", "frame"))[:_MOST_FRAMES]:
            if selector := selector_for([(root, [frame])], many=False):
                changes: dict[str, object] = {
                    "frame": Selector.parse(selector),
                    "each": None,
                    "open": False,
                    "fields": {},
                    "steps": (),
                }
                with suppress(FetchError, Refused):
                    page, _ = await visit_with(self.probe, self.page.url, rule.model_copy(update=changes))
                    self.frames |= {selector: page.frame} if page.frame else {}

    def lines(self) -> Iterator[tuple[str, bool]]:
        """Each line, and whether it tells of trouble."""
        page, found = self.page, self.found
        yield f"{page.url}: HTTP {page.status}, {'rendered' if page.rendered else 'plain request'}", False
        if found.verdict != "page":
            yield _VERDICTS[found.verdict], True
            return
        if self.rule and self.reading:
            incomplete = f", {len(found.incomplete):,} incomplete" if found.incomplete else ""
            yield f'Rule "{self.rule.name}" ({self.rule.where}); records: {len(found.records):,}{incomplete}', False
            yield from field_lines(self.reading, found, self.frames)
        else:
            yield self._why_no_rule(), True
        yield from ((f"{one.reason}: {one.detail}", True) for one in found.problems if one.field is None)
        yield from ((f"Note: {note}", False) for note in (*page.warnings, *found.notes))
        if page.rendered:
            yield f"Waited for: {'; '.join(page.waited_for) or 'nothing; the page was ready at once'}", False
        links = list(link_lines(self.document, found, self.probe.barred))
        yield from ((line, False) for line in (["Links:", *links] if links else ["Links: none"]))

    def _why_no_rule(self) -> str:
        unmet = [f'"{rule.name}" ({rule.when.text})' for rule in self.probe.rules.rules_for(self.page.url) if rule.when]
        if unmet:
            return f"No rule extracts this page: `when` holds for none of {', '.join(unmet)}."
        patterns = ", ".join(rule.match.text for rule in self.probe.rules.rules if rule.match)
        return (
            f"No rule matches this URL, so it is fetched only for its links. The rules match: {patterns or 'nothing'}"
        )
