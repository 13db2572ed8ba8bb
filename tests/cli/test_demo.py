"""`demo` and `doctor`, which both run the sample app in a real browser."""

import json
import re
from operator import itemgetter
from urllib.request import urlopen

import pytest

from spa_crawler.cli.doctor import install_browser
from spa_crawler.demo.catalogue import PRODUCTS

FIELDS = itemgetter("name", "price", "stock", "tags")


def test_demo_gives_every_product_and_leaves_nothing_behind(cli):
    run = cli("demo")
    assert run.returncode == 0
    assert sorted(FIELDS(json.loads(line)) for line in run.stdout.splitlines()) == sorted(map(FIELDS, PRODUCTS))
    assert list(cli.folder.iterdir()) == []


def test_demo_serves_until_stopped_and_says_when_its_port_is_taken(cli):
    process = cli.start("demo", "--serve", "--port", 0)
    origin, port = re.search(r"(http://127.0.0.1:(\d+))/", process.stderr.readline()).groups()
    with urlopen(f"{origin}/api/products/1") as reply:
        assert json.load(reply) == PRODUCTS[0]
    second = cli("demo", "--serve", "--port", port)
    assert second.returncode == 2
    assert "--port" in second.stderr
    process.terminate()
    assert process.wait(30) == 130


def test_doctor_renders_a_page_and_installs_nothing_when_it_can(cli):
    run = cli("doctor", "--install")
    assert run.returncode == 0
    assert "rendered a page" in run.stderr
    assert "Running" not in run.stderr


def test_doctor_fails_with_a_browser_that_does_not_start(cli):
    broken = cli.folder / "chromium"
    broken.write_text("#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    run = cli("doctor", "--set", f"browser.executable={broken}")
    assert run.returncode == 1
    assert "rendered a page" not in run.stderr


@pytest.fixture
def no_browser(tmp_path, monkeypatch, server):
    """A machine with nothing on its PATH, whose downloads come to `server`. Gives the folder that is the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "browsers"))
    monkeypatch.setenv("PLAYWRIGHT_DOWNLOAD_HOST", server.url)
    monkeypatch.setenv("PLAYWRIGHT_CHROMIUM_DOWNLOAD_HOST", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return tmp_path


def test_without_apt_the_browser_is_asked_of_playwright(cli, server, no_browser):
    run = cli("doctor", "--install")
    assert run.returncode == 1
    assert any("chrom" in seen.target for seen in server.seen)
    assert "No browser was found" in run.stderr


def test_root_on_debian_gets_debians_package(server, no_browser, monkeypatch):
    apt = no_browser / "apt-get"
    apt.write_text(f'#!/bin/sh\necho "$@" >> "{no_browser}/calls"\n')
    apt.chmod(0o755)
    monkeypatch.setattr("os.geteuid", lambda: 0)
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"ID": "debian"})
    install_browser()
    update, install = (no_browser / "calls").read_text().splitlines()
    assert (update.split()[0], install.split()[-1], server.seen) == ("update", "chromium-headless-shell", [])
