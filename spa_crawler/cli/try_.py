import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path

import click
import orjson

from spa_crawler import urls
from spa_crawler.authoring.cheaper import cheaper_ways
from spa_crawler.authoring.outline import outlined
from spa_crawler.authoring.trial import Trial
from spa_crawler.cli import link_map, messages, options, running
from spa_crawler.engine import Probe
from spa_crawler.errors import CrawlerError, FetchError, Refused, RuleSetError
from spa_crawler.rules import Rule, RuleSet

_WATCH_SECONDS = 0.1


@click.command("try")
@options.config
@click.argument("url")
@options.overrides
@click.option(
    "--screenshot",
    metavar="[FILE]",
    is_flag=False,
    flag_value="try.png",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a PNG with each field's matches outlined. Default: try.png.",
)
@click.option("--watch", is_flag=True, help="Extract again whenever CONFIG is saved, without fetching again.")
def command(config: str, url: str, overrides: tuple[str, ...], screenshot: Path | None, watch: bool) -> None:
    """Print the records of the page at URL, and say why each field got its value or none.

    URL may be a path, such as /product/7, on the first start URL's host.
    """
    sys.exit(running.run(_try(config, url, overrides, screenshot, watch)))


async def _try(config: str, typed: str, overrides: Sequence[str], screenshot: Path | None, watch: bool) -> int:
    stamp = _stamp(config)
    async with Probe(options.load_rules(config, overrides)) as probe:
        url = urls.resolve(typed, probe.scope.origins[0]) if typed.startswith("/") else link_map.typed_url(typed)
        try:
            page, _ = await probe.visit(url or typed, inspect=True)
            trial = Trial(probe, page)
            await trial.look_into_frames()
            _show(trial)
            if page.rendered and trial.ok and trial.rule and trial.rule.fields and trial.found.records:
                for line in await cheaper_ways(probe, trial.rule, page, trial.found):
                    messages.show(line, err=True)
            if screenshot and trial.reading:
                screenshot.write_bytes(await outlined(probe, trial.reading, url or typed))
                messages.say(f"Saved {screenshot}.")
        except (FetchError, Refused) as error:
            raise CrawlerError(f"{url}: {error}") from None
        if watch:
            await _watch(config, overrides, trial, stamp)
    return 0 if trial.ok else 1


def _show(trial: Trial) -> None:
    for record in trial.probe.processed(trial.found):
        line = orjson.dumps(record, default=str)
        if sys.stdout.isatty():
            messages.show_json(line.decode())
        else:
            click.echo(line)
    for text, is_trouble in trial.lines():
        messages.show(text, "red" if is_trouble else None, err=True)


async def _watch(config: str, overrides: Sequence[str], first: Trial, stamp: object) -> None:
    messages.say(f"Watching {config}. Ctrl-C ends this.")
    while True:
        await asyncio.sleep(_WATCH_SECONDS)
        if (now := _stamp(config)) in (stamp, None):  # An editor may remove the file for a moment as it saves.
            continue
        stamp = now
        messages.show("", err=True)
        try:
            rules = options.load_rules(config, overrides)
            _show(Trial(first.probe.under(rules), first.page, first.frames))
        except RuleSetError as error:
            messages.error(str(error))
            continue
        if _fetching(rules, first.page.url) != _fetching(first.probe.rules, first.page.url):
            messages.say("How the page is fetched has changed, which only a new `try` will show.")


def _stamp(config: str) -> object:
    try:
        status = Path(config).stat()
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status.st_size else None


def _fetching(rules: RuleSet, url: str) -> object:
    rule: Rule | None = rules.rule_for(url)
    steps = [(step.action, step.target, step.text) for step in rule.steps] if rule else []
    return rules.mode_of(rule), steps, rule and (len(rule.wait), rule.frame, rule.open, bool(rule.via))
