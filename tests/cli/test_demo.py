"""`demo` and `doctor`, which both run the sample app in a real browser."""

import json
import re
from operator import itemgetter
from urllib.request import urlopen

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
