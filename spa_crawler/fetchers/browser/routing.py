"""Whether, and how, a booted app can be moved to another route, and whether the move can be believed."""

from collections import Counter, defaultdict

from spa_crawler.fetchers.browser.reading import Reading
from spa_crawler.urls import split

_WAYS = ("history", "link")  # As in page/moves.js.
_MOST_MISSES = 3


class Routers:
    """What each origin's router has been seen to respond to."""

    def __init__(self) -> None:
        self._working: dict[str, str] = {}
        self._misses: Counter[str] = Counter()
        self._hits: defaultdict[str, int] = defaultdict(int)

    def ways(self, url: str) -> tuple[str, ...]:
        """Those worth trying; none on a site that plainly has no router."""
        origin = split(url).origin
        if self._misses[origin] >= _MOST_MISSES + self._hits[origin]:
            return ()
        return (self._working[origin],) if origin in self._working else _WAYS

    def worked(self, url: str, way: str) -> None:
        origin = split(url).origin
        self._working[origin] = way
        self._hits[origin] += 1

    def ignored(self, url: str) -> None:
        self._misses[split(url).origin] += 1


def within_reach(shown: str, url: str) -> bool:
    """A hash route belongs to one document; a path route may be anywhere on its origin."""
    here, there = split(shown), split(url)
    if shown == url or here.origin != there.origin:
        return False
    return (here.path, here.query) == (there.path, there.query) if there.fragment or here.fragment else True


def may_be_stale(now: Reading, before: Reading) -> bool:
    """Whether the last route's content may still be on screen, alone or ahead of the new."""
    if not now.values:
        return now.links == before.links
    if now.differences(before) <= before.restless:
        return True
    return any(_piled_up(values, before.values.get(name, [])) for name, values in now.values.items())


def _piled_up(values: list[object], earlier: list[object]) -> bool:
    # One value that leads the next list too is common by chance, so that is left to the audit.
    return 1 < len(earlier) < len(values) and earlier in (values[: len(earlier)], values[-len(earlier) :])
