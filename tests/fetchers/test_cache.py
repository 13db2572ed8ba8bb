import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.crawler import Crawler
from spa_crawler.fetchers import Request
from spa_crawler.fetchers.cache import Cache, Cached
from spa_crawler.model import Exchange, Extraction, Page, Problem, Row
from spa_crawler.page_codec import dump_page, load_page
from spa_crawler.rules import parse

URL = "https://shop.example/p/1"
PAGE = Page(URL, b"<h1>one</h1>", requested_url=URL)
HEADERS = st.dictionaries(st.sampled_from(["bytes", "dict", "Page", "etag"]), st.text())
PAGES = st.builds(
    Page,
    url=st.text(),
    body=st.binary(),
    headers=HEADERS,
    fetched_at=st.floats(0, 2e9),
    frame=st.none() | st.builds(Page, url=st.text(), body=st.binary(), fetched_at=st.just(1.0)),
    rows=st.none() | st.lists(st.builds(Row, st.text(), st.integers(0, 9)), max_size=2).map(tuple),
    responses=st.lists(st.builds(Exchange, st.text(), st.just(200), body=st.binary()), max_size=2).map(tuple),
    screenshot=st.none() | st.binary(),
)


class Counting:
    def __init__(self, page=PAGE):
        self.page, self.calls = page, 0

    async def fetch(self, request):
        self.calls += 1
        await request.admit(request.url)
        return self.page


def rule(**keys):
    return parse({"start": URL, "rules": [{"fields": {"name": "h1"}, **keys}]}).rules[0]


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


async def loads(folder, *requests, page=PAGE, **options):
    inner = Counting(page)
    for request in requests:
        await Cached(inner, folder, **options).fetch(request)
    return inner.calls


@given(PAGES, st.data())
def test_a_page_survives_encoding_and_any_cut_is_noticed(page, data):
    encoded = dump_page(page)
    assert load_page(encoded) == page
    with pytest.raises(ValueError, match="damaged"):
        load_page(encoded[: data.draw(st.integers(0, len(encoded) - 2))])


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="format 99"):
        load_page(b'{"version": 99}\n')


async def test_a_hit_waits_for_no_turn(tmp_path):
    async def never(url):
        pytest.fail("a hit was paced")

    await loads(tmp_path, Request(URL))
    assert await Cached(Counting(), tmp_path).fetch(Request(URL, admit=never)) == PAGE


async def test_the_key_is_what_changes_the_page(tmp_path):
    same = [Request(URL), Request(URL, rule=rule()), Request(URL, rule=rule(each="li", fields={"price": "b"}))]
    assert await loads(tmp_path, *same) == 1
    changes = [
        {"wait": "h2"},
        {"steps": [{"scroll": "end"}]},
        {"steps": [{"scroll": "end"}], "each": {"css": "li", "regex": "a"}},
        {"frame": "iframe"},
        {"each": "li", "open": True},
        {"follow": {"click": "button"}},
        {"fields": {"name": {"response": {"regex": "/api"}, "json": "name"}}},
    ]
    others = [Request(f"{URL}#/a"), Request(URL, mode="http"), Request(URL, "POST", "1"), Request(URL, "POST", "2")]
    by_rule = [Request(URL, rule=rule(**keys)) for keys in changes * 2]
    assert await loads(tmp_path, *others, *by_rule) == len(others) + len(changes)
    assert await loads(tmp_path, Request(URL), rules=parse({"start": URL, "cookies": {"store": "7"}})) == 1


@pytest.mark.parametrize(
    ("kind", "changes", "expected"),
    [
        ("page", {"status": 503}, 2),
        ("page", {"status": 304}, 2),
        ("page", {"warnings": ("still loading",)}, 2),
        ("page", {"failed_calls": (Exchange(URL, 500),)}, 2),
        ("page", {"fetched_at": 0}, 2),
        ("robots", {"status": 404}, 1),
        ("robots", {"status": 429}, 2),
    ],
)
async def test_only_good_and_fresh_pages_are_served(tmp_path, kind, changes, expected):
    assert await loads(tmp_path, *[Request(URL, kind=kind)] * 2, page=replace(PAGE, **changes)) == expected


@pytest.mark.parametrize("extraction", [Extraction(problems=(Problem("missing"),)), Extraction(verdict="blocked")])
async def test_a_retry_is_never_answered_with_the_page_that_failed(tmp_path, extraction):
    reader = SimpleNamespace(can_read=lambda media_type: True, read=lambda page: extraction)
    assert await loads(tmp_path, *[Request(URL, reader=reader)] * 2) == 2


async def test_a_damaged_entry_is_fetched_again(tmp_path):
    await loads(tmp_path, Request(URL))
    (entry,) = files(tmp_path)
    entry.write_bytes(entry.read_bytes()[:-3])
    assert await loads(tmp_path, Request(URL), Request(URL)) == 1


async def test_no_secret_reaches_the_disk(tmp_path):
    rules = parse({"start": URL, "headers": {"X-Key": "secret-key-1"}})
    call = Exchange(URL, 200, request_body=b"secret", headers={"x-token": "secret"})
    url = URL.replace("//", "//bob:secret@")
    page = Page(url, b"ok", headers={"set-cookie": "a=secret"}, requested_url=url, responses=(call,))
    await loads(tmp_path, Request(url), page=page, rules=rules)
    await loads(tmp_path, Request(URL), page=Page(URL, b"your key is secret-key-1"), rules=rules)
    assert [b"secret" in path.read_bytes() for path in files(tmp_path)] == [False]


async def test_a_redirect_that_the_scope_has_since_barred_is_not_served(tmp_path):
    moved = replace(PAGE, url="https://shop.example/sale/1")
    assert await loads(tmp_path, Request(URL), Request(URL), page=moved, rules=parse({"start": URL})) == 1
    assert await loads(tmp_path, Request(URL), rules=parse({"start": URL, "scope": {"deny": "/sale/*"}})) == 1


async def test_a_second_crawl_with_new_fields_leaves_the_site_alone(server, tmp_path):
    names = server.catalogue(5)

    async def crawl(field, rate):
        rules = {"match": "/item/*", "fields": {field: "h1"}}
        settings = parse({"start": server.url, "fetch": "http", "rate": rate, "rules": [rules]})
        return sorted([record[field] async for record in Crawler(settings, plugins=[Cache(tmp_path)]).records()])

    assert await crawl("name", "none") == names
    server.seen.clear()
    assert await asyncio.wait_for(crawl("title", "1/min"), 30) == names
    assert server.seen == []
