"""spa-crawler's part: defaults apart from `rate` and `fetch`, and no wait."""

import json
import sys
from pathlib import Path

import yaml

PRODUCT = {
    "name": "product",
    "match": "/product/*",
    "fields": {
        "name": "h1",
        "price": {"css": ".price", "type": "number"},
        "tags": {"css": ".keyword", "many": True},
        "reviews": {"css": ".review", "many": True},
    },
}

# The calls that the apps themselves make: one for each listing, and two in a row for each product.
_CARRIED = ["name", "price", "tags"]
_THROUGH_THE_API = [
    {
        "name": "listing",
        "match": "/catalogue/{page}",
        "via": "/api/catalogue/{page}",
        "follow": [{"json": "products[].href"}, {"json": "pages"}],
    },
    {
        "name": "details",
        "match": "/product/{id}",
        "via": "/api/products/{id}",
        "fields": {**{name: {"json": name} for name in _CARRIED}, "reviews": {"json": "reviews", "type": "url"}},
        "follow": {"field": "reviews", "carry": _CARRIED},
    },
    {
        "name": "product",
        "match": "/api/reviews/*",
        "fields": {
            **{name: {"from": "parent"} for name in _CARRIED},
            "reviews": {"json": "reviews[].text", "many": True},
        },
        "follow": False,
    },
]


def rule_set(start: object, way: str) -> dict:
    """`way` is a value of `fetch`, or `via`."""
    fetch, rules = ("http", _THROUGH_THE_API) if way == "via" else (way, [PRODUCT])
    return {"start": start, "rate": "none", "fetch": fetch, "rules": rules}


def command(folder: Path, rules: dict) -> list[str]:
    """Save a rule set in a folder, and give the command that crawls it from there into out.jsonl."""
    (folder / "site.yaml").write_text(yaml.safe_dump(rules, sort_keys=False))
    return [sys.executable, "-m", "spa_crawler", "crawl", "site.yaml", "-o", "out.jsonl"]


def products(folder: Path) -> list[dict]:
    """The product records in out.jsonl, ours or a peer's."""
    records = map(json.loads, (folder / "out.jsonl").read_bytes().splitlines())
    return [record for record in records if record.get("_rule", "product") == "product"]
