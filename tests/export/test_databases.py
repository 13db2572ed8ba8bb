"""What every database promises."""

import pytest

from spa_crawler.errors import OutputError
from spa_crawler.export import open_target
from spa_crawler.export.ownership import owner_of
from tests.export.samples import AWKWARD, URL, Crawl, items, rules, write


@pytest.fixture(params=["sqlite", "postgres", "mongodb", "firestore", "sheets"])
def database(request):
    return request.getfixturevalue(request.param)


def values(database, table="item"):
    return sorted(row["v"] for row in database.rows(table))


def test_each_rule_has_a_table_and_writing_twice_changes_nothing(database):
    two = rules(item={"v": "b"}, other={"v": {"css": "b", "type": "number"}})
    crawl = Crawl(item=[{"v": text} for text in [*AWKWARD, "twin", "twin"]], other=[{"v": -4.5}])
    write(database.target, crawl, two)
    first = database.rows("item")
    write(database.target, crawl, two)
    assert database.rows("item") == first
    assert values(database) == sorted([*AWKWARD, "twin", "twin"])
    assert [(row["v"], row["_url"], row["_rule"]) for row in database.rows("other")] == [(-4.5, URL, "other")]


def test_only_a_complete_crawl_deletes_and_only_its_own_rows(database):
    write(database.target, items("kept", "gone", "gone too"))
    write(database.target, items("kept"), rules("another"))
    write(database.target, items("same name"), rules(start="https://another.example/"))
    write(database.target, items("same host"), rules(start=f"{URL}mugs"))
    database.insert("item", "by hand")
    database.insert("notes", "by hand")
    write(database.target, items("new", complete=False))
    assert values(database) == ["by hand", "gone", "gone too", "kept", "kept", "new", "same host", "same name"]
    write(database.target, items("kept", "newer"), rules(start="https://www.shop.example/"))
    assert values(database) == ["by hand", "kept", "kept", "newer", "same host", "same name"]
    write(database.target, Crawl(renamed=[{"v": "a"}]), rules(renamed={"v": "b"}), owner_of(rules()))
    assert values(database) == ["by hand", "kept", "same host", "same name"]
    assert values(database, "notes") == ["by hand"]


def test_rows_that_may_be_from_before_an_edit_are_pointed_out(database, caplog):
    write(database.target, items("a"), rules("another"))
    write(database.target, items("a"))
    assert not caplog.messages
    write(database.target, items("a"), rules(start=f"{URL}mugs"))
    [message] = caplog.messages
    assert owner_of(rules()) in message


def test_a_users_table_of_the_same_name_is_refused_first(database):
    database.insert("item", "by hand")
    with pytest.raises(OutputError, match='"item" is already there'):
        open_target(str(database.target), rules())
    assert values(database) == ["by hand"]


def test_fields_may_come_and_go(database):
    write(database.target, Crawl(item=[{"v": "a", "old": "b"}]), rules(item={"v": "b", "old": "b"}))
    write(database.target, Crawl(item=[{"v": "c", "new": "d"}]), rules(item={"v": "b", "new": "b"}))
    assert [(row["v"], row.get("old"), row["new"]) for row in database.rows("item")] == [("c", None, "d")]


def test_no_name_is_too_odd_and_no_integer_too_long(database):
    names = ["v", "V", 'a"; drop table x; --', "100%s $1 ?", "$set", "a.b", "xmin", "é" * 70, "é" * 71]
    added = ["_id", "_rule_set", "_record_id", "__x__", "", "a\0b"]
    record = {name: f"value {number}" for number, name in enumerate(names + added)} | {"big": 2**70 + 1}
    odd = {name: dict.fromkeys(names, "b") for name in ("item", 'a "b" $1/c.d', "sqlite_x", "pg_class", "r" * 200)}
    for _ in range(2):
        write(database.target, Crawl(**{rule: [record] for rule in odd}), rules(**odd))
    (row,) = database.rows("item")
    assert set(map(str, record.values())) <= set(map(str, row.values()))
    assert row["v"] == "value 0"


def test_more_records_than_one_batch(database):
    write(database.target, items(*map(str, range(520))))
    write(database.target, items("7", "519"))
    assert values(database) == ["519", "7"]
