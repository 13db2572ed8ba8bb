import logging
import sys
from pathlib import Path

import click

from spa_crawler import urls
from spa_crawler.cli import link_map, messages, options, running
from spa_crawler.errors import UsageError
from spa_crawler.report.wording import count
from spa_crawler.rules import RuleSet, load
from spa_crawler.testing import places
from spa_crawler.testing.recording import Recorded, record

fixtures_option = click.option(
    "--fixtures",
    "root",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder that holds a folder of fixtures for each rule set. Default: fixtures.",
)


@click.command("record")
@options.config
@click.argument("addresses", metavar="URL...", nargs=-1, required=True)
@fixtures_option
@click.option(
    "--carry",
    multiple=True,
    metavar="NAME=VALUE",
    help="A value for a field with `from: parent`, where no start page or fixture carries it. May be repeated.",
)
@options.overrides
def command(
    config: str, addresses: tuple[str, ...], root: Path | None, carry: tuple[str, ...], overrides: tuple[str, ...]
) -> None:
    """Save each URL as a fixture of the rule set in CONFIG, with the records and links that it gives today.

    A path such as /product/4 is taken on the first start URL's host.
    """
    if any("=" not in pair for pair in carry):
        raise UsageError("--carry: expected NAME=VALUE. Write it like --carry category=Kettles")
    rules = load(config, overrides)
    messages.hide(rules.secrets)
    carried = {name: value for name, _, value in (pair.partition("=") for pair in carry)}
    wanted = [_url(address, rules) for address in addresses]
    results = running.run(record(rules, wanted, places.root_for(Path(config), root), carried))
    for result in results:
        _report(result)
    sys.exit(any(result.problems for result in results))


def _url(address: str, rules: RuleSet) -> str:
    if address.startswith("/") and rules.survey.origins:
        return urls.resolve(address, rules.survey.origins[0]) or address
    return link_map.typed_url(address) or address


def _report(result: Recorded) -> None:
    if result.path is None:
        messages.error(f"{result.url}: {result.problems[0]}. Nothing was saved.")
        return
    rule = f'rule "{result.rule}"' if result.rule else "no rule"
    messages.say(f"Saved {result.path}: {rule}, {count(result.records, 'record')}, {count(result.links, 'link')}.")
    for warning in result.warnings:
        messages.say(f"{result.url}: {warning}", logging.WARNING)
    for problem in result.problems:
        messages.error(f"{result.url}: {problem}")
    if result.problems:
        messages.error("This fixture fails until the rule is mended. Then run: spa-crawler test CONFIG --update")
