"""Finding the few patterns that could match a URL, so that a long list of them costs no more than a short one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from spa_crawler import urls
from spa_crawler.rules.globs import decoded

Anchor = tuple[str | None, str]  # The one host that a pattern names, and the text with which its paths begin.
ANYWHERE: Anchor = (None, "")


class Index:
    """It is given numbered anchors, and answers with their numbers in order."""

    def __init__(self, anchors: Iterable[tuple[int, Anchor]]) -> None:
        self._hosts: dict[str | None, dict[str, list[int]]] = defaultdict(dict)
        for number, (host, opening) in anchors:
            self._hosts[host].setdefault(opening, []).append(number)
        self._lengths = {len(opening) for openings in self._hosts.values() for opening in openings}

    def for_url(self, parts: urls.Parts) -> list[int]:
        path = decoded(parts.path or "/")
        found: set[int] = set()
        for openings in self._openings(parts):
            for length in self._lengths:
                found.update(openings.get(path[:length], ()))
        return sorted(found)

    def for_host(self, parts: urls.Parts) -> list[int]:
        return sorted(number for openings in self._openings(parts) for some in openings.values() for number in some)

    def _openings(self, parts: urls.Parts) -> Iterator[dict[str, list[int]]]:
        return filter(None, (self._hosts.get(parts.hostname), self._hosts.get(None)))
