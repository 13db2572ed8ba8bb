"""A recording that stands in for the network."""

from collections.abc import Callable
from dataclasses import dataclass

from spa_crawler.model import Exchange


@dataclass(frozen=True, slots=True)
class Replay:
    now: float  # Where the page's clock starts, in Unix seconds.
    answer: Callable[[str, str, bytes], Exchange | None]  # From method, URL and body; None fails the request.
