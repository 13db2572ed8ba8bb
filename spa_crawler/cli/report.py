import sys
from pathlib import Path

import click

from spa_crawler.atomic import replacing
from spa_crawler.cli import messages, options
from spa_crawler.errors import UsageError
from spa_crawler.report.page import render
from spa_crawler.results import Results


@click.command("report")
@options.config
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="An .html file, or -. Default: standard output or, if that is a terminal, NAME-report.html.",
)
@options.state
@options.crawl_id
@options.overrides
def command(
    config: str, output: str | None, state: str | None, crawl_id: str | None, overrides: tuple[str, ...]
) -> None:
    """Write one self-contained HTML page about the latest crawl of CONFIG."""
    if output not in (None, "-") and not str(output).lower().endswith((".html", ".htm")):
        # A slip of the hand must not replace the records, or the rule set, with a report.
        raise UsageError(f'"{output}": the report is an HTML page. Name a file ending in .html, or "-".')
    rules = options.load_rules(config, overrides)
    with Results(rules, options.place(rules, state), crawl_id) as results:
        page = render(rules, results).encode()
    output = output or (f"{rules.name}-report.html" if sys.stdout.isatty() else "-")
    if output == "-":
        click.echo(page, nl=False)
        return
    with replacing(Path(output).resolve()) as file:
        file.write(page)
    messages.say(f"Wrote {output}")
