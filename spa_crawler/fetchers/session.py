"""Middleware that runs `setup` and `login` before the first page, and signs in again when the session ends."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from spa_crawler import urls
from spa_crawler.errors import CrawlerError, Fault, FetchError, Refused
from spa_crawler.fetchers.protocol import Fetcher, Request
from spa_crawler.fetchers.state_file import State, read_state
from spa_crawler.model import Page
from spa_crawler.rules import RuleSet
from spa_crawler.rules.settings import Login

log = logging.getLogger("spa_crawler")

DENIED = (401, 403)
_HTML = ("text/html", "application/xhtml+xml")
_SIGN_IN_WORDS = re.compile(r"log[-_]?[io]n|sign[-_]?[io]n|auth|sso|saml|session|account", re.IGNORECASE)
_TRIES_WITHOUT_SUCCESS = 3  # Then no page is going to have the check, and more sign-ins could lock the account.
_REDIRECTS_TO_DOUBT = 3  # After this many harmless ones, only those that sound like a sign-in page are doubted.


@dataclass(frozen=True, slots=True)
class _Doubt:
    """An attempt that looks signed out."""

    sign: str
    otherwise: Page | Exception  # What it comes to if the session proves sound.
    likely: bool = True


class SignedIn:
    def __init__(
        self,
        fetcher: Fetcher,
        rules: RuleSet,
        sign_in: Callable[[bool], Awaitable[State]],
        adopt: Callable[[State], Awaitable[None]],
    ) -> None:
        """`sign_in(log_in)` runs the setup and, if asked, the login's steps, in a browser."""
        self._fetcher, self._rules, self._login = fetcher, rules, rules.login
        self._sign_in, self._adopt = sign_in, adopt
        # With a saved session, `url` alone only tells the login command where to start.
        self._can_log_in = bool(rules.login and (rules.login.steps or not rules.login.state))
        self._turn = asyncio.Lock()
        self._idle = asyncio.Event()
        self._in_flight = 0
        self._session = 0  # Counts the sign-ins.
        self._fatal: CrawlerError | None = None
        self._control: Request | None = None  # Has shown the check, so it can tell whether the session lives.
        self._false_alarms = 0
        self._failures = 0
        self._routine_denials: set[tuple[int, str]] = set()

    async def fetch(self, request: Request) -> Page:
        if request.kind == "robots":
            return await self._fetcher.fetch(request)
        async with self._beside_others():
            session = self._session
            result = await self._attempt(request)
        if isinstance(result, Page):
            return result
        if isinstance(result.otherwise, FetchError) and self._is_trial(request):
            raise result.otherwise  # An app's bare shell has no check. The full load that follows can tell.
        async with self._alone():
            outcome = await self._resolve(request, result, session)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    @asynccontextmanager
    async def _beside_others(self) -> AsyncIterator[None]:
        async with self._holding_turn():
            if not self._session:
                await self._begin()
            self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._idle.set()

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """With nothing else in flight, whatever ends the session is the page in hand."""
        async with self._holding_turn():
            while self._in_flight:
                self._idle.clear()
                await self._idle.wait()
            yield

    @asynccontextmanager
    async def _holding_turn(self) -> AsyncIterator[None]:
        async with self._turn:
            if self._fatal:  # Each waiting page must not try the wrong password again.
                raise self._fatal
            try:
                yield
            except CrawlerError as error:
                self._fatal = error
                raise

    async def _begin(self) -> None:
        saved = self._login.state if self._login else None
        use_saved = saved is not None and (saved.exists() or not self._can_log_in)
        if saved and use_saved:
            await self._adopt(read_state(saved))
        log_in = self._can_log_in and not use_saved
        if self._rules.setup or log_in:
            await self._adopt(await self._sign_in(log_in))
        self._session += 1

    async def _renew(self) -> None:
        if not self._can_log_in:
            await self._begin()  # The user may have saved a new session meanwhile.
            return
        log.info("The session has ended; signing in again")
        await self._adopt(await self._sign_in(True))
        self._session += 1

    async def _resolve(self, request: Request, doubt: _Doubt, session: int) -> Page | Exception:
        if session != self._session:  # Another page has signed in again since.
            result = await self._attempt(request)
            if not isinstance(result, _Doubt):
                return result
            doubt = result
        if (self._false_alarms or not doubt.likely) and await self._lives():
            # One browser context may have lost the session alone, so a page gets a second chance.
            result = await self._attempt(request) if doubt.likely and request.mode != "http" else doubt
            if not isinstance(result, _Doubt):
                return result
            if not doubt.likely or await self._lives():
                return self._false_alarm(result)
        await self._renew()
        result = await self._attempt(request)
        if not isinstance(result, _Doubt):
            return result
        if isinstance(result.otherwise, Page) and result.otherwise.status not in DENIED:
            # The page has its check, and a new session has not helped its call.
            self._routine_denials |= _denied_calls(result.otherwise)
            return result.otherwise
        if self._control is None:
            return self._never_signed_in(request, result)
        if await self._lives():
            return self._false_alarm(result)
        await self._renew()
        if not self._can_log_in and not await self._lives():
            raise self._expired(request, result)
        return Refused("signs the user out", request.url)

    def _is_trial(self, request: Request) -> bool:
        return request.mode == "http" and self._rules.mode_of(request.rule) == "auto"

    def _false_alarm(self, doubt: _Doubt) -> Page | Exception:
        self._false_alarms += 1
        return doubt.otherwise

    def _never_signed_in(self, request: Request, doubt: _Doubt) -> Page | Exception:
        if not self._can_log_in:
            raise self._expired(request, doubt)
        self._failures += 1
        if self._failures >= _TRIES_WITHOUT_SUCCESS:
            raise CrawlerError(
                f"Signing in works, but no page has looked signed in since: {request.url} {doubt.sign}. "
                'Choose a "login.check" that every signed-in page has, also with "fetch: http"'
            )
        return doubt.otherwise

    def _expired(self, request: Request, doubt: _Doubt) -> CrawlerError:
        assert self._login
        return CrawlerError(
            f"{self._login.state}: the saved session has expired: {request.url} {doubt.sign}. "
            'Run "spa-crawler login" with this rule set, then crawl again to resume'
        )

    async def _lives(self) -> bool:
        return self._control is not None and not isinstance(await self._attempt(self._control), _Doubt)

    async def _attempt(self, request: Request) -> Page | _Doubt:
        if self._login is None or request.kind != "page":
            return await self._fetcher.fetch(request)
        stops: dict[Exception, str] = {}

        async def admit(url: str) -> None:
            try:
                await request.admit(url)
            except Exception as stop:
                if url.partition("#")[0] != request.url.partition("#")[0]:
                    stops[stop] = url
                raise

        try:
            page = await self._fetcher.fetch(replace(request, admit=admit, signed_in=self._login.check))
        except Exception as stop:
            if stop not in stops:
                raise
            likely = is_sign_in_page(self._login, stops[stop])
            if not likely and self._false_alarms >= _REDIRECTS_TO_DOUBT:
                raise
            return _Doubt(f"leads to {stops[stop].partition('?')[0]}", stop, likely)
        return self._judge(request, page)

    def _judge(self, request: Request, page: Page) -> Page | _Doubt:
        assert self._login
        rules = [rule for rule in (request.rule, *self._rules.rules_for(page.url)) if rule]
        is_read = 200 <= page.status < 300 or any(page.status in rule.statuses for rule in rules)
        if is_read and self._lacks_check(request, page):
            marks = [mark for rule in rules for mark in (rule.not_found, rule.blocked) if mark]
            if request.reader and any(request.reader.has(page, mark) for mark in marks):
                return page
            sign = f'has no "{self._login.check}"'
            return _Doubt(sign, FetchError("not signed in", f"the page {sign} (login.check)", Fault.LASTING))
        if page.status in DENIED and not is_read:
            return _Doubt(f"gives HTTP {page.status}", page)
        if denials := _denied_calls(page) - self._routine_denials:
            return _Doubt(f"gets HTTP {min(denials)[0]} for its data", page)
        if is_read and page.body and page.media_type.endswith(("html", "html+xml", "json")):
            mode = "browser" if request.mode == "app" else request.mode
            # Under its rule, the calls that feed it are known. But nothing on it may be clicked again.
            rule = None if request.rule is None or {*request.rule.browser_keys()} - {"response"} else request.rule
            self._control = replace(request, mode=mode, rule=rule, headers={}, inspect=False)
        return page

    def _lacks_check(self, request: Request, page: Page) -> bool:
        assert self._login
        if page.media_type not in _HTML or not page.body or request.reader is None:
            return False
        return not request.reader.has(page, self._login.check)


def is_sign_in_page(login: Login, url: str, asked: str = "") -> bool:
    """A telling word is none if the URL that was `asked` for has it too, as /api/account does."""
    parts, known = urls.split(url), login.url and urls.split(login.url)
    is_known = known and (known.host, known.path) == (parts.host, parts.path)
    words = _SIGN_IN_WORDS.findall(parts.host + parts.path)
    return bool(is_known) or any(word not in asked for word in words)


def _denied_calls(page: Page) -> set[tuple[int, str]]:
    """Each status, with its URL less the query and the numbers."""
    return {(call.status, re.sub(r"\?.*|\d+", "", call.url)) for call in page.failed_calls if call.status in DENIED}
