"""Running `setup` and `login` in a browser, for the state that they leave behind."""

import asyncio
import logging
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError

from spa_crawler import urls
from spa_crawler.errors import CrawlerError, Fault, FetchError, Refused, UsageError
from spa_crawler.fetchers.browser.fetcher import BrowserFetcher
from spa_crawler.fetchers.browser.frames import Frames
from spa_crawler.fetchers.browser.locate import exists
from spa_crawler.fetchers.browser.steps import Steps
from spa_crawler.fetchers.browser.tab import Tab
from spa_crawler.fetchers.network import Network
from spa_crawler.fetchers.state_file import State, write_state
from spa_crawler.rules import RuleSet, Scope, Selector, start_links
from spa_crawler.text import redact

log = logging.getLogger("spa_crawler")

_SESSION_STORAGE = "[location.origin, Object.entries(sessionStorage).map(([name, value]) => ({name, value}))]"
_RETRY_SECONDS = 1.0
_POLL_SECONDS = 0.5
_USER_SECONDS = 3600

SessionStorage = dict[str, list[dict[str, str]]]  # By origin.


async def sign_in(fetcher: BrowserFetcher, rules: RuleSet, log_in: bool, saved: State | None = None) -> State:
    """Run the setup, then the login's steps if `log_in`. Without those, the setup adds to the `saved` session."""
    retries = rules.retries
    while True:
        visit = _Visit(rules)
        try:
            async with fetcher.blank_tab(rules.timeout, state=None if log_in else saved) as tab:
                return await visit.run(tab, log_in)
        except (FetchError, Refused) as error:
            # Credentials are sent once only: trying them again could lock the account.
            passing = isinstance(error, FetchError) and error.fault is not Fault.LASTING
            if not (passing and retries) or visit.has_typed:
                raise CrawlerError(redact(f"{visit.stage} failed: {error}", rules.secrets)) from None
        retries -= 1
        await asyncio.sleep(_RETRY_SECONDS)


async def save_session(rules: RuleSet) -> Path:
    """Let the user sign in by hand in a visible browser, and save the session as `login.state`."""
    login = rules.login
    if login is None or login.state is None:
        raise UsageError(f'{rules.path}: add "login: {{state: FILE, check: SELECTOR}}" to say where the session goes')
    url = login.url or next(start_links(rules)).url
    async with aclosing(Network(rules, Scope(rules))) as network, aclosing(BrowserFetcher(network)) as fetcher:
        try:
            async with fetcher.blank_tab(rules.timeout, headed=True) as tab:
                tab.page.context.on("dialog", lambda _: None)  # With no listener, Playwright dismisses them.
                await tab.navigate(url)  # Waiting for readiness would hurry the page's countdowns.
                log.info('Sign in in the browser window. It closes by itself once "%s" shows', login.check)
                await _wait_for_user(tab, login.check)
                state = await _state_of(tab.page.context, {})
        except (FetchError, Refused) as error:
            closed = isinstance(error, FetchError) and error.fault is Fault.CRASH
            cause = f'the window closed before "{login.check}" showed' if closed else error
            raise CrawlerError(redact(f"Nothing was saved: {cause}", rules.secrets)) from None
    write_state(login.state, state)
    return login.state


class _Visit:
    def __init__(self, rules: RuleSet) -> None:
        self.stage = "setup" if rules.setup else "login"
        self.has_typed = False
        self._rules = rules

    async def run(self, tab: Tab, log_in: bool) -> State:
        storage: SessionStorage = {}
        if setup := self._rules.setup:
            await tab.load(setup.url or self._first_url())
            await Steps(tab, Frames(tab)).run(setup.steps)
            storage = await _session_storage(tab.page.context)
        if log_in:
            self.stage = "login"
            await self._log_in(tab)
        return await _state_of(tab.page.context, storage)

    async def _log_in(self, tab: Tab) -> None:
        login = self._rules.login
        assert login and login.url
        await tab.load(login.url)
        if await exists(tab, login.check):
            if any([await exists(tab, step.target) for step in login.steps if step.action == "fill" and step.target]):
                advice = f'the sign-in page has "{login.check}" too. Choose a "check" that only signed-in pages have'
                raise FetchError("the check tells nothing", advice, Fault.LASTING)
            return
        self.has_typed = True
        await Steps(tab, Frames(tab)).run(login.steps)
        if await tab.settle(until=lambda: exists(tab, login.check)):
            return
        ended_at = urls.without_anchor(tab.page.url).partition("?")[0]
        await tab.load(self._first_url())  # The steps may end on a page of their own, such as "Welcome back".
        if not await tab.settle(until=lambda: exists(tab, login.check)):
            detail = (
                f'the steps ended at {ended_at}, and neither that page nor the first start URL has "{login.check}". '
                'Check the user name, the password and "login.check"'
            )
            raise FetchError("not signed in", detail, Fault.LASTING)

    def _first_url(self) -> str:
        return next(start_links(self._rules)).url


async def _wait_for_user(tab: Tab, check: Selector) -> None:
    deadline, page_seconds = tab.passage.deadline, tab.passage.deadline.seconds
    while True:  # Closing the window ends the tab's attempt.
        deadline.seconds = _USER_SECONDS  # An open dialog holds up the look at the page.
        deadline.restart()
        with suppress(PlaywrightError):  # It is on its way to another page.
            if await exists(tab, check):
                deadline.seconds = page_seconds
                deadline.restart()
                await tab.settle()
                if await exists(tab, check):  # An app may draw its signed-in frame before it finds no session.
                    return
        await asyncio.sleep(_POLL_SECONDS)


async def _session_storage(context: BrowserContext) -> SessionStorage:
    found: SessionStorage = {}
    for frame in (frame for page in context.pages for frame in page.frames if urls.resolve(frame.url)):
        with suppress(PlaywrightError):  # A sandboxed frame has no storage.
            origin, items = await frame.evaluate(_SESSION_STORAGE)
            found[origin] = items
    return found


async def _state_of(context: BrowserContext, earlier: SessionStorage) -> State:
    storage = earlier | await _session_storage(context)
    state: dict[str, Any] = dict(await context.storage_state(indexed_db=True))
    origins = {entry["origin"]: entry for entry in state["origins"]}
    for origin, items in storage.items():
        if items:
            origins.setdefault(origin, {"origin": origin, "localStorage": []})["sessionStorage"] = items
    return state | {"origins": list(origins.values())}
