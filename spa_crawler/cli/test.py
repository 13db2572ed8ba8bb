import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import click

from spa_crawler import machine
from spa_crawler.cli import messages, options, running
from spa_crawler.cli.record import fixtures_option
from spa_crawler.engine import Probe
from spa_crawler.errors import UsageError
from spa_crawler.report.wording import count
from spa_crawler.testing.suite import Result, Suite

_MOST_BROWSERS = 4
_DIFF_COLOURS = {"+": "green", "-": "red"}


@click.command("test")
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True)
@fixtures_option
@click.option("--render", is_flag=True, help="Replay the traffic in a browser, which tests waits and steps too.")
@click.option("--live", is_flag=True, help="Fetch the pages from the site, and report the selectors that broke.")
@click.option("--update", is_flag=True, help="Store what the rules give now as expected, and show the changes.")
@options.overrides
def command(
    configs: tuple[str, ...], root: Path | None, render: bool, live: bool, update: bool, overrides: tuple[str, ...]
) -> None:
    """Check that each rule set gives the records and links that its fixtures expect.

    Without --live, no request is sent.
    """
    if render and live:
        raise UsageError("--render replays a recording, and --live asks the site. Give one of them.")
    suites = [Suite(config, root, overrides) for config in dict.fromkeys(configs)]
    for suite in suites:
        messages.hide(suite.rules.secrets - set(suite.unset.values()))  # Stand-ins are there to be shown.
    passed = []
    for suite in suites:
        if live and suite.cases:
            results = running.run(_visit(suite, update))
        elif render:
            results = running.run(_several(suite.render, suite.cases, update))
        else:
            results = [_shown(suite.replay(case, update)) for case in suite.cases]
        passed.append(_summarise(suite, results, live))
    sys.exit(not all(passed))


async def _visit(suite: Suite, update: bool) -> list[Result]:
    async with Probe(suite.live_rules) as probe:
        return [_shown(await suite.visit(case, probe, update)) for case in suite.cases]


async def _several(check: Callable[[Path, bool], Awaitable[Result]], cases: list[Path], update: bool) -> list[Result]:
    room = asyncio.Semaphore(min(max(int(machine.cores()), 1), _MOST_BROWSERS))

    async def in_turn(case: Path) -> Result:
        async with room:
            return await check(case, update)

    tasks = [asyncio.create_task(in_turn(case)) for case in cases]
    try:
        return [_shown(await task) for task in tasks]
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _shown(result: Result) -> Result:
    if result.differences:
        messages.error(f"FAILED {result.case}")
        for difference in result.differences:
            messages.say(f"  {difference.text}")
    elif result.note:
        messages.say(f"{result.case} works, with {result.note}")
    for line in result.diff.splitlines():
        messages.show(line, _DIFF_COLOURS.get(line[:1]))
    return result


def _summarise(suite: Suite, results: list[Result], live: bool) -> bool:
    failed = [result for result in results if result.differences]
    updated = sum(bool(result.diff) for result in results)
    if not results:
        advice = f"Save one with: spa-crawler record {suite.config} URL"
        messages.error(f"{suite.config}: no fixtures in {suite.folder}, so nothing was tested. {advice}")
    else:
        counts = {"passed": len(results) - len(failed) - updated, "updated": updated, "failed": len(failed)}
        tally = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
        messages.say(
            f"{suite.config}: {count(len(results), 'fixture')}: {tally}.", logging.ERROR if failed else logging.INFO
        )
    if failed and suite.guessed:
        messages.say(f"These variables are not set, and the fixtures have no stand-in: {', '.join(suite.guessed)}")
    if not live and any(result.reading and not result.reading.problems for result in failed):
        messages.say("If the new results are right, add --update to store them.")
    if untested := suite.untested(results):
        messages.say(f"{suite.config}: rules without a fixture: {', '.join(untested)}", logging.WARNING)
    return bool(results) and not failed
