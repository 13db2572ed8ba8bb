"""Crawling a test server in this process."""

from typing import NamedTuple

from spa_crawler import Crawler, Summary, parse

ITEM = {"name": "item", "match": "/item/*", "fields": {"name": "h1"}}


class Crawled(NamedTuple):
    records: list
    summary: Summary

    @property
    def names(self):
        return sorted(record["name"] for record in self.records)

    @property
    def failed(self):
        return {group.reason: group.count for group in self.summary.failed}

    @property
    def skipped(self):
        return {group.reason: group.count for group in self.summary.skipped}

    @property
    def notes(self):
        return "\n".join(self.summary.notes)


def rule_set(server, *rules, **keys):
    defaults = {"start": f"{server.url}/", "fetch": "http", "rate": "none", "rules": list(rules) or [ITEM]}
    return parse(defaults | keys)


async def crawl(rules, **options):
    crawler = Crawler(rules, **options)
    records = [record async for record in crawler.records()]
    return Crawled(records, crawler.summary)
