"""A tab's requests as seen from outside the page: what is loading, what failed, and the replies that rules read."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import orjson
from playwright.async_api import Error, Page, Request, Response

from spa_crawler.fetchers.browser import trackers
from spa_crawler.fetchers.browser.habits import Habits
from spa_crawler.fetchers.browser.page_script import CUT_OFF
from spa_crawler.fetchers.browser.reading import Reading, leaves
from spa_crawler.fetchers.credentials import split_credentials
from spa_crawler.fetchers.session import DENIED, is_sign_in_page
from spa_crawler.limits import MAX_REPLY_BYTES
from spa_crawler.model import Exchange
from spa_crawler.rules import Matcher, Scope
from spa_crawler.rules.settings import Login
from spa_crawler.urls import resolve, split

_DATA = ("fetch", "xhr")
_AWAITED = ("script", "stylesheet", "document")  # The page's own script cannot see these load.
_NOT_FAILURES = ("ERR_ABORTED", "ERR_BLOCKED_BY_CLIENT")
_CACHE_BUSTER = re.compile(r"\d{10,}|0\.\d{6,}")
_SECRET_HEADER = re.compile("auth|token|key|[cx]srf")
_BODY_SECONDS = 5
_SHORTEST_CLUE = 4


@dataclass(slots=True)
class _Call:
    request: Request
    url: str
    kind: str
    since: float
    kept: bool  # Its body is wanted.
    load: int
    response: Response | None = None
    failure: str | None = None
    finished: bool = False
    sent_to_sign_in: bool = False

    @property
    def broke(self) -> bool:
        return self.failure is not None and not self.failure.endswith(_NOT_FAILURES)

    @property
    def status(self) -> int:
        return self.response.status if self.response and not self.broke else 0

    @property
    def failed(self) -> bool:
        return self.status >= 400 or self.broke or self.sent_to_sign_in

    @property
    def identity(self) -> tuple[str, str, bytes | None]:
        return self.request.method, _CACHE_BUSTER.sub("", self.url), self.request.post_data_buffer

    def as_failure(self) -> Exchange:
        return replace(self.exchange(), status=401) if self.sent_to_sign_in else self.exchange()

    def exchange(self, body: bytes = b"") -> Exchange:
        headers = self.response.headers if self.response else {}
        sent = self.request
        return Exchange(self.url, self.status, sent.method, self.kind, sent.post_data_buffer or b"", headers, body)


class Traffic:
    def __init__(self, page: Page, scope: Scope, login: Login | None) -> None:
        self.responses: list[Exchange] = []
        self.arrived: set[str] = set()  # The URLs of scripts and frames, which may not have run yet.
        self.broken_document: str | None = None
        self._scope, self._login = scope, login
        self._page_url = "http://localhost/"
        self._matchers: Sequence[Matcher] = ()
        self._keep_all = False
        self._loads = 0
        self._habits = Habits()
        self._calls: dict[Request, _Call] = {}
        self._loading: dict[Request, _Call] = {}
        self._copying: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        page.on("request", self._began)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)

    def begin(self, page_url: str, habits: Habits, matchers: Sequence[Matcher], keep_all: bool) -> None:
        """Scripts that are still loading stay in sight, since the next route may need them."""
        self._page_url, self._habits, self._matchers, self._keep_all = page_url, habits, matchers, keep_all
        self.responses, self._calls, self.broken_document = [], {}, None
        for task in self._copying:
            task.cancel()

    @property
    def count(self) -> int:
        return len(self._calls)

    @property
    def awaits_document(self) -> bool:
        return any(_is_main_document(call) and not call.finished and not call.response for call in self._calls.values())

    def begin_load(self) -> None:
        self._loads += 1
        self._loading.clear()

    def loading(self, ignore: Sequence[str] = ()) -> tuple[list[str], list[str]]:
        """The names of what is awaited, and of what has been awaited past the cut-off."""
        found: tuple[list[str], list[str]] = ([], [])
        for call in self._loading.values():
            if (name := self._name(call)) not in ignore:
                found[time.monotonic() - call.since > CUT_OFF].append(name)
        return found

    async def changed(self, seconds: float) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    async def copied(self) -> None:
        while self._copying:
            await asyncio.wait(self._copying)

    def failed_calls(self) -> tuple[Exchange, ...]:
        failed = [call for call in self._calls.values() if call.failed and self._matters(call)]
        if not failed:
            return ()
        # A success before the page was loaded again gave this load nothing.
        mended = {call.identity: call.load for call in self._calls.values() if call.status and not call.failed}
        lasting = (call for call in failed if mended.get(call.identity, -1) < call.load)
        return tuple({call.identity: call.as_failure() for call in lasting}.values())

    def tokens(self) -> list[str]:
        sent = (header for call in self._calls.values() for header in call.request.headers.items())
        return [value for name, value in sent if _SECRET_HEADER.search(name)]

    async def learn_feeds(self, reading: Reading) -> None:
        """Note the endpoints whose replies hold this page's values."""
        if not reading.values:
            return
        for call in list(self._calls.values()):
            if call.kind in _DATA and call.finished and 200 <= call.status < 300:
                name = self._name(call)
                sample = self._habits.wants_sample(name, bool(reading.gaps or reading.problems))
                if sample and _holds_values(await _body_of(call), reading, self._page_url):
                    self._habits.feeds.add(name)

    def _began(self, request: Request) -> None:
        url, kind = request.url, request.resource_type
        if kind == "script":  # Module shims import what they have rewritten from blobs.
            url = url.removeprefix("blob:")
        if not url.startswith(("http://", "https://")):
            return
        kept = self._keep_all or (kind in _DATA and any(matcher.matches(url) for matcher in self._matchers))
        call = self._calls[request] = _Call(
            request, split_credentials(url)[0], kind, time.monotonic(), kept, self._loads
        )
        awaited = kind in _AWAITED and not _is_main_document(call)
        if (awaited or (kept and kind in _DATA and not self._keep_all)) and not trackers.is_tracker_host(
            url, self._page_url
        ):
            self._loading[request] = call

    def _answered(self, response: Response) -> None:
        if call := self._calls.get(response.request):
            call.response = response
            if self._login and call.kind in _DATA and 300 <= response.status < 400:
                target = resolve(response.headers.get("location", ""), call.url) or call.url
                call.sent_to_sign_in = is_sign_in_page(self._login, target, asked=call.url)
            if self._keep_all and call.kind in _DATA and "event-stream" not in response.headers.get("content-type", ""):
                self._loading[call.request] = call  # Even a body that the page does not read is wanted.

    def _ended(self, request: Request) -> None:
        if loaded := self._loading.pop(request, None):
            self._changed.set()
            self._habits.answered([self._name(loaded)] if request.failure is None else [])
            if loaded.kind in ("script", "document"):
                self.arrived.add(request.url)
        if (call := self._calls.get(request)) is None:
            return
        call.finished, call.failure = True, request.failure
        if call.kind == "script" and call.status and not call.failed:
            self._habits.loaded(call.url)
        if _is_main_document(call):
            self.broken_document = call.failure if call.response and not call.status else None
        if call.kept and call.response:
            self.responses.append(call.exchange())
            task = asyncio.create_task(self._copy(call, len(self.responses) - 1))
            self._copying.add(task)
            task.add_done_callback(self._copying.discard)

    async def _copy(self, call: _Call, place: int) -> None:
        self.responses[place] = replace(self.responses[place], body=await _body_of(call))

    def _matters(self, call: _Call) -> bool:
        if call.kind not in (*_DATA, "script"):
            return False
        if self._name(call) in self._habits.feeds or any(matcher.matches(call.url) for matcher in self._matchers):
            return True
        if trackers.is_tracking(call.request.method, call.url, self._page_url):
            return False
        if self._login and (call.sent_to_sign_in or call.status in DENIED) and self._has_answered(call):
            return True  # The session has ended half way.
        passing = call.status in (0, 408, 429) or call.status >= 500
        return (passing and self._is_own(call.url)) or call.url in self._habits.scripts

    def _has_answered(self, call: _Call) -> bool:
        path = call.url.partition("?")[0]
        return any(200 <= one.status < 300 and one.url.partition("?")[0] == path for one in self._calls.values())

    def _is_own(self, url: str) -> bool:
        theirs, ours = split(url), split(self._page_url)
        if theirs.host == ours.host or self._scope.covers_host(url):
            return True
        site = _site(ours.hostname)
        return site is not None and f".{theirs.hostname}".endswith(f".{site}")

    def _name(self, call: _Call) -> str:
        """The same for one endpoint on all pages: segments that look like an item's name are left out."""
        parts, page = split(call.url), split(self._page_url)
        slug = (page.fragment or page.path).rstrip("/").rpartition("/")[2]
        path = "/".join(
            "*" if (part and part.partition(".")[0] == slug) or any(map(str.isdigit, part)) else part
            for part in parts.path.split("/")
        )
        return f"{call.request.method} {parts.host}{path if call.kind in _DATA else parts.path}"


