"""The arguments and options that several commands share."""

import shlex
from collections.abc import Sequence

import click

from spa_crawler.cli import link_map, messages
from spa_crawler.rules import RuleSet, load


def load_rules(config: str, overrides: Sequence[str] = ()) -> RuleSet:
    """The rule set in a file, or the link map's for a URL. Its secrets are hidden from now on."""
    url = link_map.typed_url(config)
    rules = load(config, overrides) if url is None else link_map.rules_for(url, overrides)
    messages.hide(rules.secrets)
    return rules


def place(rules: RuleSet, state: str | None) -> str:
    """Where the crawl's state is."""
    from spa_crawler.store import default_place

    return state or str(default_place(rules))


def targets(rules: RuleSet, outputs: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(outputs or rules.output or ["-"]))


def retry_command(
    config: str, outputs: Sequence[str], state: str | None, overrides: Sequence[str], name: str | None
) -> str:
    """The command that retries the crawl which these arguments made, spelled out unless they hold a secret."""
    from spa_crawler.export.target import without_password

    words = ["spa-crawler", "retry", config]
    for option, values in {"-o": outputs, "--state": [state], "--set": overrides, "--crawl-id": [name]}.items():
        for value in filter(None, values):
            words += [option, value]
    has_password = any(without_password(address) != address for address in (*outputs, state or ""))
    if has_password or messages.safe(words) != words:
        return "spa-crawler retry, with the same arguments"
    return shlex.join(words)


def _set_log_format(context: click.Context, option: click.Parameter, value: str) -> None:
    messages.settings.json = value == "json"


def _set_quiet(context: click.Context, option: click.Parameter, value: bool) -> None:
    messages.settings.quiet = value


config = click.argument("config")
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a key of the rule set, as in scope.max_pages=50. May be repeated.",
)
state = click.option(
    "--state",
    metavar="PLACE",
    help="The crawl's state: a folder or a postgresql:// URL. Default: a folder under .spa-crawler/.",
)
crawl_id = click.option("--crawl-id", metavar="ID", help="The crawl of this name instead of the latest.")
outputs = click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="TARGET",
    help="Where records go: a file (.jsonl, .json, .csv, .xlsx, .parquet, .sqlite, .warc.gz), a folder/, "
    "a database URL, or - for standard output. May be repeated. Default: the rule set's `output`, else -.",
)
log_format = click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    envvar="SPA_CRAWLER_LOG_FORMAT",
    show_envvar=True,
    expose_value=False,
    callback=_set_log_format,
    help="With json, standard error has one JSON object a line.",
)
quiet = click.option(
    "-q", "--quiet", is_flag=True, expose_value=False, callback=_set_quiet, help="Print only warnings and failures."
)
