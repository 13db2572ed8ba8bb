"""Telling what a rule set wrote, in a place that it shares with people and with other rule sets."""

import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from spa_crawler import urls
from spa_crawler.errors import OutputError
from spa_crawler.export.names import digest
from spa_crawler.text import printable

if TYPE_CHECKING:
    from spa_crawler.rules import RuleSet

MARK = "spa-crawler 1"  # On the tables and columns that we made. The number is the version of their layout.
OWNER = "_rule_set"
RECORD_ID = "_record_id"


def owner_of(rules: "RuleSet") -> str:
    """The name, such as shop@shop.example#1f0c9a2e, that a rule set takes if no earlier crawl hands one down.

    It is the same on any machine and with any fields, and differs between rule sets that read different pages.
    """
    first = rules.start[0]
    url = urls.split(next(first.samples()).url)
    site = first.file.name if first.file else url.host.removeprefix("www.")
    others = (start.url or start.template or (start.file and start.file.name) for start in rules.start[1:])
    matched = (f"{rule.name} {rule.match}" for rule in rules.rules if rule.fields or rule.callback)
    pages = (url.host.removeprefix("www."), *url[2:], *others, rules.scope.allow, rules.scope.deny, *sorted(matched))
    return f"{rules.name}@{site}#{digest(*map(str, pages))[:8]}"


def kin(owner: str) -> str:
    """The part of a name that stays when the rules are edited."""
    return owner[: owner.rfind("#") + 1]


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

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        self._database.close()
        if isinstance(error, sqlite3.Error):
            raise OSError(f"the temporary folder: {error}") from error
