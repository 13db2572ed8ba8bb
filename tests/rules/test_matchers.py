from fnmatch import fnmatchcase
from re import escape, fullmatch
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler import limits
from spa_crawler.rules import Matcher, Scope, parse
from spa_crawler.urls import resolve


def url(reference):
    return resolve(reference, "https://shop.example/")


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("/product/*", "/product/ /product/a/b?x=1#/y", "/product /x/product/1 /Product/1"),
        ("/p/{id}", "/p/1 /p/a%2Fb /p/1?x", "/p/ /p/1/ /p/1/2"),
        ("/", "/ /?a /#/b", "/a"),
        ("*.pdf", "/a/b.pdf?x", "/apdf /a?b.pdf"),
        ("/s?q=*", "/s?q=a&b /s?q=", "/s /s?a&q=1"),
        ("/s?*", "/s?a", "/s"),
        ("*?*sort=*", "/a?b&sort=1", "/sort=1"),
        ("/#/p/{id}", "/#/p/1 /?a#/p/1?tab=2", "/ /#!/p/1 /x#/p/1"),
        ("/#/", "/ /#/", "/#/a"),
        ("#/s?q=*", "/app#/s?q=1", "/app?q=1#/s"),
        ("/café/*", "/café/1 /caf%c3%a9/1", "/cafe/1"),
        ("/caf%C3%A9 x", "/café%20x", "/café"),
        ("/a%2fb", "/a%2Fb", "/a/b /a%252Fb"),
        ("/a+(b)[c]", "/a+(b)[c]", "/aabc"),
        ("Shop.Example/help/*", "/help/a http://shop.example:81/help/", "//www.shop.example/help/a /a"),
        ("https://shop.example/*", "/a", "http://shop.example/a //shop.example:8443/"),
        ("localhost:80/*", "http://localhost/a", "http://localhost:81/ https://localhost/"),
        ("*.shop.example/*", "//a.b.shop.example/", "/ //ashop.example/ //x.example/a.shop.example/"),
        ("bücher.example", "//xn--bcher-kva.example/a", "//bucher.example/"),
        ("[::1]:81/*", "http://[::1]:81/", "http://[::1]/"),
        ({"host": "shop.example"}, "/a //me@shop.example:81/", "//shop.example.org/ //shop.example@b.example/"),
        ({"host": "*.bücher.example"}, "//a.bücher.example/", "//bücher.example/"),
        ({"regex": r"/p/\d+$"}, "/x/p/1 /#/p/2", "/p/1?a"),
        (["/a", {"host": "b.example"}], "/a //b.example/c", "/c"),
    ],
)
def test_forms(pattern, matched, unmatched):
    matcher = Matcher.parse(pattern)
    assert [text for text in f"{matched} {unmatched}".split() if matcher.matches(url(text))] == matched.split()


def test_named_segments():
    matcher = Matcher.parse("{shop}.example/*/{slug}-{id}.html?q={q}")
    assert matcher.params(url("/a/b/red-tea-7.html?q=a+b%2B")) == {
        "shop": "shop",
        "slug": "red-tea",
        "id": "7",
        "q": "a b+",
    }


@given(st.text("ab/*", max_size=8), st.text("ab/", max_size=10))
def test_stars_agree_with_fnmatch(pattern, path):
    assert Matcher.parse(f"/x{pattern}").matches(f"https://a.example/x{path}") == fnmatchcase(path, pattern)


@given(st.text("a-/*N", max_size=7), st.data())
def test_placeholders_agree_with_a_backtracking_regex(shape, data):
    pattern = "".join(f"{{n{at}}}" if part == "N" else part for at, part in enumerate(shape))
    plain = "".join({"N": "[^/]+", "*": ".*"}.get(part, escape(part)) for part in shape)
    path = "".join(data.draw(st.text("a-/", max_size=3)) if part in "N*" else part for part in shape)
    assert Matcher.parse(f"/x{pattern}").matches(f"https://a.example/x{path}") == bool(fullmatch(plain, path))


