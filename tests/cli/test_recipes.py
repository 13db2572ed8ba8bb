"""Every rule set in configs/ gives exactly these records on the sample app."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from spa_crawler import Crawler, demo, load
from spa_crawler.demo.catalogue import PRODUCTS

ROOT = Path(__file__).parents[2]


def pick(items, *names):
    return [{name: item[name] for name in names} for item in items]


def named(word):
    return [item for item in PRODUCTS if word in item["name"]]


# The recipes of one group run at once, since most of their time is waiting.
GROUPS = {
    "loading": {
        "late-data": [{"name": "Blue kettle", "delivery": "Ships tomorrow"}],
        "explicit-wait": [{"name": "Blue kettle", "offer": "10% off today"}],
        "failed-calls": [{"name": "Blue kettle", "reviews": ["Boils fast.", "The lid rattles."]}],
        "dialogs": [{"name": "Blue kettle"}],
    },
    "routes": {
        "hash-routes": [{"title": "Brewing tea"}, {"title": "Descaling a kettle"}, {"title": "Returning an order"}],
        "redirects": pick(PRODUCTS[:3], "name"),
        "click-links": pick(named("Blue"), "name"),
        "statuses": pick(PRODUCTS[:2], "name"),
    },
    "steps": {
        "search": pick(reversed(named("kettle")), "name", "price"),
        "infinite-scroll": pick(PRODUCTS, "name", "price"),
        "next-button": pick(PRODUCTS, "name", "price"),
        "load-more": pick(PRODUCTS, "name", "price"),
    },
    "rows": {
        "virtual-grid": [{"store": f"Store {n}", "q1": n * 10 + 1, "q4": n * 10 + 4} for n in range(1, 61)],
        "open-rows": pick(named("Blue"), "name", "description"),
        "expect-empty": [{"name": item["name"], "kind": "mug"} for item in named("mug")],
    },
    "hidden": {
        "shadow-roots": pick(named("Blue"), "name", "price"),
        "frames": [{"name": "Blue teapot", "price": 24}],
        "form-state": [{"quantity": 7, "gift": True, "delivery": "Express"}],
        "json-responses": [{"name": "Blue kettle", "left": 7, "warehouse": "North"}],
    },
    "sessions": {
        "setup": [{"name": "Station", "hours": "6:00 to 22:00"}],
        "login": [{"number": 1000 + item["id"], "item": item["name"]} for item in PRODUCTS[:3]],
    },
    "plain requests": {
        "plain-html": pick(PRODUCTS, "name", "price"),
        "via": pick(PRODUCTS, "name", "price"),
        "api-pages": [
            *({"name": item["name"], "stock_url": f"/api/stock/{item['id']}"} for item in PRODUCTS),
            *({"name": item["name"], "left": item["stock"]} for item in PRODUCTS),
        ],
    },
}
RECIPES = [name for group in GROUPS.values() for name in group]


def rule_set(name):
    return (ROOT / "configs" / f"{name}.yaml").read_text()


def in_page_order(records):
    """Pages finish in any order, but the rows of one page keep theirs."""
    return sorted(records, key=lambda record: re.sub(r"\d+", lambda digits: digits[0].zfill(5), record["_url"]))


async def crawl(name, origin, folder):
    path = folder / f"{name}.yaml"
    path.write_text(rule_set(name).replace(f"http://{demo.HOST}:{demo.PORT}", origin))
    crawler = Crawler(load(path, ["concurrency=2"]))
    records = in_page_order([record async for record in crawler.records()])
    assert crawler.summary.ok, f"{name}: {crawler.summary.trouble}"
    shown = json.loads(json.dumps(records).replace(origin, ""))
    return [{key: value for key, value in record.items() if key not in ("_url", "_rule")} for record in shown]


@pytest.mark.parametrize("group", GROUPS)
async def test_recipes_give_their_records(group, tmp_path):
    wanted = GROUPS[group]
    with demo.serving() as origin:
        found = await asyncio.gather(*(crawl(name, origin, tmp_path) for name in wanted))
    assert dict(zip(wanted, found, strict=True)) == wanted


def test_every_config_is_run():
    assert sorted(path.stem for path in (ROOT / "configs").glob("*.yaml")) == sorted(["shop", *RECIPES])


@pytest.mark.parametrize("name", RECIPES)
def test_the_page_of_recipes_shows_the_config_that_is_run(name):
    page = (ROOT / "docs" / "recipes.md").read_text()
    assert f"(../configs/{name}.yaml)" in page
    assert f"```yaml\n{rule_set(name)}```" in page
