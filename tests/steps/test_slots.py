from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.fetchers.browser.slots import Cause, Look, Sighting, Slots

HEIGHT = 30
WINDOW = 8
texts = st.lists(st.sampled_from("abc"), min_size=WINDOW, max_size=60)


def show(slots, rows, cause, extent=0):
    """Report (element, text, y) triples as the page would. Returns their slots."""
    now = [Sighting(element, f"<li>{text}</li>", 0, y, HEIGHT) for element, text, y in rows]
    before = slots.live
    changed = [
        one for one in now if (was := before.get(one.element)) is None or (was.markup, was.y) != (one.markup, one.y)
    ]
    order = [one.element for one in now]
    orders = [[one.element for one in sorted(before.values(), key=lambda one: one.y)], order]
    slots.update(Look(changed, list(before.keys() - order), orders, extent, WINDOW * HEIGHT), cause)
    return [slots.live[element].slot for element in order]


@given(texts, st.sampled_from(["redrawn", "keyed", "by index", "ring"]), st.integers(5, WINDOW - 1))
def test_a_row_of_a_virtual_list_has_one_slot_of_its_own(rows, reuse, stride):
    slots, last = Slots(), len(rows) - WINDOW
    for first in [*range(0, last, stride), last]:
        shown = range(first, first + WINDOW)
        element = {"redrawn": lambda n: first * 100 + n, "keyed": int, "by index": shown.index}  # noqa: B023
        number = element.get(reuse, lambda n: n % WINDOW)
        found = show(slots, [(number(n), rows[n], n * HEIGHT) for n in shown], Cause.DOWN, len(rows) * HEIGHT)
        assert found == list(shown) or last < 5


@given(st.integers(WINDOW, 60), st.sampled_from(["redrawn", "keyed", "by index"]))
def test_a_feed_that_drops_its_oldest_rows_without_a_spacer(size, reuse):
    slots = Slots()
    for first in range(0, size, 3):
        shown = range(first, first + WINDOW)
        number = {"redrawn": lambda n: first * 100 + n, "keyed": int, "by index": shown.index}[reuse]  # noqa: B023
        rows = [(number(n), f"row {n}", (n - first) * HEIGHT) for n in shown]
        assert show(slots, rows, Cause.DOWN, WINDOW * HEIGHT) == list(shown)


@given(texts, st.booleans())
def test_load_more_adds_only_the_new_rows(rows, redrawn):
    slots = Slots()
    for count in range(2, len(rows), 3):
        shown = [(n + count * 100 * redrawn, rows[n], n * HEIGHT) for n in range(count)]
        assert show(slots, shown, Cause.REPEAT) == list(range(count))


@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 3), min_size=2, unique=True), st.booleans())
def test_each_page_has_rows_of_its_own_until_the_first_comes_round_again(pages, redrawn):
    slots = Slots()
    for turn, page in enumerate([*pages, pages[0]]):
        shown = [(n + turn * 100 * redrawn, text, n * HEIGHT) for n, text in enumerate(page)]
        first = turn % len(pages) * 3
        assert show(slots, shown, Cause.REPEAT) == [first, first + 1, first + 2]
