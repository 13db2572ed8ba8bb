"""`crawl` and `retry`: what they write, what they say and how they end."""

import json
import re
import signal
import subprocess
import sys

import pytest

from tests.command import wait_until


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def headings(records):
    return sorted(record["heading"] for record in records)


def test_records_go_to_standard_output_and_neither_playwright_nor_rich_is_imported(cli, server, config):
    names = server.catalogue(3)
    words = [sys.executable, "-X", "importtime", "-m", "spa_crawler", "crawl", config()]
    run = subprocess.run(words, cwd=cli.folder, capture_output=True, text=True, check=True)
    assert headings(lines(run.stdout)) == names
    assert "Finished: 3 records from 4 pages" in run.stderr
    assert not re.search(r"\| +(playwright|rich)\b", run.stderr)


def test_the_rule_set_names_the_output_unless_the_command_does(cli, server, config):
    names = server.catalogue(2)
    site = config(output="own.jsonl")
    assert cli("crawl", site, "-o", "out.jsonl").stdout == ""
    assert (headings(cli.records()), (cli.folder / "own.jsonl").exists()) == (names, False)
    run = cli("crawl", site, "--quiet")
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert headings(cli.records("own.jsonl")) == names


def test_the_summary_explains_failures_and_retry_mends_them(cli, server, config):
    names = server.catalogue(5)
    server.html("/item/0", f"<h1>{names[0]}</h1><p>note</p><a href=/gone>old</a>")
    server.html("/item/4", "<h2>redesigned</h2>")
    site = config({"heading": "h1", "note": {"css": "p", "optional": True}})
    run = cli("crawl", site, "-o", "out.jsonl", "--state", "kept", "--quiet", "--save-failures", "failed")
    assert [path.parent.name for path in cli.folder.glob("failed/site/*/fixture.json")] == ["item-4"]
    assert run.returncode == 1
    assert re.search(r"heading +100% filled\n +note +25% filled", run.stderr)
    assert re.search(rf"Skipped 1: .*\n  {server.url}/gone", run.stderr)
    assert re.search(rf"Failed 1: .*heading.*\n  {server.url}/item/4", run.stderr)
    assert f"spa-crawler try site.yaml {server.url}/item/4" in run.stderr
    assert "spa-crawler retry site.yaml -o out.jsonl --state kept" in run.stderr

    server.html("/item/4", f"<h1>{names[4]}</h1>")
    assert cli("retry", site, "-o", "out.jsonl", "--state", "kept").returncode == 0
    assert (headings(cli.records()), len(server.asked("/item/0"))) == (names, 1)


def test_a_url_gives_the_link_map(cli, server, new_server):
    other = new_server()
    server.links("/", "/a", "a#top", "/a?utm_source=x", "/b", "mailto:a@b.test", "javascript:0", "http://[", other.url)
    server.html("/a", "<svg><title>icon</title></svg><title>A</title><base href=/deep/><a href=../>home</a>")
    typed = server.url.removeprefix("http://")
    run = cli("crawl", typed, "--set", "fetch=http", "--set", "rate=none", "--set", "scope.deny=/b")
    assert run.returncode == 0
    assert {record["_url"]: (record["title"], record["links"]) for record in lines(run.stdout)} == {
        f"{server.url}/": (None, [f"{server.url}/a"]),
        f"{server.url}/a": ("A", [f"{server.url}/"]),
    }
    assert ("javascript" in run.stderr, other.seen) == (False, [])
    assert "2 records" in cli("status", typed).stdout


def test_the_cache_spares_the_site(cli, server, config):
    names = server.catalogue(2)
    for _ in range(2):
        assert headings(lines(cli("crawl", config(), "--cache").stdout)) == names
    assert len(server.under("/item/")) == 2
    cli("crawl", config(cookies={"store": "north"}), "--cache")  # Another visitor may be shown other pages.
    assert len(server.under("/item/")) == 4


