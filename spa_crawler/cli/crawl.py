import sys
from pathlib import Path

import click

from spa_crawler.cli import options
from spa_crawler.cli.job import Job


@click.command("crawl")
@click.argument("config", metavar="CONFIG|URL", required=False)
@options.outputs
@options.state
@options.overrides
@click.option("--fresh", is_flag=True, help="Start again instead of resuming an unfinished crawl.")
@click.option("--crawl-id", metavar="ID", help="Name the crawl. A finished crawl of that name is not started again.")
@click.option("--cache", is_flag=True, help="Reuse pages fetched in the last day, for working on rules.")
@click.option(
    "--save-failures",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep each failed page in DIR as a fixture, with a screenshot.",
)
@options.log_format
@options.quiet
def command(
    config: str | None,
    outputs: tuple[str, ...],
    state: str | None,
    overrides: tuple[str, ...],
    fresh: bool,
    crawl_id: str | None,
    cache: bool,
    save_failures: Path | None,
) -> None:
    """Crawl by the rule set in CONFIG. An unfinished crawl resumes; after a finished one, a new one starts.

    With a URL instead, write one record for each page of that site, with its title and links.
    """
    config = config or _ask_for_url()
    rules = options.load_rules(config, overrides)
    job = Job(
        rules,
        options.targets(rules, outputs),
        options.place(rules, state),
        options.retry_command(config, outputs, state, overrides, crawl_id),
        fresh=fresh,
        crawl_id=crawl_id,
        cache=cache,
        save_failures=save_failures,
    )
    sys.exit(job.run())


def _ask_for_url() -> str:
    if not sys.stdin.isatty():
        raise click.UsageError("Give a rule set or a URL, as in: spa-crawler crawl shop.yaml")
    return str(click.prompt("URL to crawl", err=True))
