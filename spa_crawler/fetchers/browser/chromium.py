"""One running browser, with the Playwright driver that controls it."""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Self

import psutil
from playwright.async_api import Browser, CDPSession, Error, Playwright, async_playwright

from spa_crawler.errors import BrowserError
from spa_crawler.fetchers.browser import launch
from spa_crawler.rules import RuleSet
from spa_crawler.text import redact

_CLOSE_SECONDS = 1.5
_PROBE_SECONDS = 5
_GET_ONE = "Run `spa-crawler doctor --install`, or set `browser.executable`."
_NO_SANDBOX = (
    "Chromium's sandbox cannot start on this system, so pages run without it. To turn it on, allow unprivileged user "
    "namespaces (in Docker, with a seccomp profile that permits them) or install the package chromium-sandbox."
)

log = logging.getLogger("spa_crawler")


class Launcher:
    def __init__(self, rules: RuleSet, headed: bool, offline: bool) -> None:
        self._settings = rules.browser
        self._headed = headed
        self._offline = offline
        self._sandbox = launch.may_sandbox()
        self.endpoint = None if offline else rules.browser.endpoint

    async def open(self, driver: Playwright) -> Browser:
        if self.endpoint:
            try:
                return await driver.chromium.connect_over_cdp(self.endpoint)
            except Error as error:
                place = redact(self.endpoint).partition("?")[0]
                cause = _first_line(error).replace(self.endpoint, place)
                raise BrowserError(f"no browser answers at {place}: {cause}. Check `browser.endpoint`.") from None
        executable = self._executable()
        try:
            return await self._launch(driver, executable)
        except Error as error:
            if "Executable doesn't exist" in error.message:
                kind = "Chromium that can open a window" if self._headed else "Chromium"
                advice = "Install Chromium or Chrome, or set `browser.executable`." if self._headed else _GET_ONE
                raise BrowserError(f"no {kind} was found on this machine. {advice}") from None
            advice = "A visible browser needs a display." if self._headed else "Run `spa-crawler doctor`."
            raise BrowserError(f"{executable or 'Chromium'} did not start: {_first_line(error)}. {advice}") from None

    def _executable(self) -> str | None:
        """None leaves it to Playwright, which knows its own download."""
        if not (named := self._settings.executable):
            return launch.installed_browser(self._headed)
        if found := launch.find_browser(named):
            return found
        raise BrowserError(f"`browser.executable` is {named}, which is not a program. Correct it or leave it out.")

    async def _launch(self, driver: Playwright, executable: str | None) -> Browser:
        async def start(sandbox: bool) -> Browser:
            return await driver.chromium.launch(
                executable_path=executable,
                headless=not self._headed,
                args=launch.flags(self._settings.block, self._headed, self._offline),
                chromium_sandbox=sandbox,
                handle_sigint=False,
                timeout=60_000,
            )

        try:
            return await start(self._sandbox)
        except Error as error:
            # The message quotes the command line, which has no such word while the sandbox is on.
            if not (self._sandbox and any(word in error.message.lower() for word in ("sandbox", "namespace"))):
                raise
        browser = await start(sandbox=False)
        self._sandbox = False
        _report_no_sandbox()
        return browser


class Chromium:
    def __init__(self, driver: Playwright, browser: Browser, session: CDPSession, local: bool) -> None:
        self.browser = browser
        self.local = local
        self.pages = 0
        self.tabs = 0
        self.retired = False
        self._driver = driver
        self._session = session

    @classmethod
    async def start(cls, launcher: Launcher) -> Self:
        """Tries twice, since a process may be killed while it starts."""
        try:
            return await cls._start(launcher)
        except (BrowserError, Error):
            return await cls._start(launcher)

    @classmethod
    async def _start(cls, launcher: Launcher) -> Self:
        try:
            with _lean_driver():
                driver = await async_playwright().start()
        except Exception as error:  # Playwright raises the bare class.
            advice = "Run `python -m playwright --version` to see why"
            raise BrowserError(f"Playwright's driver did not start: {error}. {advice}.") from None
        try:
            browser = await launcher.open(driver)
            return cls(driver, browser, await browser.new_browser_cdp_session(), local=not launcher.endpoint)
        except BaseException:
            await _stop(driver)
            raise

    async def alive(self) -> bool:
        """Asked after an error, since a dead driver sends no notice."""
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self._session.send("Browser.getVersion")
        except (Error, TimeoutError):
            self.retired = True
            return False
        return True

    async def memory(self) -> tuple[int, int]:
        """Resident bytes of the largest renderer, and of the browser's other processes and the driver together."""
        if not self.local:
            return 0, 0
        renderer = rest = 0
        for entry in (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]:
            with suppress(psutil.Error):
                process = psutil.Process(entry["id"])
                size = process.memory_info().rss
                if entry["type"] == "renderer":
                    renderer = max(renderer, size)
                else:
                    rest += size
        return renderer, rest

    async def close(self) -> None:
        await _stop(self._driver)


@contextmanager
def _lean_driver() -> Iterator[None]:
    """Node's young heap would grow by tens of megabytes for no gain. Playwright passes it only our environment."""
    is_ours = "NODE_OPTIONS" not in os.environ
    os.environ.setdefault("NODE_OPTIONS", "--max-semi-space-size=2")
    try:
        yield
    finally:
        if is_ours:
            del os.environ["NODE_OPTIONS"]


@cache
def _report_no_sandbox() -> None:
    log.warning(_NO_SANDBOX)


async def _stop(driver: Playwright) -> None:
    """The driver closes a browser that it launched when its input ends, as it also does if we are killed."""
    with suppress(Error, OSError, TimeoutError):
        async with asyncio.timeout(_CLOSE_SECONDS):
            await asyncio.shield(driver.stop())


def _first_line(error: Error) -> str:
    return error.message.partition("\n")[0].partition(": ")[2].rstrip(".") or "no reason given"
