"""What the command line makes of what people type."""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from spa_crawler.cli import COMMANDS, main
from spa_crawler.cli.link_map import typed_url
from spa_crawler.errors import UsageError

MANUAL = Path(__file__).parents[2] / "docs" / "commands.md"


def test_help_lists_every_command_without_importing_one():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "spa_crawler", "--help"], capture_output=True, text=True, check=True
    )
    assert all(f"\n  {name} " in run.stdout for name in COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert not imported & {"aiohttp", "asyncio", "lxml", "playwright", "pydantic", "rich"}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_loads_and_is_in_the_manual(name):
    assert main.get_command(None, name).help
    assert f"`{name}`" in MANUAL.read_text()


def test_version(cli):
    assert cli("--version").stdout == f"spa-crawler {version('spa-crawler')}\n"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["crwal"], "Did you mean 'crawl'"),
        (["crawl"], "Give a rule set or a URL"),
        (["crawl", "shop.yaml"], "shop.yaml"),
        (["crawl", "ftp://127.0.0.1/"], "http or https"),
        (["report", "shop.yaml", "-o", "out.jsonl"], ".html"),
    ],
)
def test_bad_usage_is_explained(cli, words, said):
    run = cli(*words)
    assert (run.returncode, run.stdout) == (2, "")
    assert said in run.stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("example.com", "https://example.com/"),
        (" WWW.Example.com/a/b.json?c=1 ", "https://www.example.com/a/b.json?c=1"),
        ("bücher.example#/a", "https://xn--bcher-kva.example/#/a"),
        ("HTTP://example.com", "http://example.com/"),
        ("https://example.com/openapi.yaml", "https://example.com/openapi.yaml"),
        ("localhost:8000/shop", "http://localhost:8000/shop"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("shop.yaml", None),
        ("shop.YML", None),
        ("shop", None),
        ("configs/shop", None),
        ("./example.com", None),
        ("example.com/shop.yaml", None),
        ("C:/rules/shop.yaml", None),
    ],
)
def test_urls_are_told_from_files(typed, meant):
    assert typed_url(typed) == meant


def test_a_file_wins_over_a_host_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.com").touch()
    assert typed_url("example.com") is None


def test_a_broken_url_is_refused():
    with pytest.raises(UsageError, match="not a valid"):
        typed_url("http://[bad")


def test_check_sends_nothing_and_finds_a_missing_callback(cli, server):
    config = cli.config(start=f"{server.url}/", rules=[{"name": "page", "fields": {"title": "h1"}}])
    good = cli("check", config)
    assert (good.returncode, good.stderr) == (0, "site.yaml is valid: 1 start URL, 1 rule.\n")
    bad = cli("check", cli.config(start=f"{server.url}/", rules=[{"name": "page", "callback": "nowhere:parse"}]))
    assert bad.returncode == 2
    assert "nowhere" in bad.stderr
    assert server.seen == []


def test_schema_is_json(cli):
    assert "start" in json.loads(cli("schema").stdout)["properties"]
