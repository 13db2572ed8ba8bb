"""Fixtures: pages saved to disk and replayed against the rules.

pytest imports this package at every start, so its names are loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spa_crawler.testing.failures import FailureSaver
    from spa_crawler.testing.recording import Recorded, record
    from spa_crawler.testing.suite import Suite

__all__ = ["FailureSaver", "Recorded", "Suite", "record"]

MANIFEST = "fixture.json"
FORMAT = "spa-crawler fixture"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = {"FailureSaver": "failures", "Suite": "suite"}.get(name, "recording")
        return getattr(import_module(f"{__name__}.{home}"), name)
