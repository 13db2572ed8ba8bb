"""Turning a request into a page."""

from spa_crawler.fetchers.protocol import Fetcher, Reader, Request

__all__ = ["Fetcher", "Reader", "Request"]
