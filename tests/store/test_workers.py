"""Several processes on one crawl in a real PostgreSQL."""

import signal

from aiohttp import web

from spa_crawler.store.frontier import LEASE_SECONDS
from tests.command import wait_until
from tests.engine.crawling import ITEM
from tests.server import html_reply

RATE = 20


def start_workers(cli, url, count):
    arguments = ("crawl", "site.yaml", "--state", url, "--crawl-id", "night")
    return [cli.start(*arguments, "-o", f"out{number}.jsonl") for number in range(count)]


def test_workers_survive_a_kill_a_freeze_and_a_database_restart(cli, server, postgres_server, postgres_url):
    names = server.catalogue(150, delay=0.4)
    cli.config(start=server.url, fetch="http", rate=f"{RATE}/s", rules=[ITEM])
    killed, frozen, _ = workers = start_workers(cli, postgres_url, 3)
    wait_until(lambda: len(server.asked("/robots.txt")) == 3 and len(server.under("/item/")) >= 40)
    killed.kill()
    frozen.send_signal(signal.SIGSTOP)
    wait_until(lambda: len(server.under("/item/")) >= 70)
    postgres_server.restart()
    assert workers[2].wait(LEASE_SECONDS + 90) == 0
    frozen.send_signal(signal.SIGCONT)
    assert frozen.wait(60) == 0

    assert sorted(record["name"] for record in cli.records("out2.jsonl")) == names
    assert [path.name for path in cli.folder.glob("out*")] == ["out2.jsonl"]
    times = [seen.at for seen in server.under("/item/")]
    assert all(late - early > 3 for early, late in zip(times, times[4 * RATE :], strict=False))

    asked = len(server.seen)
    late = cli("crawl", "site.yaml", "--state", postgres_url, "--crawl-id", "night", "-o", "late.jsonl")
    assert (late.returncode, len(server.seen), (cli.folder / "late.jsonl").exists()) == (0, asked, False)


def test_retry_after_and_the_page_limit_hold_across_workers(cli, server, postgres_url):
    server.catalogue(200)
    refusals = []

    def refuse_once_all_work(request):
        if not refusals and len(server.asked("/robots.txt")) == 2 and len(server.under("/item/")) > 5:
            refusals.append(server.seen[-1].at)
            return web.Response(status=429, headers={"Retry-After": "3"})
        return html_reply(f"<h1>{request.path}</h1>")

    for number in range(200):
        server.handle(f"/item/{number}", refuse_once_all_work)
    cli.config(start=server.url, fetch="http", rate="8/s", scope={"max_pages": 41}, rules=[ITEM])
    assert [worker.wait(90) for worker in start_workers(cli, postgres_url, 2)] == [0, 0]
    assert len(server.under("/item/")) == 40 + len(refusals) == 41
    assert not [seen for seen in server.seen if 1 < seen.at - refusals[0] < 2.9]


def test_every_command_works_on_a_shared_state(cli, server, postgres_url):
    names = server.catalogue(4)
    server.html("/item/1", "<p>moved</p><a href=/gone>gone</a>")
    state = (cli.config(start=server.url, fetch="http", rules=[ITEM]), "--state", postgres_url)
    first = cli("crawl", *state)
    assert (first.returncode, len(first.stdout.splitlines())) == (1, 3)
    status = cli("status", *state)
    assert "/item/1" in status.stdout + status.stderr
    server.html("/item/1", f"<h1>{names[1]}</h1>")
    assert cli("retry", *state, "-o", "retried.jsonl").returncode == 0
    assert cli("export", *state, "-o", "out.jsonl").returncode == 0
    assert [record["name"] for record in cli.records()] == names
    assert cli.records("retried.jsonl") == cli.records()
    assert cli("export", *state, "--changes").stdout.count('"added"') == 4
    assert cli("report", *state).returncode == 0


def test_a_worker_whose_crawl_is_started_again_says_so(cli, server, postgres_url):
    names = server.catalogue(30)
    state = (cli.config(start=server.url, fetch="http", rate="20/min", rules=[ITEM]), "--state", postgres_url)
    first = cli.start("crawl", *state)
    wait_until(lambda: server.asked("/"))
    other = cli("crawl", *state, "--fresh", "--set", "rate=none", "-o", "out.jsonl")
    assert (other.returncode, sorted(record["name"] for record in cli.records())) == (0, names)
    _, said = first.communicate(timeout=30)
    assert first.returncode == 1 and "started this crawl again" in said and "Traceback" not in said
