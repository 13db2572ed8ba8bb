import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from spa_crawler.errors import UsageError
from spa_crawler.export import xlsx
from spa_crawler.export.names import distinct, shortened
from tests.export.samples import AWKWARD, EMPTY_PRODUCT, FULL_PRODUCT, PRODUCT, URL, Crawl, items, rules, write

CLOSING = ["_url", "_rule", "_warnings"]
PRODUCTS = Crawl(product=[EMPTY_PRODUCT, FULL_PRODUCT | {"_warnings": ["late"]}])
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=5,
)


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def sheets(path):
    return {sheet.title: [list(row) for row in sheet.values] for sheet in openpyxl.load_workbook(path)}


@pytest.mark.parametrize("count", [0, 1, 1001])
def test_json_and_json_lines_hold_the_same_records(tmp_path, count):
    crawl = items(*range(count))
    lines = write(tmp_path / "o.jsonl", crawl).read_bytes().splitlines()
    array = json.loads(write(tmp_path / "o.json", crawl).read_bytes())
    assert array == list(map(json.loads, lines)) == [{"v": v, "_url": URL, "_rule": "item"} for v in range(count)]


def test_csv_has_the_columns_of_the_rules_and_a_mark_for_excel(tmp_path):
    out = write(tmp_path / "o.csv", PRODUCTS, rules(product=PRODUCT))
    assert out.read_bytes().startswith(b"\xef\xbb\xbfname,")
    assert csv_rows(out) == [
        [*PRODUCT, *CLOSING],
        ["bare", "", "", "", "[]", "[]", URL, "product", ""],
        ["full", "9.99", "-5", "true", '["a","é"]', '[{"shop":"x","cost":1.5}]', URL, "product", '["late"]'],
    ]


def test_csv_guards_formulas_and_nothing_else(tmp_path):
    formulas = ["=1+1", "+49", "-1+1", "@SUM(A1)", "\t1", "\r1", "  =1", "＝1", "-5\n=1"]
    harmless = ["-5", "-4,5", "a=b", "007", 'a,"b"\nc', "a\0b", str(10**30)]
    crawl = Crawl(item=[{"=v": text} for text in formulas + harmless])
    rows = csv_rows(write(tmp_path / "o.csv", crawl, rules(item={"=v": "b"})))
    assert [row[0] for row in rows] == [*(f"'{text}" for text in ["=v", *formulas]), *harmless]


def test_rules_share_a_flat_file(tmp_path):
    two = rules(a={"id": "b", "x": "b"}, b={"id": {"css": "b", "type": "integer"}, "X": "b"}, c={"none": "b"})
    crawl = Crawl(a=[{"id": "k1", "x": "1"}], b=[{"id": 7, "X": "2"}])
    assert [row[:4] for row in csv_rows(write(tmp_path / "o.csv", crawl, two))] == [
        ["id", "x", "X", "none"],
        ["k1", "1", "", ""],
        ["7", "", "2", ""],
    ]
    table = pq.read_table(write(tmp_path / "o.parquet", crawl, two))
    assert (table["id"].to_pylist(), table["X"].to_pylist()) == (["k1", "7"], [None, "2"])


def test_a_key_that_only_the_last_record_has_gets_a_column(tmp_path):
    crawl = Crawl(item=[{"v": "a"}] * 1200 + [{"v": "b", "late": 1, "_change": "added"}])
    rows = csv_rows(write(tmp_path / "o.csv", crawl, extra_columns=["_change"]))
    assert (rows[0], rows[-1]) == (["v", "late", *CLOSING, "_change"], ["b", "1", URL, "item", "", "added"])


def test_processors_may_drop_and_retype_fields(tmp_path):
    processed = Crawl(item=[{"v": 1.5}])
    out = write(tmp_path / "o.parquet", processed, rules(item={"v": "b", "email": "i"}), open_columns=True)
    assert (pq.read_schema(out).names, pq.read_schema(out).field("v").type) == (["v", *CLOSING], pa.float64())


@pytest.mark.parametrize("records", [[], [EMPTY_PRODUCT], [FULL_PRODUCT | {"price": 3}]])
def test_parquet_types_come_from_the_rules(tmp_path, records):
    table = pq.read_table(write(tmp_path / "o.parquet", Crawl(product=records), rules(product=PRODUCT)))
    text, texts = pa.string(), pa.list_(pa.string())
    offers = pa.list_(pa.struct({"shop": text, "cost": pa.float64()}))
    assert table.schema.types == [text, pa.float64(), pa.int64(), pa.bool_(), texts, offers, text, text, texts]
    assert table.select(list(PRODUCT)).to_pylist() == records


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([1, None, 2.5], [1, None, 2.5]),
        ([2**63 - 1, 1], [2**63 - 1, 1]),
        ([2**64 + 1, 1], [str(2**64 + 1), "1"]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        ([True, 1], ["true", "1"]),
        ([{"a": [1]}, "b"], ['{"a":[1]}', "b"]),
        ([[1], [], [None, 2]], [[1], [], [None, 2]]),
    ],
)
def test_parquet_gives_json_values_the_narrowest_exact_type(tmp_path, values, kept):
    out = write(tmp_path / "o.parquet", Crawl(item=[{"v": v} for v in values]), rules(item={"v": {"json": "v"}}))
    assert pq.read_table(out)["v"].to_pylist() == kept


