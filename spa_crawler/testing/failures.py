"""Keeping a crawl's failed pages as fixtures."""

import asyncio
import logging
from collections import Counter
from pathlib import Path

from spa_crawler.limits import MAX_SAVED_FAILURES, MAX_SAVED_LIKE_FAILURES
from spa_crawler.model import Link
from spa_crawler.plugins import Failure
from spa_crawler.report.wording import count
from spa_crawler.rules import RuleSet
from spa_crawler.summary import Summary
from spa_crawler.testing.recording import Recorder

_log = logging.getLogger("spa_crawler")


class FailureSaver:
    """A plugin. The crawler must run with `inspect=True`, or pages come without traffic and screenshot."""

    def __init__(self, rules: RuleSet, folder: str | Path) -> None:
        self._rules, self._folder = rules, Path(folder)
        self._recorder = Recorder(rules)
        self._saved: Counter[tuple[str | None, str]] = Counter()
        self._past_limit = self._without_page = 0
        self._writing = asyncio.Lock()

    def on_open(self, crawler: object) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)  # A folder that cannot be made is found before the crawl.

    async def on_error(self, failure: Failure) -> None:
        link = failure.link or Link(failure.url)
        rule = self._rules.rule_for(link.url)
        kind = (rule.name if rule else None, failure.reason)
        if failure.page is None or link.kind != "page":
            self._without_page += 1
        elif self._saved[kind] >= MAX_SAVED_LIKE_FAILURES or self._saved.total() >= MAX_SAVED_FAILURES:
            self._past_limit += 1
        else:
            self._saved[kind] += 1
            cause = ": ".join(filter(None, (failure.reason, failure.detail)))
            async with self._writing:
                await asyncio.to_thread(self._recorder.save, link, failure.page, self._folder, cause)

    def on_close(self, summary: Summary) -> None:
        notes = [f"Saved {count(self._saved.total(), 'failed page')} in {self._folder / self._rules.name}."]
        if self._past_limit:
            limits = f"{MAX_SAVED_LIKE_FAILURES} for one cause and {MAX_SAVED_FAILURES} in all"
            notes.append(f"{self._past_limit:,} more came after the limit of {limits}.")
        if self._without_page:
            notes.append(f"{count(self._without_page, 'failure')} left no page to save.")
        if self._saved or self._without_page:
            _log.info(" ".join(notes))
