"""Middleware that keeps good pages on disk, so that work on a rule set does not load the site again."""

import hashlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spa_crawler.atomic import replacing
from spa_crawler.errors import OutputError
from spa_crawler.fetchers.capture import is_watched, link_selectors, may_read_code, reads_page
from spa_crawler.fetchers.credentials import split_credentials
from spa_crawler.fetchers.protocol import Fetcher, Request
from spa_crawler.model import Page
from spa_crawler.page_codec import VERSION, dump_page, load_page
from spa_crawler.rules import Rule, RuleSet, Scope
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
        self._visitor = rules.visitor() if rules else ""
        self._keeps_code = bool(rules and may_read_code(rules))
        self._scope = Scope(rules) if rules else None
        secrets = (secret for secret in (rules.secrets if rules else ()) if len(secret) >= _SHORTEST_SECRET)
        self._secrets = {spelling.encode() for secret in secrets for spelling in spellings(secret)}

    async def fetch(self, request: Request) -> Page:
        if request.inspect:  # It asks for the traffic itself.
            return await self._fetcher.fetch(request)
        path = self._path(request)
        if (page := self._load(path)) is not None:
            page = replace(page, requested_url=request.url)
            if request.kind != "page" or self._still_serves(request, page):
                return page
        page = await self._fetcher.fetch(request)
        if _is_good(request, page):
            self._save(path, dump_page(_without_secrets(page)))
        return page

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    def _still_serves(self, request: Request, page: Page) -> bool:
        if self._scope and page.url != request.url and not self._scope.allows(page.url):
            return False  # The scope has since barred the end of its redirect.
        if request.reader is None or not request.reader.can_read(page.media_type):
            return True
        # A page that the rules fail on may have been caught half-loaded, so its retry must be a real one.
        # An empty body may stand for a file that no parser could read at the time.
        extraction = request.reader.read(page)
        return bool(page.body) and not extraction.problems and extraction.verdict != "blocked"

    def _path(self, request: Request) -> Path:
        is_rendered = request.kind == "page" and request.mode != "http"
        handling = (request.mode, self._keeps_code, _handling(request.rule)) if is_rendered else ()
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
            with replacing(path, durable=False, private=True) as file:
                file.write(data)
        except OSError as error:
            message = f"{self._folder.parent}: cannot write to the cache: {error.strerror}. Make room, or move it."
            raise OutputError(message) from error


class Cache:
    """`Cached` as a plugin. It serves crawls only: a look at one page is meant to be live."""

    def __init__(self, folder: str | Path = ".spa-crawler/cache", max_age: float = DAY) -> None:
        self._folder, self._max_age = folder, max_age
        self._rules: RuleSet | None = None

    def on_open(self, crawler: Any) -> None:
        self._rules = crawler.rules

    def wrap(self, fetcher: Fetcher) -> Fetcher:
        return Cached(fetcher, self._folder, self._max_age, self._rules) if self._rules else fetcher


def _handling(rule: Rule | None) -> tuple[object, ...]:
    """What a rule has the browser do or capture. Fields that only read the result are no part of it."""
    if rule is None:
        return ()
    # Rows are gathered while the page moves, and found again by their key.
    rows = (rule.each, [rule.fields.get(name) for name in rule.key], bool(rule.open) and reads_page(rule))
    gathered = (rows, link_selectors(rule)) if is_watched(rule) else ()
    parts = (rule.wait, rule.steps, rule.frame, rule.open, gathered, rule.click_selectors, rule.response_matchers)
    return parts if any(parts) else ()


def _is_good(request: Request, page: Page) -> bool:
    if request.kind == "robots":
        return page.status < 500 and page.status != 429  # Having none is an answer too.
    is_page = 200 <= page.status < 300 or (request.rule is not None and page.status in request.rule.statuses)
    return is_page and not page.warnings and not page.failed_calls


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
