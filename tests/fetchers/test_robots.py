import pytest

from spa_crawler.limits import MAX_ROBOTS_BYTES
from spa_crawler.politeness.robots import Robots, product_token

AGENT = "spa-crawler/0.1 (+https://crawler.example/)"


def read(text, agent=AGENT, status=200):
    return Robots.from_reply(status, text.encode() if isinstance(text, str) else text, agent)


def allows(robots, path):
    return robots.allows(f"https://shop.example{path}")


@pytest.mark.parametrize(
    ("agent", "token"),
    [
        (AGENT, "spa-crawler"),
        ("PriceBot", "pricebot"),
        ("Mozilla/5.0 (compatible; PriceBot/1.0; +https://bot.example/)", "pricebot"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; PriceBot/2.1) Chrome/150.0", "pricebot"),
        ("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/150.0 Safari/537.36 PriceBot/3", "pricebot"),
        ("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/150.0 Safari/537.36", "mozilla"),
    ],
)
def test_product_token(agent, token):
    assert product_token(agent) == token


@pytest.mark.parametrize(
    ("name", "ours"),
    [("SPA-Crawler", True), ("spa-crawler/2.0", True), ("spa", False), ("crawler", False), ("spa-crawler-x", False)],
)
def test_only_the_whole_token_picks_a_group(name, ours):
    robots = read(f"User-agent: *\nDisallow: /all\n\nUser-agent: {name}\nDisallow: /named")
    assert (allows(robots, "/all"), allows(robots, "/named")) == (ours, not ours)


def test_an_unknown_line_does_not_split_a_group():
    assert not allows(read("User-agent: spa-crawler\nColour: blue\nUser-agent: other\nDisallow: /"), "/a")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(encoding, newline):
    lines = ["User-agent:\u00a0*", "Disallow: /café # no", "Allow: /café/menu", "Sitemap: https://shop.example/m.xml"]
    robots = read(newline.join(lines).encode(encoding))
    assert [allows(robots, path) for path in ("/caf%C3%A9/x", "/caf%C3%A9/menu", "/")] == [False, True, True]
    assert robots.sitemaps == ["https://shop.example/m.xml"]


@pytest.mark.parametrize("status", [301, 401, 403, 404, 410])
def test_an_unavailable_file_allows_everything(status):
    assert allows(read("User-agent: *\nDisallow: /", status=status), "/a")


@pytest.mark.parametrize(
    ("text", "delay"), [("2", 2), ("0.5", 0.5), ("0", None), ("-1", None), ("nan", None), ("inf", None), ("x", None)]
)
def test_crawl_delay(text, delay):
    assert read(f"User-agent: *\nCrawl-delay: {text}\nUser-agent: other\nCrawl-delay: 9").delay == delay


def test_the_line_that_the_limit_cuts_is_dropped():
    head, cut = b"User-agent: *\nDisallow: /a\n#", b"\nDisallow: /"
    robots = read(head.ljust(MAX_ROBOTS_BYTES - len(cut)) + cut + b"private\n")
    assert (allows(robots, "/a"), allows(robots, "/b")) == (False, True)
