import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.model import Page, Row
from tests.extract.pages import URL, extract, extractor, page_of, paths, plain, records

CELLS = {"id": "b", "name": "i"}
TEXT = {"v": "."}


def seen(*rows, body="<html/>"):
    return page_of(body, rendered=True, rows=tuple(Row(f"<li>{cells}</li>", slot) for slot, cells in rows))


def test_equal_rows_stay_apart_unless_they_have_a_key():
    assert records("<li>a<li>a", each="li", fields=TEXT) == [{"v": "a"}] * 2
    assert records("<li>a<li>a", each="li", fields=TEXT, key="v") == [{"v": "a"}]


def test_complete_rows_are_kept_beside_incomplete_ones():
    result = extract("<li><b>1</b><i>a</i><li><b>2</b><li><b>3</b><a href=/on></a>", each="li", fields=CELLS)
    assert plain(result.records) == [{"id": "1", "name": "a"}]
    assert [record["id"] for record in result.incomplete] == ["2", "3"]
    assert [(problem.field, problem.detail[-9:]) for problem in result.problems] == [("name", "(2 times)")]
    assert paths(result) == ["/on"]


def test_a_row_can_read_the_page():
    fields = {"id": {"attr": "id"}, "title": {"css": "h1", "from": "page"}}
    assert records("<h1>T</h1><li id=a>", each="li", fields=fields) == [{"id": "a", "title": "T"}]


def test_parts_of_a_row_join_by_key_or_by_slot():
    fields = CELLS | {"on": {"css": "input", "attr": "checked", "type": "boolean"}}
    page = seen(
        (0, "<b>1</b>"), (1, "<i>b</i>"), (0, '<input checked=""/>'), (1, "<b>2</b><input/>"), (2, "<b>1</b><i>a</i>")
    )
    assert records(page, each="li", key="id", fields=fields) == [
        {"id": "1", "name": "a", "on": True},
        {"id": "2", "name": "b", "on": False},
    ]


@pytest.mark.parametrize("key", [[], ["v"]])
def test_a_later_sighting_replaces_a_placeholder(key):
    page = seen((0, "Loading…"), (1, "Loading…"), (1, "b"), (0, "a"))
    assert records(page, each="li", fields=TEXT, **({"key": key} if key else {})) == [{"v": "a"}, {"v": "b"}]


def test_two_keys_in_one_slot_are_two_records():
    assert records(seen((0, "a"), (0, "b")), each="li", fields=TEXT, key="v") == [{"v": "a"}, {"v": "b"}]


def test_one_key_with_two_values_is_reported():
    result = extract("<li><b>1</b><i>a</i><li><b>1</b><i>z</i>", each="li", key="id", fields=CELLS)
    assert plain(result.records) == [{"id": "1", "name": "a"}]
    assert result.notes == ('rule "page": key "1" has two values for "name": "a" and "z"',)


@given(st.permutations([(row, cell) for row in range(4) for cell in "iu"]))
def test_merging_does_not_depend_on_the_order_of_sightings(order):
    page = seen(*((slot, f"<b>{row}</b><{cell}>{cell}{row}</{cell}>") for slot, (row, cell) in enumerate(order)))
    rows = dict.fromkeys(row for row, _ in order)
    found = records(page, each="li", key="id", fields={"id": "b", "i": "i", "u": "u"})
    assert found == [{"id": str(row), "i": f"i{row}", "u": f"u{row}"} for row in rows]


def test_rows_that_left_the_page_still_give_links():
    assert paths(extract(seen((0, '<a href="/old">a</a>')), each="li", fields=TEXT)) == ["/old"]
    assert paths(extract(seen((0, '<a href="/old">a</a>')), each="li", fields=TEXT, follow="li a")) == ["/old"]


def test_an_opened_row_reads_the_page_as_it_was_then():
    rows = tuple(Row("<li/>", slot, f"<html><aside>{slot}</aside></html>".encode()) for slot in range(2))
    page = page_of("<html/>", rendered=True, rows=rows)
    assert records(page, each="li", fields={"v": {"css": "aside", "from": "page"}}) == [{"v": "0"}, {"v": "1"}]


def test_another_rule_s_sightings_are_not_used():
    rules = extractor({"name": "a", "when": "h1", "each": "li", "fields": TEXT}, {"each": "p", "fields": TEXT})
    assert plain(rules.extract(seen((0, "row"), body="<html><p>own</p></html>")).records) == [{"v": "own"}]


@pytest.mark.parametrize(
    ("markup", "rule", "reasons"),
    [
        ("<p>", {}, ["no rows"]),
        ("<p>", {"empty": True}, []),
        ("<p>", {"empty": "p"}, []),
        ("<p>", {"empty": "h1"}, ["no rows"]),
        ("<p>", {"empty": "p", "expect": {"min": 3}}, []),
        ("<li>a<li>b", {"expect": 2}, []),
        ("<li>a<li>b", {"expect": 3}, ["too few records"]),
        ("<li>a<li>b", {"expect": 1}, ["too many records"]),
        ("<li>a<li>b", {"expect": {"min": 1}}, []),
        ("<h1>1,200 results</h1><li>a", {"expect": "h1"}, ["too few records"]),
        ("<h1>1 to 1 of 1</h1><li>a", {"expect": {"css": "h1", "regex": r"of (\d+)"}}, []),
        ("<h1>0 results</h1>", {"expect": "h1"}, []),
        ("<li>a", {"expect": "h1"}, ['field "expect": missing']),
    ],
)
def test_counts(markup, rule, reasons):
    assert [problem.reason for problem in extract(markup, each="li", fields=TEXT, **rule).problems] == reasons


def test_the_reader_keys_rows_and_remembers_its_page():
    rules = extractor({"each": "li", "key": ["id", "name"], "fields": CELLS})
    reader, [rule], page = rules.reader(), rules.rules.rules, Page(URL, b"<li>")
    assert reader.row_key(rule, "<li><b>1</b><i>a</i></li>", URL) == ("1", "a")
    assert reader.row_key(rule, "<li><b>1</b></li>", URL) is None
    assert reader.read(page) is reader.read(page)
    assert reader.has(page, rule.each.selectors[0])


def test_a_sighting_keeps_its_surroundings():
    body = '<html><h2>T</h2><ul class="list"><li><b>2</b></li></ul></html>'
    both = seen((0, "<b>1</b>"), (1, "<b>2</b>"), body=body)
    assert records(both, each="li", fields={"v": ".list b"}) == [{"v": "1"}, {"v": "2"}]
    heading = {"v": {"xpath": "./preceding::h2", "optional": True}}
    assert records(seen((0, "<b>2</b>"), body=body), each="li", fields=heading) == [{"v": "T"}]
    assert extract(both, each="li", fields=heading).problems[0].reason == 'field "v": outside its row'


def test_a_list_of_cells_that_slides_along_its_row_is_not_given_in_part():
    def cells(letters):
        return "".join(f"<i>{letter}</i>" for letter in letters)

    rule = {"each": "li", "fields": {"v": {"css": "i", "many": True}}}
    assert records(seen((0, cells("ab")), (0, cells("abc"))), **rule) == [{"v": ["a", "b", "c"]}]
    [problem] = extract(seen((0, cells("abc")), (0, cells("bcd"))), **rule).problems
    assert "column" in problem.detail