def means(cell, value):
    if isinstance(cell, list):
        return len(cell) == len(value) and all(map(means, cell, value))
    return json.loads(cell) == value if isinstance(cell, str) and not isinstance(value, str) else cell == value


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    values=st.lists(JSON_VALUES, max_size=4), field=st.sampled_from([{"json": "v"}, PRODUCT["price"], PRODUCT["tags"]])
)
def test_no_value_is_lost_in_parquet_whatever_the_field_declares(tmp_path, values, field):
    out = write(tmp_path / "o.parquet", Crawl(item=[{"v": v} for v in values]), rules(item={"v": field}))
    assert means(pq.read_table(out)["v"].to_pylist(), values)


@given(st.lists(st.text("aA_2é", max_size=14), unique=True))
def test_names_never_collide(names):
    given_names = distinct(names, lambda name: shortened(name, 12), str.lower, taken=["a"]).values()
    assert len({name.lower() for name in given_names} - {"a"}) == len(names)
    assert all(len(name.encode()) <= 12 for name in given_names)


def test_xlsx_text_stays_text(tmp_path):
    texts = [*AWKWARD, "http://example.com/", "{=1}"]
    cells = openpyxl.load_workbook(write(tmp_path / "o.xlsx", items(*texts))).active["A"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(text, "s", None) for text in texts]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.lists(st.lists(st.text() | st.sampled_from(["_x0041", "_", "\0", "\r\n", "]]>"])).map("".join).filter(bool)))
def test_xlsx_can_hold_any_text(tmp_path, texts):
    book = openpyxl.load_workbook(write(tmp_path / "o.xlsx", items(*texts)), read_only=True)
    assert [unescape(row[0]) for row in book.active.values] == ["v", *texts]
    book.close()


def test_xlsx_keeps_numbers_and_all_their_digits(tmp_path):
    crawl = Crawl(product=[FULL_PRODUCT, EMPTY_PRODUCT | {"stock": 10**15 + 1}])
    header, full, long = sheets(write(tmp_path / "o.xlsx", crawl, rules(product=PRODUCT)))["product"]
    assert header == [*PRODUCT, *CLOSING]
    assert full[:5] == ["full", 9.99, -5, True, '["a","é"]']
    assert long[1:3] == [None, "1000000000000001"]


@pytest.mark.parametrize("long", ["x" * 70_000, "😀" * 20_000], ids=["letters", "emoji"])
def test_xlsx_continues_long_text_in_the_next_cells(tmp_path, long):
    header, short, split = sheets(write(tmp_path / "o.xlsx", items("a", long)))["item"]
    width = header.index("_url")
    assert header[:2] == ["v", "v (part 2)"]
    assert (short[:2], "".join(split[:width]), split[width]) == (["a", None], long, URL)


def test_xlsx_has_a_sheet_for_each_rule_and_more_past_the_last_row(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_RECORDS", 2)
    counts = {"item": 5, "a/b": 2, "History": 0, "n" * 40: 3}
    crawl = Crawl(**{rule: [{"v": str(number)} for number in range(count)] for rule, count in counts.items()})
    found = sheets(write(tmp_path / "o.xlsx", crawl, rules(**{rule: {"v": "b"} for rule in counts})))
    assert list(found)[:5] == ["item", "item (2)", "item (3)", "a_b", "History_2"]
    assert ["".join(row[0] for row in rows) for rows in found.values()] == ["v01", "v23", "v4", "v01", "v", "v01", "v2"]


def test_link_map(tmp_path):
    pages = rules(page={"links": {"css": "a", "attr": "href", "many": True}}, item={"v": "b"})
    crawl = Crawl(page=[{"links": [f"{URL}a", "b c\n"]}, {"links": [], "_url": f"{URL}a"}], item=[{"v": "x"}])
    assert write(tmp_path / "map.txt", crawl, pages).read_text() == f"{URL} [{URL}a b%20c%0A]\n{URL}a []\n"
    with pytest.raises(UsageError, match='no rule has a "links" field'):
        write(tmp_path / "map.txt", crawl)
