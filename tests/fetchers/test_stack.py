from spa_crawler.fetchers import Request
from tests.fetchers.parts import client


async def test_a_download_is_a_plain_request_with_the_pages_cookies(server):
    server.html("/", "<script>document.cookie = 'pass=given'</script><a href='/list.pdf'>list</a>")
    server.file("/list.pdf", b"%PDF", "application/pdf")
    rules = [{"fields": {"list": {"css": "a", "attr": "href", "type": "file"}}}]
    async with client("browser", server.url, rules=rules) as site:
        assert (await site.get(server.url)).rendered
        download = await site.fetcher.fetch(Request(f"{server.url}/list.pdf", kind="file"))
    assert (download.mode, download.body) == ("http", b"%PDF")
    assert server.asked("/list.pdf")[0].headers.get("Cookie") == "pass=given"


async def test_only_an_inspected_page_says_which_secrets_it_met(server):
    server.html("/", "ok", headers={"Set-Cookie": "fresh=two; Path=/"})
    state = {"cookies": [{"name": "session", "value": "one", "domain": "127.0.0.1"}]}
    async with client("http", server.url, headers={"Authorization": "Bearer three"}) as site:
        await site.fetcher.adopt(state)
        inspected, plain = await site.get(server.url, inspect=True), await site.get(server.url)
    assert (inspected.session, inspected.credentials) == (state, ("one", "two", "three"))
    assert (plain.session, plain.credentials) == (None, ())
