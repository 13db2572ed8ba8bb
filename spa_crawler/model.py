"""The values that travel between the stages."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

Record = dict[str, Any]
Mode = Literal["http", "browser", "app"]
Kind = Literal["page", "robots", "sitemap", "file"]
EMPTY: tuple[object, ...] = (None, [], "")


def is_empty(value: object) -> bool:
    return value in EMPTY


@dataclass(frozen=True, slots=True)
class Link:
    """Something to fetch."""

    url: str
    method: str = "GET"
    body: str | None = None  # JSON
    carried: Mapping[str, Any] = field(default_factory=dict)
    kind: Kind = "page"
    listed: bool = False  # From a start file: crawled onward only by a rule's own `follow`.
    named: bool = False  # Picked by a rule's own `follow` or callback, not merely found on a page.

    def filled_from(self, later: "Link") -> "Link":
        """Of two links to one page, the first's values stand, and the later one's fill the gaps."""
        if not (later.carried and self.carried):
            return later if later.carried else self
        kept = {name: value for name, value in self.carried.items() if not is_empty(value) or name not in later.carried}
        return replace(self, carried={**later.carried, **kept})


@lru_cache(maxsize=8192)
def found_link(url: str) -> Link:
    """Menus repeat on every page."""
    return Link(url)


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request that a page made, and its reply. Header names are in lower case."""

    url: str
    status: int  # 0: no reply came.
    method: str = "GET"
    resource: str = "fetch"  # The browser's resource type, in lower case.
    request_body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""


@dataclass(frozen=True, slots=True)
class Row:
    """One sighting of an element that `each` matched, as XML."""

    markup: str
    slot: int  # Sightings of the same row share a slot; the later one is the fresher.
    page: bytes = b""  # The page as XML while `open` had this row open; `from: page` reads it, if given.


@dataclass(frozen=True, slots=True)
class Page:
    """All that one attempt gave. Extraction needs nothing else."""

    url: str  # The final one.
    body: bytes = b""  # The reply or, if `rendered`, the flattened DOM as XML in UTF-8.
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=lambda: {"content-type": "text/html; charset=utf-8"})
    requested_url: str = ""
    mode: Mode = "http"  # How it was really served: a tab's first page in `app` is a full load.
    rendered: bool = False
    frame: "Page | None" = None  # The document in the rule's `frame`.
    rows: tuple[Row, ...] | None = None  # Gathered during steps or `open`; None: read them from `body`.
    links: tuple[str, ...] = ()  # For `follow`, but not in `body`: click targets, links that left the DOM.
    responses: tuple[Exchange, ...] = ()
    failed_calls: tuple[Exchange, ...] = ()  # Data calls whose failure may have cost the page its data.
    warnings: tuple[str, ...] = ()
    screenshot: bytes | None = None  # PNG
    waited_for: tuple[str, ...] = ()
    session: Mapping[str, Any] | None = None  # Only on inspection: the storage state that `setup` or `login` gave,
    credentials: tuple[str, ...] = ()  # and the cookies, tokens and typed passwords that were seen on the way.
    fetched_at: float = field(default_factory=time.time)

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a page's records are not all there. `reason` is the same for pages that fail the same way."""

    reason: str
    detail: str = ""
    field: str | None = None


@dataclass(frozen=True, slots=True)
class Extraction:
    """What the rules make of a page."""

    rule: str | None = None
    records: tuple[Record, ...] = ()  # Complete ones: fields, `_url`, `_rule` and any `_warnings`.
    incomplete: tuple[Record, ...] = ()
    problems: tuple[Problem, ...] = ()  # Any of these fails the page.
    links: tuple[Link, ...] = ()  # Absolute, http(s), each once, not yet held against the scope.
    notes: tuple[str, ...] = ()  # For the summary, such as one key with two values.
    verdict: Literal["page", "not_found", "blocked", "file"] = "page"
    redirect: str | None = None  # Where a plain reply's prompt refresh leads. Nothing else was read.
    followed: tuple[str, ...] = ()  # Those of the rule's `picking_follows` that gave a link.
