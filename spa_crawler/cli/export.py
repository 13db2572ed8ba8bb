import logging
import sys

import click

from spa_crawler.cli import messages, options
from spa_crawler.dataset import Dataset
from spa_crawler.report.wording import headline
from spa_crawler.results import Results


@click.command("export")
@options.config
@options.outputs
@options.state
@options.crawl_id
@options.overrides
@click.option("--changes", is_flag=True, help="Only records added, changed or removed since the previous crawl.")
@options.log_format
@options.quiet
def command(
    config: str,
    outputs: tuple[str, ...],
    state: str | None,
    crawl_id: str | None,
    overrides: tuple[str, ...],
    changes: bool,
) -> None:
    """Write the records of the latest crawl of CONFIG, without fetching anything."""
    rules = options.load_rules(config, overrides)
    # The rule set's own targets hold whole crawls, which a list of changes must not replace.
    targets = ["-"] if changes and not outputs else options.targets(rules, outputs)
    with Results(rules, options.place(rules, state), crawl_id) as results:
        if not results.complete and ((summary := results.summary()).state != "finished" or summary.failed):
            messages.say(f"The crawl is incomplete, so records may be missing. {headline(summary)}", logging.WARNING)
        on_screen = sys.stdout.isatty()
        results.export([_Screen() if on_screen and target == "-" else target for target in targets], changes=changes)


class _Screen:
    """Standard output when it is a terminal, which would obey some of the characters that JSON leaves as they are."""

    def write(self, dataset: Dataset) -> None:
        for stored in dataset.records():
            messages.show_json(stored.json)
