import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.urls import identity, resolve, resolver, split

word = st.text("abcXYZ019-_", min_size=1, max_size=5)
query = st.dictionaries(word, word, max_size=4)


def address(path, pairs):
    return f"https://shop.test/{path}?" + "&".join(f"{name}={value}" for name, value in pairs)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a", "/a#top"),
        ("/a", "/a#/"),
        ("/a", "/a?"),
        ("/%7euser", "/~user"),
        ("/%c3%a9", "/é"),
        ("/#/a", "/#/a?utm_x=1"),
    ],
)
def test_spellings_of_one_page(one, other):
    assert len({identity(resolve(link, "https://shop.test"), ["utm_*"]) for link in (one, other)}) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [("/a", "/A"), ("/a", "/a/"), ("/a/b", "/a%2Fb"), ("/#/a", "/#/b"), ("/#!/a", "/"), ("/?a=1&a=2", "/?a=2&a=1")],
)
def test_different_pages(one, other):
    assert len({identity(resolve(link, "https://shop.test")) for link in (one, other)}) == 2


@given(word, query, st.randoms())
def test_order_of_parameters_and_ignored_ones_do_not_count(path, parameters, random):
    pairs = [*parameters.items(), ("utm_source", "mail")]
    random.shuffle(pairs)
    assert identity(address(path, pairs), ["utm_*"]) == identity(address(path, parameters.items()), ["utm_*"])


@given(word, query, query)
def test_other_parameters_count(path, one, other):
    assert (identity(address(path, one.items())) == identity(address(path, other.items()))) == (one == other)


@given(st.text(st.sampled_from("ab/.:?#&=!@[]\\ é\n") | st.characters(), max_size=30))
def test_whatever_resolves_is_a_settled_web_address(reference):
    url = resolve(reference, "https://shop.test/a/b?c=d")
    if url is not None:
        assert split(url).scheme in ("http", "https")
        assert resolve(url) == url
        assert identity(identity(url)) == identity(url)


def test_remembering_links_across_pages_changes_none():
    bases = ["http://a/b/c?x=/y", "http://a/b/d#/e/f", "http://a/b/", "http://a/e", "https://u:p@a/b/c"]
    references = ["g", "g/h?i", "../g", ".", "..", "?q", "#top", "", " ", "/g", "//g", "http:g", "http:?q", "g:h"]
    for base in bases:
        assert list(map(resolver(base), references)) == [resolve(one, base) for one in references]
