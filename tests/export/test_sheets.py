import pytest

from spa_crawler.errors import OutputError
from spa_crawler.export import open_target
from tests.export.samples import Crawl, items, rules, write


def test_the_key_file_may_come_from_the_environment(sheets, monkeypatch):
    target, _, path = sheets.target.partition("?credentials=")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
    write(target, items("a"))
    assert sheets.api.cells("item")[0] == ["v", "_url", "_rule", "_warnings", "_rule_set", "_record_id"]


def test_a_sheet_that_is_missing_or_not_shared_is_found_first(sheets):
    with pytest.raises(OutputError, match=r"not found\. Check the spreadsheet's ID"):
        open_target(sheets.target.replace("://", "://other-"), rules())
    sheets.api.read_only = True
    with pytest.raises(OutputError, match="as an editor"):
        open_target(sheets.target, rules())


def test_quotas_are_waited_out_but_not_for_ever(sheets):
    sheets.api.refusals = [503, 429, None, *[429, 429, None] * 20]
    write(sheets.target, items("a", "b"))
    assert [row["v"] for row in sheets.rows("item")] == ["a", "b"]
    sheets.api.refusals = [429] * 10
    with pytest.raises(OutputError, match="Quota exceeded"):
        write(sheets.target, items("c"))


def test_a_write_cut_off_at_any_call_is_finished_by_the_next(sheets):
    for calls in range(3, 13):
        sheets.api.refusals = []
        write(sheets.target, items("gone", "kept"))
        sheets.api.refusals = [None] * calls + [400]
        try:
            write(sheets.target, Crawl(item=[{"#": v, "v": v, f"field {calls}": 1} for v in ("kept", "new")]))
        except OutputError:
            sheets.api.refusals = []
            write(sheets.target, items("kept", "new"))
        assert sorted(row["v"] for row in sheets.rows("item") if row["v"]) == ["kept", "new"]


def test_rows_go_in_few_requests_within_the_size_limits(sheets):
    texts = [f"{number}" + "é" * 400 for number in range(2000)] + ["x" * 60_000]
    write(sheets.target, Crawl(item=[{"v": text} for text in texts]))
    assert [row["v"] + (row["v (part 2)"] or "") for row in sheets.rows("item")] == texts
    assert sheets.api.writes <= 5


def test_too_many_cells_are_refused_before_any_is_written(sheets, monkeypatch):
    monkeypatch.setattr("spa_crawler.export.sheets.MOST_CELLS", 20)
    with pytest.raises(OutputError, match="need 24 cells"):
        write(sheets.target, items("a", "b", "c"))
    assert len(sheets.api.tabs) == 1


def test_a_users_column_and_order_of_rows_survive(sheets):
    write(sheets.target, items("a", "b", "c"))
    cells = sheets.api.cells("item")
    for row, note in zip(cells, ["note", "on a", "on b", "on c"], strict=True):
        row.insert(1, note)
    cells[1:] = cells[:0:-1]
    write(sheets.target, items("a", "c", "d"))
    assert [(row["v"], row["note"]) for row in sheets.rows("item")] == [("c", "on c"), ("a", "on a"), ("d", None)]


def test_a_tab_that_the_user_renamed_is_theirs(sheets):
    write(sheets.target, items("old"))
    sheets.api.tabs[1]["title"] = "backup"
    write(sheets.target, items("new"))
    assert [row["v"] for row in sheets.rows("backup") + sheets.rows("item")] == ["old", "new"]
