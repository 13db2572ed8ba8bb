"""Stopping a real process in every way, and running the same command again."""

import json
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from spa_crawler import Results, load
from tests.command import wait_until
from tests.engine.crawling import ITEM

CRAWL = ("crawl", "site.yaml", "-o", "out.jsonl")
SAMPLES = Path(__file__).parent / "samples"


def names_in(cli):
    return [record["name"] for record in cli.records()]


def stop_part_way(cli, server, how, served=10):
    process = cli.start(*CRAWL)
    wait_until(lambda: len(server.under("/item/")) >= served)
    process.send_signal(how)
    return process.wait(20)


@pytest.fixture
def names(cli, server):
    cli.config(start=server.url, fetch="http", concurrency=2, rules=[ITEM])
    return server.catalogue(50, delay=0.04)


def test_every_record_comes_once_after_signals_and_kills(cli, server, names):
    stops = [(signal.SIGINT, 5), (signal.SIGKILL, 15), (signal.SIGTERM, 25)]
    assert [stop_part_way(cli, server, *stop) for stop in stops] == [130, -signal.SIGKILL, 130]
    assert not (cli.folder / "out.jsonl").exists()
    run = cli(*CRAWL, "-o", "-", "--set", "concurrency=5")
    assert (run.returncode, names_in(cli)) == (0, names)
    assert sorted(json.loads(line)["name"] for line in run.stdout.splitlines()) == names
    assert len(server.under("/item/")) <= len(names) + 2 * len(stops)


def test_changed_rules_are_refused_with_the_way_out(cli, server, names):
    stop_part_way(cli, server, signal.SIGKILL)
    changed = (*CRAWL, "--set", "rules.item.fields.name=body")
    refused = cli(*changed)
    assert refused.returncode == 2 and "--fresh" in refused.stderr
    assert (cli(*changed, "--fresh").returncode, names_in(cli)) == (0, names)


def test_a_second_run_is_refused_while_status_answers(cli, server, names):
    server.html("/item/0", "<h1>held</h1>", delay=60)
    cli.start(*CRAWL)
    wait_until(lambda: server.asked("/item/0"))
    second, status = cli(*CRAWL), cli("status", "site.yaml")
    assert second.returncode != 0 and "already running" in second.stderr
    assert "running" in (status.stdout + status.stderr).lower()


def test_a_disk_that_fills_up_leaves_a_state_that_resumes(cli, server, names):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    command = [sys.executable, "-m", "spa_crawler", *CRAWL]
    full = subprocess.run(command, cwd=cli.folder, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert full.returncode == 1 and "disk" in full.stderr and "Traceback" not in full.stderr
    assert (cli(*CRAWL).returncode, names_in(cli), len(server.asked("/"))) == (0, names, 1)


def test_a_damaged_state_is_named(cli, names):
    (cli.folder / "state").mkdir()
    (cli.folder / "state" / "state.sqlite").write_text("not a database, but long enough to be taken for one")
    run = cli(*CRAWL, "--state", "state")
    assert run.returncode == 1 and "damaged" in run.stderr


def test_a_saved_state_of_version_1_opens_whole_and_resumes(cli):
    shutil.copy(SAMPLES / "site.yaml", cli.folder)
    (cli.folder / "state").mkdir()
    with closing(sqlite3.connect(cli.folder / "state" / "state.sqlite")) as database:
        database.executescript((SAMPLES / "state-1.sql").read_text())
    with Results(load(cli.folder / "site.yaml"), cli.folder / "state") as results:
        assert (results.summary().state, results.summary().stats.pending) == ("unfinished", 1)
        assert [record["name"] for record in results.records()] == ["Item 0", "Item 1"]
    shutil.copy(SAMPLES / "offline.py", cli.folder)
    assert cli(*CRAWL, "--state", "state").returncode == 0
    assert names_in(cli) == ["Item 0", "Item 1", "Item 2"]
