import sys
import threading

import click

from spa_crawler import demo
from spa_crawler.cli import messages, options


@click.command("demo")
@options.outputs
@options.overrides
@click.option("--serve", is_flag=True, help="Only serve the app, for the rule sets in configs/ and the tutorial.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"Default: {demo.PORT} with --serve, otherwise any free one."
)
@options.log_format
@options.quiet
def command(outputs: tuple[str, ...], overrides: tuple[str, ...], serve: bool, port: int | None) -> None:
    """Serve the bundled sample app on loopback and crawl it."""
    if port is None:
        port = demo.PORT if serve else 0
    with demo.serving(port) as origin:
        if serve:
            messages.say(f"Serving the sample app at {origin}/ and its recipes at {origin}/recipes. Ctrl-C stops it.")
            threading.Event().wait()
        else:
            sys.exit(_crawl(origin, outputs, overrides))


def _crawl(origin: str, outputs: tuple[str, ...], overrides: tuple[str, ...]) -> int:
    from spa_crawler.cli.job import Job

    path = demo.shop_rules()
    rules = options.load_rules(str(path), [f"start={origin}/", *overrides])
    messages.say(f"Crawling the sample app at {origin}/ with {path}")
    return Job(rules, options.targets(rules, outputs), state=None).run()
