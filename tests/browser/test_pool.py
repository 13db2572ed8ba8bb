"""Browsers that die, freeze, wear out or are somewhere else."""

import asyncio
import subprocess
from contextlib import aclosing

import psutil
import pytest

from benchmarks.measure import kill
from spa_crawler.errors import BrowserError, Fault, FetchError
from spa_crawler.fetchers import Request
from spa_crawler.fetchers.browser import Replay, pool
from spa_crawler.fetchers.browser.launch import find_browser
from spa_crawler.model import Exchange
from tests.browser.conftest import fetcher_for
from tests.command import wait_until


class Descendants:
    """The processes that this test goes on to start."""

    def __init__(self):
        self._before = set(psutil.Process().children(recursive=True))

    def marked(self, mark=""):
        found = []
        for process in set(psutil.Process().children(recursive=True)) - self._before:
            try:
                line = " ".join(process.cmdline())
            except psutil.Error:
                continue
            if line and mark in line and ("--type=" in mark or not mark or "--type=" not in line):
                found.append(process)
        return found


async def test_whatever_is_killed_is_replaced(server):
    started = Descendants()
    server.html("/", "<h1>fine</h1>")
    server.html("/slow", "", delay=120)
    async with aclosing(fetcher_for(server.url)) as fetcher:
        for count, mark in enumerate(["--type=renderer", "--remote-debugging-pipe", "run-driver"], start=1):
            server.html("/busy", "<script>fetch('/slow')</script>")
            attempt = asyncio.create_task(fetcher.fetch(Request(f"{server.url}/busy")))
            await asyncio.to_thread(wait_until, lambda count=count: len(server.asked("/slow")) == count)
            kill(started.marked(mark))
            with pytest.raises(FetchError) as caught:
                await attempt
            assert caught.value.fault is Fault.CRASH
            assert b"fine" in (await fetcher.fetch(Request(server.url))).body
    wait_until(lambda: not started.marked())


async def test_a_frozen_page_costs_one_deadline_and_a_cancelled_one_frees_its_tab(server):
    server.html("/", "<h1>fine</h1>")
    server.html("/frozen", "<script>for (;;);</script>")
    server.html("/nagging", "<script>for (;;) alert()</script>")
    async with aclosing(fetcher_for(server.url)) as fetcher:
        with pytest.raises(FetchError, match="not ready within 1s"):
            await fetcher.fetch(Request(f"{server.url}/nagging", timeout=1))
        frozen = asyncio.create_task(fetcher.fetch(Request(f"{server.url}/frozen")))
        await asyncio.to_thread(wait_until, lambda: server.asked("/frozen"))
        frozen.cancel()
        assert b"fine" in (await fetcher.fetch(Request(server.url))).body


async def test_tabs_are_bounded_and_worn_browsers_are_replaced(server, monkeypatch):
    monkeypatch.setattr(pool, "TAB_PAGES", 2)
    monkeypatch.setattr(pool, "BROWSER_PAGES", 5)
    started, drivers, at_once, most = Descendants(), set(), [], 0

    async def admit(url):
        nonlocal most
        at_once.append(url)
        most = max(most, len(at_once))
        drivers.update(started.marked("run-driver"))

    async def fetch(number):
        server.html(f"/{number}", f"<h1>{number}</h1>")
        page = await fetcher.fetch(Request(f"{server.url}/{number}", admit=admit))
        at_once.remove(page.url)
        return page

    async with aclosing(fetcher_for(server.url, concurrency=2)) as fetcher:
        pages = await asyncio.gather(*map(fetch, range(8)))
        await asyncio.to_thread(wait_until, lambda: len(started.marked("run-driver")) == 1)
    assert all(f"<h1>{number}</h1>".encode() in page.body for number, page in enumerate(pages))
    assert (most <= 2, len(drivers)) == (True, 2)


async def test_a_replay_sends_nothing_and_sets_the_clock(server):
    script = f"""new WebSocket('ws://127.0.0.1:{server.port}/socket'); fetch('/unrecorded');
        fetch('/api', {{method: 'POST', body: 'ask'}}).then(r => r.text())
            .then(text => document.body.append(text, new Date().getUTCFullYear(), sessionStorage.token))"""
    recorded = {
        ("GET", "/", b""): Exchange("", 302, headers={"location": "/app"}),
        ("GET", "/app", b""): Exchange(
            "", 200, headers={"content-type": "text/html"}, body=f"<body><script>{script}</script>".encode()
        ),
        ("POST", "/api", b"ask"): Exchange("", 200, body=b"told"),
    }
    replay = Replay(1_000_000_000, lambda method, url, body: recorded.get((method, url.removeprefix(server.url), body)))
    async with aclosing(fetcher_for(server.url, replay)) as fetcher:
        stored = {"origin": server.url, "localStorage": [], "sessionStorage": [{"name": "token", "value": "!"}]}
        await fetcher.adopt({"cookies": [], "origins": [stored]})
        page = await fetcher.fetch(Request(f"{server.url}/"))
    assert b"told2001!" in page.body
    assert (page.url, server.seen) == (f"{server.url}/app", [])


async def test_a_browser_that_was_started_elsewhere(server, tmp_path):
    server.html(
        "/", "<img src=/photo><script>setTimeout(() => document.body.append('drawn ' + innerWidth), 500)</script>"
    )
    flags = ["--headless", "--no-sandbox", "--remote-debugging-port=0", f"--user-data-dir={tmp_path}"]
    browser = psutil.Popen([find_browser(), *flags], stderr=subprocess.DEVNULL)
    port = tmp_path / "DevToolsActivePort"
    try:
        wait_until(lambda: port.exists() and "\n" in port.read_text())
        settings = {
            "endpoint": f"http://127.0.0.1:{port.read_text().split()[0]}",
            "viewport": {"width": 900, "height": 500},
        }
        async with aclosing(fetcher_for(server.url, browser=settings)) as fetcher:
            assert b"drawn 900" in (await fetcher.fetch(Request(server.url))).body
        assert (browser.poll(), server.asked("/photo")) == (None, [])
    finally:
        kill([*browser.children(recursive=True), browser])
        browser.wait()


async def test_a_wrong_executable_is_named(server, tmp_path):
    async with aclosing(fetcher_for(server.url, browser={"executable": str(tmp_path / "absent")})) as fetcher:
        with pytest.raises(BrowserError, match=r"browser\.executable"):
            await fetcher.fetch(Request(server.url))
