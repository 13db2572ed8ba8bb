import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from spa_crawler.errors import OutputError
from spa_crawler.export import open_target
from tests.export.samples import EMPTY_PRODUCT, FULL_PRODUCT, PRODUCT, Breaking, Crawl, items, rules, write

NUMBER = rules(item={"v": {"css": "b", "type": "number"}})
ANY = rules(item={"v": {"json": "v"}})


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


def values(database):
    return [row["v"] for row in sorted(database.rows("item"), key=lambda row: row["_record_id"] or "")]


def test_sqlite_types_come_from_the_rules(sqlite):
    write(sqlite.target, Crawl(product=[EMPTY_PRODUCT]), rules(product=PRODUCT))
    types = [kind for (kind,) in sqlite.run("SELECT type FROM pragma_table_info('product')")]
    assert types[:6] == ["TEXT", "REAL", "INTEGER", "BOOLEAN", "TEXT", "TEXT"]
    write(sqlite.target, Crawl(product=[FULL_PRODUCT | {"name": "a\0b"}]), rules(product=PRODUCT))
    (row,) = sqlite.rows("product")
    assert (row["name"], row["price"], row["sale"]) == ("a\0b", 9.99, 1)
    assert json.loads(row["offers"]) == FULL_PRODUCT["offers"]


def test_postgres_types_come_from_the_rules(postgres):
    write(postgres.target, Crawl(product=[EMPTY_PRODUCT]), rules(product=PRODUCT))
    types = [column.type_display for column in postgres.run("SELECT * FROM product").description]
    assert types[:6] == ["text", "float8", "int8", "bool", "jsonb", "jsonb"]
    write(postgres.target, Crawl(product=[FULL_PRODUCT]), rules(product=PRODUCT))
    assert postgres.rows("product")[0].items() >= FULL_PRODUCT.items()


def test_postgres_says_that_it_replaced_nul(postgres, caplog):
    write(postgres.target, Crawl(item=[{"v": "a\0\\u0000", "deep": {"\0": ["\0"]}}, {"v": "\\u0000"}]))
    assert values(postgres) == ["a\ufffd\\u0000", "\\u0000"]
    assert "U+FFFD in 2 values" in caplog.text


def test_opening_makes_no_table(database):
    open_target(str(database.target), rules())
    database.run("CREATE TABLE item (mine text)")
    assert database.rows("item") == []


def test_an_interrupted_write_changes_nothing(database):
    write(database.target, items("old"))
    before = database.rows("item")
    with pytest.raises(KeyboardInterrupt):
        write(database.target, Breaking(2, item=[{"v": "new", "more": "x"}] * 600))
    assert database.rows("item") == before


def test_a_users_column_keeps_its_values_and_is_never_taken_over(database):
    write(database.target, Crawl(item=[{"v": "a"}]))
    database.run("ALTER TABLE item ADD COLUMN note text")
    database.run("UPDATE item SET note = 'mine'")
    write(database.target, Crawl(item=[{"v": "b"}]))
    assert [(row["v"], row["note"]) for row in database.rows("item")] == [("b", "mine")]
    with pytest.raises(OutputError, match=r'column "item\.note" is already there'):
        open_target(str(database.target), rules(item={"note": "b"}))


def test_a_table_that_the_user_renamed_is_theirs(database):
    write(database.target, items("old"))
    database.run("ALTER TABLE item RENAME TO backup")
    write(database.target, items("new"))
    assert (values(database), database.rows("backup")[0]["v"]) == (["new"], "old")


def test_a_column_follows_its_field_to_another_type(database):
    write(database.target, items("007"))
    write(database.target, items(1.5), NUMBER)
    assert values(database) == [1.5]
    write(database.target, items("008"))
    assert values(database) == ["008"]


def test_a_column_widens_for_the_rows_that_stay(database):
    kept = []
    for value in (2**60 + 1, 1.5, "007", 4):
        write(database.target, Crawl(False, item=[{"#": len(kept), "v": value}]), ANY)
        kept.append(value)
        assert values(database) == kept


def test_a_file_that_is_no_database_is_refused_first(tmp_path):
    (tmp_path / "o.sqlite").write_text("someone's notes")
    with pytest.raises(OutputError, match="not a database"):
        open_target(str(tmp_path / "o.sqlite"), rules())


def test_a_user_who_may_not_write_is_refused_first(postgres):
    with pytest.raises(OutputError, match="read-only"):
        open_target(f"{postgres.target}?options=-c%20default_transaction_read_only%3Don", rules())


def test_tables_of_the_first_layout_are_still_ours(tmp_path):
    with closing(sqlite3.connect(tmp_path / "o.sqlite")) as connection:
        connection.executescript((Path(__file__).parent / "layout_1.sql").read_text())
        write(tmp_path / "o.sqlite", items("new"), owner="shop@shop.example")
        assert connection.execute("SELECT v FROM item").fetchall() == [("new",)]
