"""What goes into the store and comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spa_crawler.model import Link, Record

REDIRECTED = "redirects to another page"
DEAD_LINK = "dead link"
TOO_DEEP = "past scope.max_depth"
TOO_MANY = "past scope.max_pages"
LINK_TRAP = "link trap"


class Entry(NamedTuple):
    """A link, ready for the frontier."""

    key: bytes  # Equal for links that name the same page.
    lane: str  # Equal for links that wait for the same budgets.
    link: Link
    barred: str | None = None  # Why it is only listed, never fetched.
    detail: str = ""
    brings: int = 0  # A bit for each value that it carries and that some field reads.

    @property
    def rank(self) -> int:
        """Bits for what it offers: leave to fetch, and carried values. A later sighting counts if it has others."""
        return 0 if self.barred else self.brings << 2 | 3 if self.link.carried else 1

    def joined(self, later: "Entry") -> "Entry":
        if self.barred or later.barred:
            return self if later.barred else later
        return self._replace(link=self.link.filled_from(later.link), brings=self.brings | later.brings)


class Trail(NamedTuple):
    """What the page before a link had to offer, and for how many hops that has stayed the same."""

    offer: str = ""
    hops: int = 0


class Job(NamedTuple):
    """A claim on one URL. Only its holder can settle it."""

    id: int
    lease: str
    key: bytes
    lane: str
    link: Link
    is_start: bool
    depth: int
    trail: Trail
    attempts: int
    crashes: int
    redirects: int


class Packed(NamedTuple):
    """A record, ready for the store."""

    name: str  # The same in the next crawl.
    twin: str  # Of the records that share this, only the first is given out.
    digest: str  # Of the values that count as a change.
    rule: str
    gaps: str  # The empty fields, as a JSON list.
    warned: int
    json: str


@dataclass(frozen=True, slots=True)
class Harvest:
    """What a page gave."""

    fetched_at: float
    rule: str | None = None
    records: Sequence[Packed] = ()
    incomplete: Sequence[Record] = ()
    entries: Sequence[Entry] = ()
    trail: Trail = field(default_factory=Trail)
    notes: Sequence[str] = ()
    final: Entry | None = None  # Where redirects led; the harvest belongs to that URL.
    shortcut: str | None = None  # Its records are provisional: the audit may take them back.
    validators: Mapping[str, str] = field(default_factory=dict)  # Headers for a conditional request.
    page: bytes | None = None
    uncarried: bool = False  # Provisional too: it lacks a carried value, which a later link may yet bring.
    followed: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Earlier:
    """What the previous crawl got from a URL. Its links must pass today's checks again."""

    harvest: Harvest
    links: Sequence[Link]
    led_to: str | None  # Where it was redirected; the harvest is that page's.


@dataclass(frozen=True, slots=True)
class Done:
    harvest: Harvest


@dataclass(frozen=True, slots=True)
class Skipped:
    reason: str
    detail: str = ""
    requested: bool = True  # If not, it uses up none of scope.max_pages.


@dataclass(frozen=True, slots=True)
class Moved:
    """A redirect whose target must be fetched in its own right."""

    target: Entry


@dataclass(frozen=True, slots=True)
class RetryLater:
    delay: float = 0
    attempts: int = 0  # Added to the URL's counts.
    crashes: int = 0


@dataclass(frozen=True, slots=True)
class Failed:
    reason: str
    detail: str = ""
    harvest: Harvest | None = None


Outcome = Done | Skipped | Moved | RetryLater | Failed
