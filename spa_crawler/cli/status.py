import json

import click

from spa_crawler.cli import messages, options, summary_text
from spa_crawler.results import Results


@click.command("status")
@options.config
@options.state
@options.crawl_id
@options.overrides
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text.")
def command(config: str, state: str | None, crawl_id: str | None, overrides: tuple[str, ...], as_json: bool) -> None:
    """Show the latest crawl of CONFIG, while it runs or afterwards."""
    rules = options.load_rules(config, overrides)
    with Results(rules, options.place(rules, state), crawl_id) as results:
        summary = results.summary()
    if as_json:
        click.echo(json.dumps(messages.safe(summary_text.as_json(summary))))
        return
    advice = ["`spa-crawler crawl` resumes it."] if summary.state == "unfinished" else []
    for line in summary_text.lines(summary, advice):
        messages.show(*line)
