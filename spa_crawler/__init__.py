"""Crawl JavaScript-heavy sites from a YAML rule set."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spa_crawler.blocking import crawl, fetch
    from spa_crawler.crawler import Crawler
    from spa_crawler.dataset import Dataset, Stored
    from spa_crawler.errors import CrawlerError, Fault, FetchError, RuleSetError
    from spa_crawler.export import Sink
    from spa_crawler.extract import ContentParser, Document
    from spa_crawler.fetchers import Fetcher, Request
    from spa_crawler.model import Page, Record
    from spa_crawler.plugins import Failure, Hooks, Middleware, Processor
    from spa_crawler.results import Results
    from spa_crawler.rules import RuleSet, load, parse
    from spa_crawler.summary import Stats, Summary

__all__ = [
    "ContentParser",
    "Crawler",
    "CrawlerError",
    "Dataset",
    "Document",
    "Failure",
    "Fault",
    "FetchError",
    "Fetcher",
    "Hooks",
    "Middleware",
    "Page",
    "Processor",
    "Record",
    "Request",
    "Results",
    "RuleSet",
    "RuleSetError",
    "Sink",
    "Stats",
    "Stored",
    "Summary",
    "crawl",
    "fetch",
    "load",
    "parse",
]

_HOMES = {
    "blocking": ("crawl", "fetch"),
    "crawler": ("Crawler",),
    "dataset": ("Dataset", "Stored"),
    "errors": ("CrawlerError", "Fault", "FetchError", "RuleSetError"),
    "export": ("Sink",),
    "extract": ("ContentParser", "Document"),
    "fetchers": ("Fetcher", "Request"),
    "model": ("Page", "Record"),
    "plugins": ("Failure", "Hooks", "Middleware", "Processor"),
    "results": ("Results",),
    "rules": ("RuleSet", "load", "parse"),
    "summary": ("Stats", "Summary"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each name is imported on first use, so that `--help` and `load` need not wait for the others."""
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
