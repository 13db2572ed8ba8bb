"""Adding URLs to a crawl: each once, at its least depth, within the limits on depth and pages."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spa_crawler.store.crawls import Crawl
from spa_crawler.store.database import Row
from spa_crawler.store.values import REDIRECTED, TOO_DEEP, Entry, Trail

KEY_BYTES = 16
_KEYS_A_QUERY = 500

Lanes = dict[str, str]  # Those that gained work, each with one of its URLs.


class Origin(NamedTuple):
    """How a batch of URLs was come by."""

    depth: int = 0
    trail: Trail = Trail()
    is_start: bool = False


def keys_in(edges: bytes | None) -> list[bytes]:
    return [edges[at : at + KEY_BYTES] for at in range(0, len(edges), KEY_BYTES)] if edges else []


def rows_by_key(crawl: Crawl, columns: str, keys: Sequence[bytes]) -> Iterator[Row]:
    for at in range(0, len(keys), _KEYS_A_QUERY):
        some = keys[at : at + _KEYS_A_QUERY]
        marks = ", ".join("?" * len(some))
        yield from crawl.database.execute(
            f"SELECT {columns} FROM urls WHERE crawl = ? AND key IN ({marks})", crawl.id, *some
        )


class Queueing:
    """Lives for one transaction. It holds the crawl's row, so that workers add URLs one after another.

    A page that may be fetched is first `waiting`, and becomes `pending` when `close` finds room for it.
    """

    def __init__(self, crawl: Crawl, max_depth: int | None, max_pages: int | None) -> None:
        self._crawl, self._database = crawl, crawl.database
        self._max_depth, self._max_pages = max_depth, max_pages
        self._lanes: Lanes = {}
        self._taken: int = crawl.row("taken", self._database.for_update)[0]
        self._may_promote = False

    def add(self, entries: Sequence[Entry], origin: Origin) -> None:
        unique: dict[bytes, Entry] = {}
        for entry in entries:
            unique[entry.key] = unique[entry.key].joined(entry) if entry.key in unique else entry
        nearer = []
        for key, rank, depth in list(rows_by_key(self._crawl, "key, rank, depth", list(unique))):
            entry = unique.pop(key)
            if entry.rank & ~rank:
                self.improve(entry, min(depth, origin.depth))
            if self._max_depth is not None and origin.depth < depth:
                nearer.append(key)
        self._database.execute_many(
            "INSERT INTO urls (crawl, key, lane, rank, url, extras, state, reason, detail, depth, offer, hops, "
            "is_start) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    *(self._crawl.id, entry.key, entry.lane, entry.rank, *self._crawl.seal.close_link(entry.link)),
                    *(*self._standing(entry, origin.depth), origin.depth, *origin.trail, int(origin.is_start)),
                )
                for entry in unique.values()
            ],
        )
        self._bring_nearer(nearer, origin.depth)

    def take_over(self, target: Entry, origin: Origin) -> tuple[int, str, int]:
        """Make a row for a redirect's target, which inherits its source's place. Gives its id, state and rank."""
        for number, state, rank, reason in rows_by_key(self._crawl, "id, state, rank, reason", [target.key]):
            if not (state == "waiting" or rank == 0 or reason == TOO_DEEP):
                self.give_back()
            self._bring_nearer([target.key], origin.depth)
            self._note_lane(target)
            return number, state, rank
        self._taken -= 1
        self.add([target], origin)
        [(number, state)] = rows_by_key(self._crawl, "id, state", [target.key])
        self._taken += state != "pending"
        return number, "new", target.rank

    def may_redo(self, number: int, state: str) -> bool:
        """Whether a second reading could give more, and no record of the first has been streamed."""
        query = "SELECT min(provisional) FROM records WHERE crawl = ? AND url = ?"
        [(provisional,)] = self._database.execute(query, self._crawl.id, number)
        return state != "done" if provisional is None else bool(provisional)

    def improve(self, entry: Entry, depth: int) -> None:
        """For a known URL to which this entry brings something."""
        [(number, state, reason, rank, *link)] = rows_by_key(
            self._crawl, "id, state, reason, rank, url, extras", [entry.key]
        )
        has_moved = state == "skipped" and reason == REDIRECTED
        if not rank:
            self._database.execute(
                "UPDATE urls SET state = ?, reason = ?, detail = ?, lane = ? WHERE id = ?",
                *(*self._standing(entry, depth), entry.lane, number),
            )
        elif has_moved or (state in ("working", "failed", "done") and self.may_redo(number, state)):
            # It was taken without the values that are now carried to it.
            self._crawl.requeue("id = ?", number)
            self._note_lane(entry)
            self._taken += has_moved  # It had passed its place on, and gives this one back when it moves again.
        filled = self._crawl.seal.open_link(*link).filled_from(entry.link) if rank else entry.link
        self.rewrite(entry._replace(link=filled), rank)

    def rewrite(self, entry: Entry, earlier_rank: int = 0) -> None:
        self._database.execute(
            "UPDATE urls SET rank = ?, url = ?, extras = ? WHERE crawl = ? AND key = ?",
            *(entry.rank | earlier_rank, *self._crawl.seal.close_link(entry.link), self._crawl.id, entry.key),
        )

    def give_back(self, pages: int = 1) -> None:
        self._taken -= pages
        self._may_promote = True

    def close(self) -> Lanes:
        room = 2**62 if self._max_pages is None else self._max_pages - self._taken
        if self._may_promote and room > 0:
            promoted = self._database.execute(
                "UPDATE urls SET state = 'pending' WHERE id IN (SELECT id FROM urls "
                "WHERE crawl = ? AND state = 'waiting' ORDER BY lane, due, depth, id LIMIT ?) RETURNING lane, url",
                *(self._crawl.id, room),
            )
            self._taken += len(promoted)
            self._lanes.update((lane, self._crawl.seal.open(url)) for lane, url in promoted)
        self._crawl.update(taken=self._taken)
        self._database.execute_many(
            "INSERT INTO lanes VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            [(self._crawl.id, lane, self._crawl.seal.close(url)) for lane, url in self._lanes.items()],
        )
        return self._lanes

    def _standing(self, entry: Entry, depth: int) -> tuple[str, str | None, str]:
        if entry.barred:
            return "skipped", entry.barred, entry.detail
        if entry.link.kind == "page":
            if self._max_depth is not None and depth > self._max_depth:
                return "skipped", TOO_DEEP, ""
            if self._max_pages is not None and self._taken >= self._max_pages:
                return "waiting", None, ""
            self._taken += 1
        self._note_lane(entry)
        return "pending", None, ""

    def _note_lane(self, entry: Entry) -> None:
        self._lanes.setdefault(entry.lane, entry.link.url)

    def _bring_nearer(self, keys: list[bytes], depth: int) -> None:
        """A slow page can reveal a shorter way to URLs that are known already, and so to all behind them."""
        todo = deque([(keys, depth)])
        while todo and self._max_depth is not None:
            keys, depth = todo.popleft()
            for number, known, reason, edges in list(rows_by_key(self._crawl, "id, depth, reason, edges", keys)):
                if depth >= known:
                    continue
                self._database.execute("UPDATE urls SET depth = ? WHERE id = ?", depth, number)
                if reason == TOO_DEEP and depth <= self._max_depth:
                    self._database.execute("UPDATE urls SET state = 'waiting', reason = NULL WHERE id = ?", number)
                    self._may_promote = True
                todo.append((keys_in(edges), depth + (reason != REDIRECTED)))
