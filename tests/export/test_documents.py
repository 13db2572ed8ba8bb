import pytest

from spa_crawler.errors import OutputError
from spa_crawler.export import open_target
from tests.export.samples import FULL_PRODUCT, PRODUCT, Crawl, items, rules, write
from tests.services import free_port


@pytest.mark.parametrize("name", ["mongodb", "firestore"])
def test_values_keep_their_types(request, name):
    database = request.getfixturevalue(name)
    record = FULL_PRODUCT | {"name": "a\0b", "stock": 2**63 - 1, "deep": {"$type": {"a.b": 1}, "none": {}}}
    write(database.target, Crawl(product=[record]), rules(product=PRODUCT))
    assert database.rows("product")[0].items() >= record.items()


def test_mongodb_renames_what_a_query_would_misread(mongodb):
    write(mongodb.target, Crawl(item=[{"_id": 1, "$v": 2, "a.b": 3, "a_b": 4, "nul": {"\0": [2**64]}}]))
    wanted = {"_id_2": 1, "_v": 2, "a_b_2": 3, "a_b": 4, "nul": f'{{"\\u0000":[{2**64}]}}'}
    assert mongodb.rows("item")[0].items() >= wanted.items()


def test_a_collection_that_the_user_renamed_is_theirs(mongodb):
    write(mongodb.target, items("old"))
    mongodb.database["item"].rename("backup")
    write(mongodb.target, items("new"))
    assert [row["v"] for row in mongodb.rows("backup") + mongodb.rows("item")] == ["old", "new"]


def test_firestore_keeps_as_json_what_it_cannot_nest(firestore):
    write(firestore.target, Crawl(item=[{"grid": [[1]], "odd": {"__x__": 1}, "blank": {"": 1}}]))
    assert firestore.rows("item")[0].items() >= {"grid": "[[1]]", "odd": '{"__x__":1}', "blank": '{"":1}'}.items()


@pytest.mark.parametrize(("name", "size"), [("mongodb", 17_000_000), ("firestore", 1_100_000)])
def test_a_record_past_the_document_limit_is_an_error_and_deletes_nothing(request, name, size):
    database = request.getfixturevalue(name)
    write(database.target, items("old"))
    with pytest.raises(OutputError) as caught:
        write(database.target, Crawl(item=[{"v": "x" * size}]))
    assert len(str(caught.value)) < 500
    assert [row["v"] for row in database.rows("item")] == ["old"]


def test_firestore_out_of_reach_is_found_first(monkeypatch):
    monkeypatch.setenv("FIRESTORE_EMULATOR_HOST", f"127.0.0.1:{free_port()}")
    monkeypatch.setattr("spa_crawler.export.firestore.CONNECT_SECONDS", 0.2)
    with pytest.raises(OutputError, match="firestore://demo: cannot write"):
        open_target("firestore://demo", rules())
