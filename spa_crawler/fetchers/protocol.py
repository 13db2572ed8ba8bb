"""What a fetcher is asked, and what it must do."""

from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from spa_crawler.model import Extraction, Kind, Mode, Page
from spa_crawler.rules import Rule, Selector


class Reader(Protocol):
    """The extractor, lent to a fetcher so that it need not grow one of its own."""

    def read(self, page: Page) -> Extraction:
        """Apply the rules. Reading the same `Page` object again is free."""

    def has(self, page: Page, selector: Selector) -> bool: ...

    def row_key(self, rule: Rule, markup: str, url: str) -> Hashable | None:
        """The `key` of a row given as XML, or None if the row does not show all of it."""

    def can_read(self, media_type: str) -> bool:
        """False for a file that is no page, whose body need not be downloaded."""


async def _admit_all(url: str) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    method: str = "GET"
    body: str | None = None  # JSON
    headers: Mapping[str, str] = field(default_factory=dict)  # For the first hop, on top of the rule set's.
    kind: Kind = "page"
    mode: Mode = "browser"
    rule: Rule | None = None
    timeout: float = 30
    reader: Reader | None = None
    # Awaited just before `url` is sent, and before each redirect hop. It may wait for the host's turn, so the
    # deadline starts again after it. Whatever it raises ends the attempt and reaches the caller unchanged.
    admit: Callable[[str], Awaitable[None]] = _admit_all
    inspect: bool = False  # Keep all traffic, a screenshot and what readiness waited for.
    signed_in: Selector | None = None  # A page without this is a sign-in page: no step is run on it.


class Fetcher(Protocol):
    async def fetch(self, request: Request) -> Page:
        """Make one attempt; raise FetchError on failure. An error status is a Page. Safe to call concurrently."""

    async def aclose(self) -> None: ...
