"""Short ways to run one rule over one page."""

import json

from spa_crawler.extract import Extractor
from spa_crawler.model import Page
from spa_crawler.rules import parse

URL = "https://shop.example/p/1"
NOON = 1_772_625_600  # 2026-03-04T12:00:00Z


def page_of(content, media_type="text/html; charset=utf-8", **more):
    if isinstance(content, dict | list):
        content, media_type = json.dumps(content), "application/json"
    body = content.encode() if isinstance(content, str) else content
    return Page(**{"url": URL, "body": body, "headers": {"content-type": media_type}, "fetched_at": NOON} | more)


def extractor(*rules, parsers=()):
    return Extractor(parse({"start": URL, "rules": list(rules)}), parsers)


def extract(page, link=None, **rule):
    return extractor(rule).extract(page if isinstance(page, Page) else page_of(page), link)


def plain(records):
    return [{name: value for name, value in record.items() if not name.startswith("_")} for record in records]


def records(page, link=None, **rule):
    result = extract(page, link, **rule)
    assert result.problems == ()
    return plain(result.records)


def value(page, field):
    return records(page, fields={"v": field})[0]["v"]


def failure(page, field):
    result = extract(page, fields={"v": field})
    assert result.records == ()
    [problem] = result.problems
    return problem.detail


def paths(result):
    return [link.url.removeprefix("https://shop.example") for link in result.links]
