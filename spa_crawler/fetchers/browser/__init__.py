"""Rendering pages in Chromium. Playwright is imported only once a fetcher is asked for."""

from typing import TYPE_CHECKING, Any

from spa_crawler.fetchers.browser.replay import Replay

if TYPE_CHECKING:
    from spa_crawler.fetchers.browser.fetcher import BrowserFetcher

__all__ = ["BrowserFetcher", "Replay"]


def __getattr__(name: str) -> Any:
    if name != "BrowserFetcher":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from spa_crawler.fetchers.browser.fetcher import BrowserFetcher

    return BrowserFetcher