@given(st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda text: text.strip(".")))
def test_any_segment_comes_back_as_it_was(segment):
    assert Matcher.parse("/p/{id}").params(url(f"/p/{quote(segment, safe='')}")) == {"id": segment}


def test_many_wildcards_end_on_a_long_url():
    for pattern in ("/" + "*a" * 50 + "b*", "/b" + "".join(f"{{n{n}}}a" for n in range(50))):
        assert not Matcher.parse(pattern).matches(url("/" + "a" * 8000))


def scope(start="https://shop.example/", **keys):
    return Scope(parse({"start": start, "scope": keys}))


@pytest.mark.parametrize(
    ("start", "keys", "allowed", "barred"),
    [
        (
            "http://shop.example",
            {},
            "/ //www.shop.example/ http://www.shop.example/",
            "//a.shop.example/ //shop.example:81/",
        ),
        ("https://www.shop.example", {}, "/", "http://shop.example/"),
        ("http://127.0.0.1:81", {}, "http://127.0.0.1:81/a", "http://127.0.0.1:82/ http://127.0.0.1/"),
        ("https://shop.example", {"allow": "/p/*", "deny": "/p/x*"}, "/p/1", "/a /p/x //b.example/p/1"),
        ("https://shop.example", {"allow": ["/p/*", "b.example/q/*"]}, "/p/1 //b.example/q/1", "/q/1 //b.example/p/1"),
        ("https://shop.example", {"allow": {"regex": "/p/"}}, "/p/1", "//b.example/p/1"),
        ("https://shop.example", {"allow": {"regex": r"^https?://b\.example/"}}, "//b.example/", "/"),
    ],
)
def test_scope(start, keys, allowed, barred):
    allows = scope(start, **keys).allows
    assert [text for text in f"{allowed} {barred}".split() if allows(url(text))] == allowed.split()


def test_hosts_in_scope_whatever_the_path():
    narrow = scope("https://me:pw@shop.example/", allow=["/p/*", "B.example:81/q"], deny={"host": "www.shop.example"})
    hosts = ["shop.example", "b.example:81", "b.example", "www.shop.example"]
    assert [narrow.covers_host(f"https://{host}/x") for host in hosts] == [True, True, False, False]
    assert (narrow.allowed_hosts, narrow.credentials) == (("b.example:81",), {"https://shop.example": "me:pw"})
    assert (narrow.names(url("/p/1")), scope().names(url("/p/1"))) == (True, False)


def test_a_url_on_which_a_deny_regex_runs_out_of_time_is_barred(monkeypatch, caplog):
    monkeypatch.setattr(limits, "MAX_REGEX_SECONDS", 0.01)
    assert not scope(deny={"regex": r"(a|aa)+\1$"}).allows(url("/" + "a" * 200 + "b"))
    assert "took too long" in caplog.text


PATHS = st.lists(st.sampled_from(["a", "b", "/", "é", "%C3%A9", "%2F"]), max_size=4).map("".join).map("/{}".format)
PATTERNS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "shop.example", "*.example", "other.example"]),
    PATHS,
    st.sampled_from(["", "*", "{id}", "*b"]),
).filter(lambda pattern: not pattern.startswith("//"))


@given(st.lists(PATTERNS, min_size=4, max_size=12), PATHS)
def test_long_lists_match_as_their_patterns_do_one_by_one(patterns, path):
    url = resolve(f"https://shop.example{path}")
    rules = parse({"start": url, "rules": [{"match": pattern} for pattern in patterns]})
    expected = tuple(rule for rule in rules.rules if rule.match.matches(url))
    assert rules.rules_for(url) == expected
    assert Matcher.parse(patterns).matches(url) == bool(expected)
    assert rules.model_copy(update={"rules": rules.rules[::-1]}).rules_for(url) == expected[::-1]
