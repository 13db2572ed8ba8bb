"""Telling what a rule set wrote, in a place that it shares with people and with other rule sets."""

import sqlite3
from collections.abc import Iterable
from types import TracebackType
from typing import TYPE_CHECKING, Self

from spa_crawler import urls
from spa_crawler.errors import OutputError
from spa_crawler.text import printable

if TYPE_CHECKING:
    from spa_crawler.rules import RuleSet

MARK = "spa-crawler 1"  # On the tables and columns that we made. The number is the version of their layout.
OWNER = "_rule_set"
RECORD_ID = "_record_id"


def owner_of(rules: "RuleSet") -> str:
    """A name that outlasts edits to the rules and a move to another machine, yet tells two "rules.yaml" apart."""
    first = rules.start[0]
    site = first.file.name if first.file else urls.split(next(iter(first.samples())).url).host.removeprefix("www.")
    return f"{rules.name}@{site}"


def not_ours(target: str, kind: str, name: str, source: str = "rule") -> OutputError:
    return OutputError(
        printable(
            f'{target}: the {kind} "{name}" is already there, and spa-crawler did not make it. '
            f"Rename it or the {source}, or write to another place."
        )
    )


class Written:
    """The keys written so far: a set on disk, as there may be millions."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE written (key TEXT PRIMARY KEY) WITHOUT ROWID")

    def update(self, keys: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO written VALUES (?)", zip(keys))

    def __contains__(self, key: str) -> bool:
        return self._database.execute("SELECT 1 FROM written WHERE key = ?", (key,)).fetchone() is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._database.close()
        if isinstance(error, sqlite3.Error):
            raise OSError(f"the temporary folder: {error}") from error
