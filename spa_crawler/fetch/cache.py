"""Middleware that keeps good pages on disk, so that work on a rule set does not load the site again."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from spa_crawler.errors import OutputError
from spa_crawler.fetch.credentials import split_credentials
from spa_crawler.fetch.protocol import Fetcher, Request
from spa_crawler.model import Page
from spa_crawler.page_codec import VERSION, dump_page, load_page
from spa_crawler.rules import Rule, RuleSet
from spa_crawler.text import spellings

DAY = 86_400
_KEPT_HEADERS = ("content-type", "content-language", "content-disposition", "etag", "last-modified", "link", "refresh")
_SHORTEST_SECRET = 8  # A shorter value, such as a cookie's "true", is in most pages by chance.


class Cached:
    """With `rules`, each identity (agent, headers, cookies, login) has its own pages, and none holds a secret."""

    def __init__(
        self, fetcher: Fetcher, folder: str | Path, max_age: float = DAY, rules: RuleSet | None = None
    ) -> None:
        self._fetcher = fetcher
        self._folder = Path(folder) / f"v{VERSION}"
        self._max_age = max_age
        self._visitor = _visitor(rules) if rules else ""
        secrets = (secret for secret in (rules.secrets if rules else ()) if len(secret) >= _SHORTEST_SECRET)
        self._secrets = {spelling.encode() for secret in secrets for spelling in spellings(secret)}

    async def fetch(self, request: Request) -> Page:
        if request.inspect:  # It asks for the traffic itself.
            return await self._fetcher.fetch(request)
        path = self._path(request)
        if (page := self._load(path)) is not None:
            page = replace(page, requested_url=request.url)
            # A page that the rules fail on may have been caught half-loaded, so its retry must be a real one.
            if not (request.kind == "page" and request.reader and _is_wanting(request, page)):
                return page
        page = await self._fetcher.fetch(request)
        if _is_good(request, page):
            self._save(path, dump_page(_without_secrets(page)))
        return page

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    def _path(self, request: Request) -> Path:
        is_rendered = request.kind == "page" and request.mode != "http"
        handling = (request.mode, _handling(request.rule)) if is_rendered else ()
        key = repr((request.url, request.method, request.body, request.kind, handling, self._visitor))
        name = hashlib.sha256(key.encode()).hexdigest()
        return self._folder / name[:2] / name[2:]

    def _load(self, path: Path) -> Page | None:
        try:
            page = load_page(path.read_bytes())
        except (OSError, ValueError):
            return None
        return page if time.time() - page.fetched_at < self._max_age else None

    def _save(self, path: Path, data: bytes) -> None:
        if any(secret in data for secret in self._secrets):
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(dir=path.parent, suffix=".partial")  # Readable by its owner only.
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.write(data)
                Path(partial).replace(path)
            finally:
                Path(partial).unlink(missing_ok=True)
        except OSError as error:
            message = f"{self._folder.parent}: cannot write to the cache: {error.strerror}. Make room, or move it."
            raise OutputError(message) from error


def _visitor(rules: RuleSet) -> str:
    browser = rules.browser
    identity = (rules.user_agent, rules.headers, rules.cookies, rules.setup, rules.login)
    return repr((*identity, browser.locale, browser.viewport, browser.block))


def _handling(rule: Rule | None) -> tuple[object, ...]:
    """What a rule has the browser do or capture. Fields that only read the result are no part of it."""
    if rule is None:
        return ()
    clicks = [follow.click for follow in rule.follow or () if follow.click]
    # Rows are gathered while the page moves, and found again by their key.
    rows = (rule.each, [rule.fields.get(name) for name in rule.key]) if rule.steps or rule.open else ()
    parts = (rule.wait, rule.steps, rule.frame, rule.open, rows, clicks, rule.response_matchers)
    return parts if any(parts) else ()


def _is_good(request: Request, page: Page) -> bool:
    if request.kind == "robots":
        return page.status < 500 and page.status != 429  # Having none is an answer too.
    is_page = 200 <= page.status < 300 or (request.rule is not None and page.status in request.rule.statuses)
    return is_page and not page.warnings and not page.failed_calls


def _is_wanting(request: Request, page: Page) -> bool:
    assert request.reader
    if not request.reader.can_read(page.media_type):
        return False
    extraction = request.reader.read(page)
    # An empty body may stand for a file that no parser could read at the time.
    return bool(extraction.problems) or extraction.verdict == "blocked" or not page.body


def _without_secrets(page: Page) -> Page:
    return replace(
        page,
        url=split_credentials(page.url)[0],
        requested_url="",
        headers=dict(_harmless(page.headers)),
        frame=page.frame and _without_secrets(page.frame),
        responses=tuple(
            replace(each, url=split_credentials(each.url)[0], request_body=b"", headers=dict(_harmless(each.headers)))
            for each in page.responses
        ),
    )


def _harmless(headers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    return ((name, value) for name, value in headers.items() if name in _KEPT_HEADERS)
