"""Rule sets and datasets for the tests of every target."""

import json

from spa_crawler.dataset import Stored
from spa_crawler.export import open_target
from spa_crawler.rules import parse

URL = "https://shop.example/"
AWKWARD = [
    "=1+1",
    'a, "b"',
    "+49 30 1",
    "007",
    "京都 😀",
    "two\nlines",
    "<r>&</r>",
    "@me",
    "\\N",
    "a\\u0000",
    " x ",
    "'q",
]
PRODUCT = {
    "name": "h1",
    "price": {"css": ".price", "type": "number", "optional": True},
    "stock": {"css": ".stock", "type": "integer", "optional": True},
    "sale": {"css": ".sale", "type": "boolean", "optional": True},
    "tags": {"css": ".tag", "many": True},
    "offers": {"css": ".offer", "many": True, "fields": {"shop": "b", "cost": {"css": "i", "type": "number"}}},
}
EMPTY_PRODUCT = {"name": "bare", "price": None, "stock": None, "sale": None, "tags": [], "offers": []}
FULL_PRODUCT = {
    "name": "full",
    "price": 9.99,
    "stock": -5,
    "sale": True,
    "tags": ["a", "é"],
    "offers": [{"shop": "x", "cost": 1.5}],
}


def rules(called="shop", start=URL, **fields_of_rules):
    listed = [{"name": name, "fields": fields} for name, fields in (fields_of_rules or {"item": {"v": "h1"}}).items()]
    return parse({"start": start, "rules": listed}, name=called)


class Crawl:
    """A dataset in memory. A record's ID is its rule and position, unless it has a "#" key."""

    crawl_id = "crawl-1"

    def __init__(self, complete=True, pages=(), **records_of_rules):
        self.complete, self._pages = complete, pages
        self._records = []
        for rule, records in records_of_rules.items():
            for position, record in enumerate(map(dict, records)):
                name = f"{rule}-{record.pop('#', position)}"
                line = json.dumps(record | {"_url": record.get("_url", URL), "_rule": rule}, ensure_ascii=False)
                self._records.append(Stored(name, rule, line))

    def records(self, rule=None):
        return (stored for stored in self._records if rule in (None, stored.rule))

    def pages(self):
        return iter(self._pages)


class Breaking(Crawl):
    """Is interrupted at the end of the given number of passes over its records."""

    def __init__(self, passes, **records_of_rules):
        super().__init__(**records_of_rules)
        self._left = passes

    def records(self, rule=None):
        self._left -= 1
        yield from super().records(rule)
        if self._left <= 0:
            raise KeyboardInterrupt


def items(*values, complete=True):
    """Records of the default rule, each identified by its value."""
    return Crawl(complete, item=[{"#": value, "v": value} for value in values])


def write(target, dataset, rule_set=None, owner=None, **options):
    opened = open_target(str(target), rule_set or rules(), **options)
    opened.owner = owner or opened.owner
    opened.write(dataset)
    return target
