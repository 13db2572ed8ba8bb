"""All that the command line prints: no secret and no terminal escape gets past this module."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import click

from spa_crawler.text import printable, redact

INTERRUPTED = 130  # The exit status.
_COLOURS = {logging.WARNING: "yellow", logging.ERROR: "red"}


@dataclass
class Settings:
    json: bool = False
    quiet: bool = False
    secrets: set[str] = field(default_factory=set)


settings = Settings()


def configure() -> None:
    """Print the crawler's notices, and the warnings of plugins and libraries, as the command's own."""
    logging.basicConfig(handlers=[_Notices()], format="%(message)s")
    logging.captureWarnings(True)
    logging.getLogger("spa_crawler").setLevel(logging.INFO)


def hide(secrets: Iterable[str]) -> None:
    settings.secrets.update(secrets)


def safe(value: Any) -> Any:
    """Text, or all the text within a JSON-like value, made fit to show."""
    if isinstance(value, str):
        return printable(redact(value, settings.secrets))
    if isinstance(value, Mapping):
        return {key: safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [safe(item) for item in value]
    return value


def show(text: str, colour: str | None = None, *, err: bool = False) -> None:
    """Print text, to standard output unless `err`."""
    text = safe(text)
    if colour and not os.environ.get("NO_COLOR"):
        text = click.style(text, fg=colour)
    # The streams are looked up now, since live progress replaces them while it runs.
    click.echo(text, file=sys.stderr if err else sys.stdout)


def show_json(line: str) -> None:
    """Print JSON to a terminal. The controls that JSON may leave as they are get escapes that keep it valid."""
    show(re.sub(r"[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", line))


def say(text: str, level: int = logging.INFO, event: str = "notice", **facts: Any) -> None:
    """Tell the user something on standard error. JSON logs also carry `event` and `facts`."""
    if settings.quiet and level < logging.WARNING:
        return
    if settings.json:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        entry = {"time": now, "level": logging.getLevelName(level).lower(), "event": event}
        click.echo(json.dumps(entry | safe({"message": text, **facts})), err=True)
    else:
        show(text, _COLOURS.get(level), err=True)


def error(text: str) -> None:
    say(text, logging.ERROR, "error")


def interrupted(advice: str) -> None:
    say(f"Interrupted. {advice}".strip(), logging.WARNING, "interrupted")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), record.levelno)
