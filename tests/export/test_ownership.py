"""Which earlier rows a crawl takes for its own, when rule sets share a name, a host and a database."""

import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml

import spa_crawler


@pytest.fixture
def crawl(server, tmp_path):
    """Crawls with FOLDER/shop.yaml, and gives the names that the shared database then holds."""
    server.html("/", "<a href=/kettle></a><a href=/mug></a><a href=/tray></a>")
    for name in ("kettle", "mug", "tray"):
        server.html(f"/{name}", f"<h1>{name}</h1>")
    database = tmp_path / "shared.sqlite"

    def crawl(folder, match, selector="h1", outputs=(database,), **options):
        config = tmp_path / folder / "shop.yaml"
        config.parent.mkdir(exist_ok=True)
        rule = {"match": match, "fields": {"name": selector}}
        config.write_text(yaml.safe_dump({"start": server.url, "fetch": "http", "rate": "none", "rules": [rule]}))
        spa_crawler.crawl(config, state=config.with_name("state"), outputs=outputs, **options)
        with closing(sqlite3.connect(database)) as connection:
            return [name for (name,) in connection.execute("SELECT name FROM page ORDER BY name")]

    return crawl


def test_two_projects_keep_each_other_s_rows(crawl, tmp_path):
    crawl("first", "/kettle")
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    assert crawl("copy", "/mug") == ["kettle", "mug"]
    assert crawl("third", "/tray") == crawl("first", "/kettle") == ["kettle", "mug", "tray"]


def test_a_copy_that_ran_before_it_was_edited_keeps_its_original_s_rows(crawl, tmp_path):
    crawl("first", "/kettle")
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    assert crawl("copy", "/kettle") == ["kettle"]
    assert crawl("copy", "/mug") == crawl("first", "/kettle") == ["kettle", "mug"]


def test_an_edited_or_moved_rule_set_replaces_its_rows(crawl, tmp_path):
    crawl("first", "/kettle")
    crawl("first", "/tray", outputs=())
    assert crawl("first", "/mug") == ["mug"]
    (tmp_path / "first").rename(tmp_path / "moved")
    assert crawl("moved", "/tray") == ["tray"]


def test_a_run_without_the_state_finds_its_rows_though_a_selector_changed(crawl):
    crawl("first", "/kettle")
    assert crawl("elsewhere", "/kettle", "body h1") == ["kettle"]


def test_a_crawl_that_is_started_again_replaces_its_rows(crawl):
    crawl("first", "/kettle", crawl_id="today")
    assert crawl("first", "/mug", crawl_id="today", fresh=True) == ["mug"]


def test_an_export_writes_nothing_to_the_state(crawl, tmp_path):
    crawl("first", "/kettle")
    with closing(sqlite3.connect(tmp_path / "first/state/state.sqlite", isolation_level=None)) as state:
        state.execute("DELETE FROM notes")  # As when the crawl was killed just before its outputs.
        with spa_crawler.Results(spa_crawler.load(tmp_path / "first/shop.yaml"), tmp_path / "first/state") as results:
            results.export([tmp_path / "out.jsonl"])
        assert state.execute("SELECT * FROM notes").fetchall() == []
