from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.errors import RuleSetError
from spa_crawler.rules import Scope, parse, start_links
from spa_crawler.rules.start_file import read_start_file
from spa_crawler.urls import resolve

A, B = "https://shop.example/a", "https://shop.example/b?c=1,2"


def urls(start):
    return [link.url for link in start_links(parse({"start": start}))]


@pytest.fixture
def listed(tmp_path):
    def listed(content, name="urls.csv", **more):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(start_links(parse({"start": {"file": name}, **more}, folder=tmp_path)))

    return listed


def test_a_route_is_kept_and_an_anchor_dropped():
    assert urls([" HTTPS://Shop.example/a#top", f"{A}#/route"]) == [A, f"{A}#/route"]


@given(st.sampled_from(["shop.example", "shop.example:443", "0x7f.1"]), st.lists(st.text("a./?=:%2eE", max_size=9)))
def test_a_start_file_s_urls_are_resolved_like_any_other(tmp_path_factory, host, paths):
    lines = [f"https://{host}/{path}" for path in ["", *paths]]
    file = tmp_path_factory.getbasetemp() / "resolved.txt"
    file.write_text("\n".join(lines))
    assert [link.url for link in read_start_file(file)] == list(map(resolve, lines))


def test_a_template_gives_every_combination():
    start = {"template": A + "/{n}?q={q}", "values": {"q": ["x y", "&"], "n": {"from": "08", "to": 10, "step": 2}}}
    assert urls(start) == [f"{A}/08?q=x%20y", f"{A}/10?q=x%20y", f"{A}/08?q=%26", f"{A}/10?q=%26"]


def test_a_long_range_is_not_written_out():
    values = {"shop": ["a", "b"], "n": {"from": 1, "to": 5_000_000}}
    rules = parse({"start": {"template": "https://{shop}.example/{n}", "values": values}})
    assert Scope(rules).origins == ("https://a.example", "https://b.example")
    assert [link.url for link in islice(start_links(rules), 2)] == ["https://a.example/1", "https://a.example/2"]


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{A}\r\n\r\n {B} \r\n",
        f"# Mine\r{A}\r{B}",
        f"{A}\n{B}\n".encode("utf-16"),
        f'URL\n{A}\n""\n"{B}"\n',
        f'My pages,\n\nname,url\n"two\nlines",{A}\n,\nb,"{B}"\n',
        f"sep=;\nUrl ; Name;\n{A};a;\n{B}\n",
        f"name\turl\na\t{A}\nb\t{B}\n".encode("utf-16"),
    ],
)
def test_files_as_people_save_them(listed, content):
    assert [(link.url, link.listed) for link in listed(content)] == [(A, True), (B, True)]


def test_columns_are_carried_under_the_names_that_fields_ask_for(listed):
    (link,) = listed(f"SKU;url;List price\n007;{A};1,50", rules=[{"fields": {"list_price": {"from": "parent"}}}])
    assert link.carried == {"SKU": "007", "list_price": "1,50"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{A}\n\nshop.example/b", ":3: .* no scheme"),
        (f"{A} {B}", ":1: .* more than one URL"),
        (f"{A},tea", ":1: .* header"),
        (f"name,link\ntea,{A}", ':1: .* "url"'),
        (f"name,url\na,{A}\nb,", ":3: .* no URL"),
        (f"name,url\na,{B}", ":2: .* more cells"),
        (f'url,name\n{A},"a\n{A},b\n', ":2: not valid CSV"),
        (f"url,a,A\n{A},1,2", ":1: two columns"),
        (f"url,name\n{A},Café".encode("cp1252"), ":2: .* UTF-8"),
        (b"PK\x03\x04", ":1: .* workbook"),
        ("url\n\n", ":1: .* no URL"),
    ],
)
def test_a_bad_line_is_named(listed, content, message):
    with pytest.raises(RuleSetError, match=rf"urls\.csv{message}"):
        listed(content)
