import sys

import click

from spa_crawler.cli import options
from spa_crawler.cli.job import Job


@click.command("retry")
@options.config
@options.outputs
@options.state
@options.crawl_id
@options.overrides
@options.log_format
@options.quiet
def command(
    config: str, outputs: tuple[str, ...], state: str | None, crawl_id: str | None, overrides: tuple[str, ...]
) -> None:
    """Fetch the failed pages of the latest crawl once more, then write all of its records.

    Selectors may have been mended since, as long as the fields are the same.
    """
    rules = options.load_rules(config, overrides)
    again = options.retry_command(config, outputs, state, overrides, crawl_id)
    job = Job(rules, options.targets(rules, outputs), options.place(rules, state), again, crawl_id=crawl_id, retry=True)
    sys.exit(job.run())
