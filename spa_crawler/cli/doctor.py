import logging
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

import click

from spa_crawler import demo, machine
from spa_crawler.cli import messages, options, running
from spa_crawler.demo.catalogue import PRODUCTS
from spa_crawler.engine import Probe
from spa_crawler.errors import BrowserError, FetchError
from spa_crawler.fetchers.browser.launch import find_browser
from spa_crawler.report.wording import count
from spa_crawler.rules import RuleSet

_FROM_DEBIAN = [
    ["apt-get", "update", "-qq"],
    ["apt-get", "install", "-qq", "-y", "--no-install-recommends", "chromium-headless-shell"],
]
_FROM_PLAYWRIGHT = [sys.executable, "-m", "playwright", "install", "chromium"]


@click.command("doctor")
@click.option("--install", is_flag=True, help="Get a browser if none is found.")
@options.overrides
def command(install: bool, overrides: tuple[str, ...]) -> None:
    """Find the browser and render a page of the sample app with it.

    To check a browser of your choice: --set browser.executable=PATH
    """
    size = f"{count(round(machine.cores()), 'core')} and {machine.memory() / 2**30:.1f} GiB of memory"
    messages.say(f"Python {platform.python_version()}; {size}, so {count(machine.default_tabs(), 'tab')} by default")
    with demo.serving() as origin:
        rules = options.load_rules(str(demo.shop_rules()), [f"start={origin}/", *overrides])
        browser = find_browser(rules.browser.executable)
        if browser is None and rules.browser.executable:
            raise BrowserError(f"browser.executable: {rules.browser.executable} is not a program. Check the path.")
        if browser is None and install:
            install_browser()
            browser = find_browser()
        if browser is None:
            raise BrowserError(_how_to_get_one(tried=install))
        messages.say(f"Browser: {browser}")
        running.run(_render_a_page(rules, origin))
    messages.say("It rendered a page of the sample app correctly.")


async def _render_a_page(rules: RuleSet, origin: str) -> None:
    wanted = PRODUCTS[0]
    try:
        async with Probe(rules) as probe:
            _, extraction = await probe.visit(f"{origin}/product/{wanted['id']}")
    except FetchError as error:
        raise BrowserError(f"The browser could not render a page: {error}") from error
    names = [record["name"] for record in extraction.records]
    if names != [wanted["name"]]:
        raise BrowserError(f'The browser read {names} from a page that shows "{wanted["name"]}". Try a newer Chromium.')


def install_browser() -> None:
    has_apt = shutil.which("apt-get") is not None and os.geteuid() == 0
    if has_apt and _is_debian() and all(map(_succeeds, _FROM_DEBIAN)):
        return
    # Only root can add the system libraries that Playwright's build needs.
    _succeeds([*_FROM_PLAYWRIGHT, "--with-deps"] if has_apt else _FROM_PLAYWRIGHT)


def _is_debian() -> bool:
    try:
        return platform.freedesktop_os_release().get("ID") == "debian"
    except OSError:
        return False


def _succeeds(words: Sequence[str]) -> bool:
    messages.say(f"Running: {shlex.join(words)}")
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    status = subprocess.call(words, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment)
    if status:
        messages.say(f"That failed with status {status}.", logging.WARNING)
    return status == 0


def _how_to_get_one(*, tried: bool) -> str:
    ways = [] if tried else ["run: spa-crawler doctor --install"]
    if _is_debian():
        ways.append("run: sudo apt-get install chromium-headless-shell")
    ways += ["install Chromium or Chrome so that it is on PATH", "name one with browser.executable in the rule set"]
    return "No browser was found. Do one of these:" + "".join(f"\n  {way}" for way in ways)
