import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import yaml

from spa_crawler.authoring.proposal import Proposer
from spa_crawler.authoring.writing import comment, flow
from spa_crawler.cli import link_map, messages, options, running
from spa_crawler.engine import Probe
from spa_crawler.errors import CrawlerError, FetchError, Refused, UsageError
from spa_crawler.rules import parse


@click.command("init")
@click.argument("url")
@click.option("--want", multiple=True, metavar="NAME=EXAMPLE", help="Find this field by a value that the page shows.")
@click.option(
    "--project",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the rule set, fixtures and a pytest file to DIR.",
)
@options.overrides
def command(url: str, want: tuple[str, ...], project: Path | None, overrides: tuple[str, ...]) -> None:
    """Render the page at URL and propose a rule set that runs as it is."""
    start = link_map.typed_url(url)
    if start is None:
        raise UsageError(f'"{url}" is not a URL. Give one such as https://example.com/products.')
    running.run(_init(start, _examples(want), project, overrides))


async def _init(url: str, wanted: dict[str, str], folder: Path | None, overrides: Sequence[str]) -> None:
    project = None
    if folder is not None:
        from spa_crawler.authoring.scaffold import Project

        project = Project(folder, url)
    rules = parse({"start": url.replace("${", "$${")}, overrides=overrides)
    messages.hide(rules.secrets)
    async with Probe(rules) as probe:
        proposer = Proposer(probe, wanted)
        try:
            drafts = await proposer.drafts(url)
        except (FetchError, Refused) as error:
            raise CrawlerError(f"{url}: {error}") from None
    lines = [comment("Check a page with `spa-crawler try`, then run `spa-crawler crawl`."), f"start: {flow(url)}"]
    settings = _settings(overrides)
    if proposer.anchor_params:
        settings.setdefault("scope", {}).setdefault(
            "ignore_params", [*rules.scope.ignore_params, *proposer.anchor_params]
        )
    if "rate" not in settings:
        lines.append("rate: 4/s  # Page loads for each host.")
    lines += yaml.safe_dump(settings, allow_unicode=True, sort_keys=False).splitlines() if settings else ()
    text = "\n".join([*lines, "rules:", *(line for draft in drafts for line in draft.lines()), ""])
    if project is None:
        click.echo(text.encode(), nl=False)
        return
    for problem in await project.create(text, proposer.samples):
        messages.say(problem, logging.WARNING)
    messages.say(f"Wrote {project.config}, {project.test} and {project.folder / 'fixtures'}. Run pytest there.")


def _examples(want: Sequence[str]) -> dict[str, str]:
    examples = {}
    for pair in want:
        name, _, example = map(str.strip, pair.partition("="))
        if not (example and name) or name.startswith("_") or name in examples:
            raise UsageError(f'--want takes a new field name and an example, as in name="Blue kettle", not "{pair}".')
        examples[name] = example
    return examples


def _settings(overrides: Sequence[str]) -> dict[str, Any]:
    """What --set gave, as it was typed: the page may need it on every later visit too."""
    settings: dict[str, Any] = {}
    for override in overrides:
        key, _, value = override.partition("=")
        *outer, last = key.strip().split(".")
        within = settings
        for name in outer:
            within = within.setdefault(name, {})
        within[last] = yaml.load(value, yaml.BaseLoader) if value.startswith(("{", "[")) else value
    return settings
