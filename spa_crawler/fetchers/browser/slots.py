"""Telling which sightings are of the same row, when pages redraw, move and reuse their elements.

A row's slot is its identity. Neither its element (lists recycle them) nor its content (rows may be equal) will do
alone, so each look is matched against the one before by element, position and content together.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

_TAG = re.compile(r"<[^>\"]*(?:\"[^\"]*\"[^>\"]*)*>")
_ADDRESS = re.compile(r' (?:href|src)="([^"]*)"')
_LEEWAY = 2  # Pixels


class Cause(Enum):
    """What was done to the page since the last look."""

    DOWN = auto()
    ACROSS = auto()
    IN_ROW = auto()  # A click inside a row.
    REPEAT = auto()  # A click on a next or load-more button.
    STEP = auto()


@dataclass(slots=True, eq=False)
class Sighting:
    element: int
    markup: str
    x: int = 0  # As if nothing were scrolled.
    y: int = 0
    height: int = 0
    pinned: str = ""  # The axes, "x" and "y", along which it does not scroll.
    slot: int = -1
    content: tuple[str, ...] = field(init=False)  # What a reader would tell it by: its texts, links and pictures.

    def __post_init__(self) -> None:
        texts = (text.strip() for text in _TAG.split(self.markup))
        self.content = (*filter(None, texts), *_ADDRESS.findall(self.markup))


@dataclass(frozen=True, slots=True)
class Look:
    changed: list[Sighting]  # New, altered or moved.
    gone: list[int]
    orders: Sequence[list[int]] | None = None  # All the elements before and now, unless rows were only added.
    extent: int = 0  # Of the box that scrolls.
    screen: int = 0
    placed: bool = False  # The rows' order is that of their positions, not of the DOM.


class Slots:
    def __init__(self) -> None:
        self.live: dict[int, Sighting] = {}  # By element.
        self.count = 0
        self.virtual = False  # Scrolling has made rows leave.
        self._recycles = False
        self._extent = 0
        self._by_place: dict[Hashable, int] = {}
        self._pages: dict[int, list[int]] = {}

    def update(self, look: Look, cause: Cause) -> list[Sighting]:
        """Give each changed row its slot. Returns, in order, the rows whose slot or markup may be new."""
        changed = look.changed
        before = {one.element: self.live[one.element] for one in changed if one.element in self.live}
        old = [self.live[element] for element in look.orders[0]] if look.orders else []
        before |= {element: self.live.pop(element) for element in look.gone}
        self.live |= {one.element: one for one in changed}
        new = [self.live[element] for element in look.orders[1]] if look.orders else []

        if cause in (Cause.DOWN, Cause.ACROSS) or (cause is Cause.IN_ROW and not _same_but_for_two(old, new)):
            self._after_move(look, before, cause)
        elif look.orders:
            changed = self._after_click(old, new, cause)
        else:
            _match(changed, before, lambda one: one.element)

        if look.placed or self._recycles:
            changed = sorted(changed, key=lambda one: (one.y, one.x))
        for one in changed:
            if one.slot < 0:
                one.slot, self.count = self.count, self.count + 1
            self._by_place[_place_and_content(one)] = one.slot
        self._extent = look.extent
        return changed

    def _after_move(self, look: Look, before: dict[int, Sighting], cause: Cause) -> None:
        changed, shifted = look.changed, abs(look.extent - self._extent)
        anchored = len(self.live) > len(changed)
        if cause is Cause.DOWN and not anchored:
            _follow_sidestep(before, changed)
        drift = 0 if anchored else _drift(list(before.values()), changed, shifted > 0)
        self._recycles = self._recycles or _reuses_elements(before, changed, drift, shifted)

        for one in changed:
            was = before.get(one.element)
            if was and (not self._recycles or _stayed(was, one, drift)):
                one.slot = before.pop(one.element).slot
        _match_near(changed, before, drift, _LEEWAY)
        if shifted or drift:
            _match_near(changed, before, drift, look.screen // 2)
        # A new element in an old one's place has replaced it, unless the whole list has moved on.
        if not drift and (cause is not Cause.DOWN or anchored or any(one.slot >= 0 for one in changed)):
            _match(changed, before, lambda one: (one.x, one.y))
        else:
            _match(changed, before, lambda one: (one.x, one.y), only=lambda was: not was.content)
        self.virtual = self.virtual or bool(before and cause is not Cause.IN_ROW)

        # Rows that have come back into sight.
        unmatched = [one for one in changed if one.slot < 0 and _place_and_content(one) in self._by_place]
        taken = {one.slot for one in self.live.values()} if unmatched and not drift else None
        for one in unmatched:
            slot = self._by_place[_place_and_content(one)]
            if taken is not None and slot not in taken:
                one.slot = slot
                taken.add(slot)

    def _after_click(self, old: list[Sighting], new: list[Sighting], cause: Cause) -> list[Sighting]:
        self._pages[hash(tuple(one.content for one in old))] = [one.slot for one in old]
        before = {one.element: Sighting(one.element, one.markup, slot=one.slot) for one in old}
        slots = [one.slot for one in old]
        olds, news = [one.content for one in old], [one.content for one in new]
        for one in new:
            one.slot = -1

        if cause is Cause.IN_ROW or news[: len(olds)] == olds or _only_unfolded(olds, news):
            _assign(new, slots)
        elif olds and news[-len(olds) :] == olds:
            _assign(new[-len(olds) :], slots)
        elif known := self._pages.get(hash(tuple(news))):
            _assign(new, known)
        elif _is_another_page(olds, news, cause):
            self._by_place.clear()
            # Only an element that has moved along with its content is the same row: the list is a sliding window.
            places = {one.element: index for index, one in enumerate(old)}
            moved = [one for index, one in enumerate(new) if places.get(one.element, index) != index]
            _match(moved, before, lambda one: (one.element, one.content))
        else:
            _match(new, before, lambda one: (one.element, one.content))
            _match(new, before, lambda one: one.content)
            _match(new, before, lambda one: one.element)
            _match(new, before, lambda one: _lead(one.content))
        return new


def _place_and_content(one: Sighting) -> Hashable:
    return one.x, one.y, hash(one.content)


def _assign(rows: list[Sighting], slots: list[int]) -> None:
    for one, slot in zip(rows, slots, strict=False):
        one.slot = slot


def _match(
    rows: Iterable[Sighting],
    before: dict[int, Sighting],
    mark: Callable[[Sighting], Hashable],
    only: Callable[[Sighting], bool] = lambda was: True,
) -> None:
    """Pair rows that have no slot with unclaimed earlier ones that bear the same mark, in order."""
    waiting: defaultdict[Hashable, deque[Sighting]] = defaultdict(deque)
    for was in filter(only, before.values()):
        waiting[mark(was)].append(was)
    for one in rows:
        if one.slot < 0 and (alike := waiting.get(mark(one))):
            one.slot = before.pop(alike.popleft().element).slot


def _match_near(rows: list[Sighting], before: dict[int, Sighting], drift: int, reach: int) -> None:
    """Pair rows of equal content that lie within `reach` of each other."""
    waiting: defaultdict[Hashable, deque[Sighting]] = defaultdict(deque)
    for was in sorted(before.values(), key=lambda was: was.y):
        waiting[was.content, was.x].append(was)
    for one in sorted((one for one in rows if one.slot < 0), key=lambda one: one.y):
        alike = waiting[one.content, one.x]
        while alike and alike[0].y + drift < one.y - reach:
            alike.popleft()
        if alike and alike[0].y + drift <= one.y + reach:
            one.slot = before.pop(alike.popleft().element).slot


def _stayed(was: Sighting, now: Sighting, drift: int) -> bool:
    pinned = now.pinned if was.content == now.content else ""
    moves = {"x": now.x - was.x, "y": now.y - was.y - drift}
    return all(axis in pinned or abs(move) <= _LEEWAY for axis, move in moves.items())


def _follow_sidestep(before: dict[int, Sighting], changed: list[Sighting]) -> None:
    """A whole list moves sideways when a column of line numbers or a scroll bar beside it grows."""
    earlier = {(was.y, was.content): was.x for was in before.values()}
    moves = {one.x - earlier[one.y, one.content] for one in changed if (one.y, one.content) in earlier}
    if len(moves) == 1 and (move := moves.pop()):
        for was in before.values():
            was.x += move


def _unique(rows: Iterable[Sighting]) -> dict[Hashable, Sighting]:
    seen: dict[Hashable, Sighting | None] = {}
    for one in rows:
        seen[one.content] = None if one.content in seen else one
    return {content: one for content, one in seen.items() if one and content}


def _drift(old: list[Sighting], new: list[Sighting], shifted: bool) -> int:
    """How far the whole list has moved within its box, as when rows above it are dropped or measured anew."""
    places = {(was.x, was.y): was.content for was in old}
    agreement = Counter(places[one.x, one.y] == one.content for one in new if (one.x, one.y) in places)
    if agreement[False] <= agreement[True] and (agreement[True] or not shifted):
        return 0
    earlier = _unique(old)
    moves = Counter(one.y - earlier[content].y for content, one in _unique(new).items() if content in earlier)
    return moves.most_common(1)[0][0] if moves else 0


def _reuses_elements(before: dict[int, Sighting], changed: list[Sighting], drift: int, shifted: int) -> bool:
    """`shifted`: by how much the list has grown or shrunk, which may have pushed rows as far."""
    kept = [(before[one.element], one) for one in changed if one.element in before and "y" not in one.pinned]
    earlier, later = _unique(before.values()), _unique(changed)
    for was, now in kept:
        if was.content != now.content and now.content in earlier and was.content and now.content in later:
            return True  # It shows what another element showed.
        jump = max(abs(now.y - was.y - drift), 0 if "x" in now.pinned else abs(now.x - was.x))
        if shifted and was.content == now.content and later:
            continue  # Columns that are balanced anew move their rows anywhere. Only equal rows have no other sign.
        if was.height and now.height and jump - shifted >= max(now.height, 150 * (was.content == now.content)):
            return True  # It has jumped, further than an entrance animation goes.
    order = sorted((was.y, now.y) for was, now in kept if was.height and now.height and was.x == now.x == kept[0][0].x)
    return any(above > below for (_, above), (_, below) in pairwise(order))


def _same_but_for_two(old: list[Sighting], new: list[Sighting]) -> bool:
    """As after a click that opens one row and closes another."""
    if not old or len(old) != len(new):
        return False
    return sum(was.content != now.content for was, now in zip(old, new, strict=True)) <= 2


def _only_unfolded(olds: list[tuple[str, ...]], news: list[tuple[str, ...]]) -> bool:
    return len(olds) == len(news) and all(set(was) <= set(now) for was, now in zip(olds, news, strict=True))


def _lead(content: tuple[str, ...]) -> Hashable:
    """A row's first words. A sign before them, such as "+", may change as the row is unfolded."""
    return next((text for text in content if any(map(str.isalnum, text))), content[:1])


def _is_another_page(olds: list[tuple[str, ...]], news: list[tuple[str, ...]], cause: Cause) -> bool:
    kept = (Counter(map(_lead, olds)) & Counter(map(_lead, news))).total()
    if cause is Cause.REPEAT:
        return len(news) <= len(olds) or kept < len(olds) * 0.75
    return kept <= min(len(olds), len(news)) / 2