def _is_main_document(call: _Call) -> bool:
    return call.kind == "document" and call.request.frame.parent_frame is None


def _site(hostname: str) -> str | None:
    """shop.example for www.shop.example, and shop.co.uk for itself; None for an address or a bare name."""
    labels = hostname.split(".")
    if len(labels) < 2 or labels[-1].isdecimal():
        return None
    under_country = len(labels[-1]) == 2 and len(labels[-2]) <= 3
    return ".".join(labels[-3 if under_country else -2 :])


async def _body_of(call: _Call) -> bytes:
    """Empty for a redirect, and for a reply that is too large or that the browser has let go of."""
    if call.response and not 300 <= call.status < 400:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_BODY_SECONDS):
                body = await call.response.body()
            return body if len(body) <= MAX_REPLY_BYTES else b""
    return b""


def _holds_values(body: bytes, reading: Reading, page_url: str) -> bool:
    try:
        sent = {str(leaf) for leaf in leaves(orjson.loads(body)) if leaf is not None and not isinstance(leaf, bool)}
    except orjson.JSONDecodeError:
        sent = {body.decode(errors="replace")}
    text = "\n".join(sent)
    for value in list(reading.all_values())[:200]:
        clue = str(value)
        if value is None or isinstance(value, bool) or clue in page_url.split("/"):
            continue
        if (isinstance(value, str) and clue in sent) or (len(clue) >= _SHORTEST_CLUE and clue in text):
            return True
    return False
