"""The parts that decide without a browser."""

from hypothesis import given
from hypothesis import strategies as st

from spa_crawler import machine
from spa_crawler.fetchers.browser.habits import Habits
from spa_crawler.fetchers.browser.trackers import is_tracking

SHOP = "https://shop.example/"


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abc"))))
def test_only_what_never_answered_and_was_twice_waited_for_is_passed_over(events):
    habits = Habits()
    for answered, name in events:
        (habits.answered if answered else habits.waited_in_vain)([name])
    expected = {name for name in "abc" if (True, name) not in events and events.count((False, name)) >= 2}
    assert set(habits.unanswering()) == expected


def test_what_was_learnt_is_checked_again_on_a_sample():
    habits = Habits()
    assert [page for page in range(1, 250) if habits.next_is_sample()] == [20, 120, 220]


def test_telemetry_is_told_from_data_with_a_like_name():
    assert is_tracking("GET", "https://www.google-analytics.com/x", SHOP)
    assert is_tracking("POST", f"{SHOP}api/events", SHOP)
    assert not is_tracking("GET", f"{SHOP}api/events", SHOP)
    assert not is_tracking("GET", f"{SHOP}api/collections", SHOP)
    assert not is_tracking("GET", "https://docs.sentry.io/page.json", "https://docs.sentry.io/")


def test_a_container_s_limits_decide_the_tabs(tmp_path, monkeypatch):
    (tmp_path / "job").mkdir()
    for name, text in {
        "own": "0::/job\n",
        "cpu.max": "max 100000",
        "job/cpu.max": "50000 100000",
        "job/memory.max": "max",
    }.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUP", tmp_path / "own")
    roomy = machine.default_tabs()
    (tmp_path / "memory.max").write_text("500000000")
    assert (machine.cores(), machine.memory(), machine.default_tabs()) == (1, 500_000_000, 1)
    assert roomy > 1
