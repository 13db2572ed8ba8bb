"""`status` and `export`, during and after a crawl."""

import json

from tests.command import wait_until


def test_status_follows_a_crawl_through_a_kill(cli, server, config):
    server.catalogue(3)
    server.html("/item/2", "held up", delay=600)
    site = config(concurrency=1, timeout="600s")
    assert cli("status", site).returncode == 1

    process = cli.start("crawl", site)
    wait_until(lambda: server.asked("/item/2"))
    wait_until(lambda: "Running: 2 records from 3 pages" in cli("status", site).stdout)
    process.kill()
    process.wait()
    status = json.loads(cli("status", site, "--json").stdout)
    assert (status["state"], status["stats"]["pending"]) == ("unfinished", 1)

    run = cli("export", site)
    assert len(run.stdout.splitlines()) == 2
    assert "incomplete" in run.stderr


def test_export_fetches_nothing_and_changes_never_replace_the_rule_sets_output(cli, server, config):
    server.catalogue(2)
    site = config(output="out.jsonl")
    cli("crawl", site)
    server.html("/item/1", "<h1>renamed</h1>")
    cli("crawl", site)
    requests = len(server.seen)

    assert cli("export", site, "-o", "all.json").returncode == 0
    assert json.loads((cli.folder / "all.json").read_text()) == cli.records()
    [change] = map(json.loads, cli("export", site, "--changes").stdout.splitlines())
    assert (change["heading"], change["_change"]) == ("renamed", "changed")
    assert (len(cli.records()), len(server.seen)) == (2, requests)