def test_json_logs_are_all_json_and_hide_secrets(cli, server, config, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-token")
    server.links("/", "/item/0", "/item/1?token=made-up-token")
    server.html("/item/0", "<h1>here</h1>")
    server.html("/item/1", "", status=403)
    run = cli("crawl", config(headers={"X-Token": "${SHOP_TOKEN}"}), "--log-format", "json")
    summary = lines(run.stderr)[-1]
    assert (summary["event"], summary["level"], summary["ok"]) == ("summary", "error", False)
    assert summary["failed"][0]["examples"][0][0] == f"{server.url}/item/1?token=[hidden]"
    assert "made-up-token" not in run.stderr

    monkeypatch.setenv("SPA_CRAWLER_LOG_FORMAT", "json")
    [entry] = lines(cli("crawl", "missing.yaml").stderr)
    assert entry["event"] == "error"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_stops_the_crawl_and_the_next_run_resumes(cli, server, config, number):
    names = server.catalogue(4)
    server.html("/item/3", "held up", delay=600)
    site = config(concurrency=1, timeout="600s")
    process = cli.start("crawl", site, "-o", "out.jsonl", "--fresh")
    wait_until(lambda: server.asked("/item/3"))
    process.send_signal(number)
    _, said = process.communicate(timeout=30)
    assert process.returncode == 130
    assert said.endswith("Interrupted. To resume, run the same command again without --fresh.\n")

    server.html("/item/3", f"<h1>{names[3]}</h1>")
    assert cli("crawl", site, "-o", "out.jsonl").returncode == 0
    assert (headings(cli.records()), len(server.asked("/item/0"))) == (names, 1)


def test_a_signal_ends_even_a_crawl_whose_plugin_never_returns(cli, server, config):
    server.catalogue(1)
    (cli.folder / "stuck.py").write_text(
        "import pathlib, time\n"
        "class Stuck:\n"
        "    def process(self, record):\n"
        "        pathlib.Path('entered').touch()\n"
        "        time.sleep(600)\n"
        "plugin = Stuck()\n"
    )
    process = cli.start("crawl", config(plugins=["stuck:plugin"]))
    wait_until((cli.folder / "entered").exists)
    process.terminate()
    assert "To resume" in process.communicate(timeout=30)[1]
    assert process.returncode == 130


def test_the_traceback_of_a_bug_hides_secrets(cli, server, config, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-token")
    (cli.folder / "buggy.py").write_text(
        "import os\n"
        "class Buggy:\n"
        "    def wrap(self, fetcher):\n"
        "        raise ValueError(os.environ['SHOP_TOKEN'])\n"
        "plugin = Buggy()\n"
    )
    process = cli.start("crawl", config(plugins=["buggy:plugin"], headers={"X-Token": "${SHOP_TOKEN}"}))
    _, said = process.communicate(timeout=60)
    assert (process.returncode, "ValueError: [hidden]" in said, "made-up-token" in said) == (1, True, False)


def test_a_closed_pipe_ends_quietly(cli, server, config):
    server.catalogue(3)
    process = cli.start("crawl", config(), "--quiet")
    process.stdout.close()
    assert (process.stderr.read(), process.wait(60)) == ("", 0)


def test_a_terminal_is_asked_for_a_url_and_gets_whole_harmless_records(on_terminal, server):
    server.html("/", "<title>[red]a\x9b\u202e</title><a href=/slow>on</a>")
    server.html("/slow", f"<title>{'long ' * 50}end</title>", delay=1)
    status, shown = on_terminal("crawl", "--set", "fetch=http", typed=f"{server.url}\n")
    assert status == 0
    assert "pages/s" in shown
    assert not re.search("[\x9b\u202e]", shown)
    # Each record starts on a line that the progress bar has just cleared.
    first, second = (json.loads(line) for line in re.findall(r"(?:\x1b\[2K|\n)(\{.*\})\r\n", shown))
    assert (first["title"], second["title"]) == ("[red]a\x9b\u202e", f"{'long ' * 50}end")
