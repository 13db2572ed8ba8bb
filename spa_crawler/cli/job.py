"""One run of a crawl from the command line, as `crawl`, `retry` and `demo` share it."""

import json
import logging
import os
import shlex
import sys
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

from spa_crawler.cli import messages, progress, running, summary_text
from spa_crawler.cli.link_map import LinksInScope
from spa_crawler.crawler import Crawler
from spa_crawler.fetchers.cache import Cache
from spa_crawler.report.wording import headline
from spa_crawler.rules import RuleSet
from spa_crawler.summary import Summary


@dataclass(frozen=True)
class Job:
    rules: RuleSet
    targets: list[str]
    state: str | None  # None: nothing is kept.
    retry_command: str = ""
    fresh: bool = False
    crawl_id: str | None = None
    retry: bool = False
    cache: bool = False
    save_failures: Path | None = None

    def run(self) -> int:
        """Crawl, say how it went, and return the exit status."""
        summary = running.run(self._crawl(), self._how_to_resume())
        self._close(summary)
        return 0 if summary.ok else 1

    async def _crawl(self) -> Summary:
        # Records for a terminal are printed from here, so that they land above the progress line.
        on_screen = "-" in self.targets and sys.stdout.isatty()
        crawler = Crawler(
            self.rules,
            state=self.state,
            outputs=[target for target in self.targets if not (on_screen and target == "-")],
            plugins=self._plugins(),
            fresh=self.fresh,
            crawl_id=self.crawl_id,
            retry=self.retry,
            inspect=self.save_failures is not None,
        )
        async with progress.showing(lambda: crawler.stats):
            if not on_screen:
                return await crawler.run()
            async with aclosing(crawler.records()) as records:
                async for record in records:
                    messages.show_json(json.dumps(record, ensure_ascii=False))
        assert crawler.summary is not None
        return crawler.summary

    def _plugins(self) -> list[object]:
        plugins: list[object] = []
        if self.rules.path is None:
            plugins.append(LinksInScope(self.rules))
        if self.cache:
            plugins.append(Cache())
        if self.save_failures is not None:
            from spa_crawler.testing import FailureSaver

            plugins.append(FailureSaver(self.rules, self.save_failures))
        return plugins

    def _how_to_resume(self) -> str:
        if self.state is None:
            return ""
        return f"To resume, run the same command again{' without --fresh' if self.fresh else ''}."

    def _next_steps(self, summary: Summary) -> list[str]:
        if summary.ok or self.state is None:
            return []
        if summary.stopped:
            return [self._how_to_resume()]
        steps = []
        if self.rules.path is not None:
            url = next((url for group in summary.failed for url, _ in group.examples), "URL")
            words = ["spa-crawler", "try", os.path.relpath(self.rules.path), url]
            steps.append(f"To see what the rules make of one page: {shlex.join(messages.safe(words))}")
        if summary.failed:
            steps.append(f"To fetch only the failed pages again: {self.retry_command}")
        return steps

    def _close(self, summary: Summary) -> None:
        if (
            summary.ok
            and messages.settings.quiet
            and not (summary.drift or summary.notes or any(rule.warned for rule in summary.rules))
        ):
            return
        if messages.settings.json:
            level = logging.ERROR if not summary.ok else logging.WARNING if messages.settings.quiet else logging.INFO
            messages.say(headline(summary), level, "summary", **summary_text.as_json(summary))
            return
        for line in summary_text.lines(summary, self._next_steps(summary)):
            messages.show(*line, err=True)
