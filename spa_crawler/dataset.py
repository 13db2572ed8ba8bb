"""A crawl's results as the store offers them and the outputs take them."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from spa_crawler.model import Page


class Stored(NamedTuple):
    id: str  # Unique in the crawl and the same in the next: from the rule and its key, or else URL and position.
    rule: str
    json: str  # The record, on one line.


class Dataset(Protocol):
    """Each method streams in bounded memory, and may be called any number of times."""

    @property
    def crawl_id(self) -> str: ...

    @property
    def complete(self) -> bool:
        """No page failed or was left out, so a record that is not here is gone from the site."""

    def records(self, rule: str | None = None) -> Iterator[Stored]: ...

    def pages(self) -> Iterator[Page]:
        """The pages themselves, if the crawl kept them."""
