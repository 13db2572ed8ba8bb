"""A short version of `python -m benchmarks.chaos`, which raises Fault unless both targets equal a calm run's."""

from benchmarks import catalogue, chaos


def test_kills_and_server_errors_change_no_record():
    counts = chaos.run("bare", size=30, kills=3, seed=1)
    assert [counts[f"{victim} kills"] for victim in ("crawler", "browser", "driver")] == [1, 1, 1]
    assert counts["failed requests"] > 0


def test_grading_counts_lost_wrong_and_repeated_records():
    first, second, third, _lost = catalogue.truth(4)
    assert catalogue.grade([first, second, second, third | {"tags": ["wrong"]}], 4) == (2, 2)
