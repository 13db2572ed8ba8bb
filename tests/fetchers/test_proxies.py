import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.errors import FetchError
from spa_crawler.fetchers.proxies import FIRST_REST, Proxies
from tests.fetchers.parts import PLAIN, client, closed_port, listening, proxy

both = pytest.mark.parametrize("way", PLAIN)


@given(st.sets(st.sampled_from("abcde"), max_size=4))
def test_working_proxies_share_the_load_evenly(dead):
    proxies = Proxies("abcde")
    for url in dead:
        proxies.failed(url)
    alive = sorted(set("abcde") - dead)
    assert [proxies.next() for _ in alive * 3] == alive * 3


def test_a_rest_ends_and_doubles_with_each_new_failure():
    now = [0]
    proxies = Proxies("ab", lambda: now[0])

    def in_use(at):
        now[0] = at * FIRST_REST
        return {proxies.next(), proxies.next()}

    proxies.failed("a")
    proxies.failed("a")
    assert (in_use(0.9), in_use(1)) == ({"b"}, {"a", "b"})
    proxies.failed("a")
    assert (in_use(2.9), in_use(3)) == ({"b"}, {"a", "b"})


@both
@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
async def test_tls_through_each_kind_of_proxy(way, scheme, new_server, tls, trusted):
    secure = new_server(ssl_context=tls)
    secure.html("/", "<h1>secure</h1>")
    async with (
        proxy(scheme, ssl=tls if scheme == "https" else None) as through,
        client(way, secure.url, proxy=through.url) as site,
    ):
        assert b"secure" in (await site.get(secure.url)).body
    assert through.asked == [f"127.0.0.1:{secure.port}"]
    assert "Proxy-Authorization" not in secure.seen[0].headers


@both
@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_the_error_says_whether_host_or_proxy_failed(way, scheme, new_server, tls):
    untrusted = new_server(ssl_context=tls)
    async with proxy(scheme) as good, proxy(scheme, "wrong-password") as wrong, closed_port() as dead:
        for through, url, reason in [
            (good.url, f"https://{dead}/", "host unreachable"),
            (good.url, untrusted.url, "bad certificate"),
            (wrong.url, untrusted.url, "proxy unreachable"),
            (f"{scheme}://bob:some-password@{dead}", untrusted.url, "proxy unreachable"),
        ]:
            async with client(way, url, proxy=through) as site:
                with pytest.raises(FetchError, match=reason) as caught:
                    await site.get(url)
            assert "-password" not in repr(caught.value)


@both
@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_tunnel_that_never_opens_is_not_blamed_on_the_proxy(way, scheme, server):
    async with (
        listening(lambda reader, writer: reader.read()) as port,
        client(way, server.url, proxy=f"{scheme}://127.0.0.1:{port}") as site,
    ):
        with pytest.raises(FetchError) as caught:
            await site.get(server.url.replace("http", "https"), timeout=0.4)
    assert caught.value.reason in ("host unreachable", "timeout")


@both
async def test_a_gateway_error_through_every_proxy_is_the_sites(way, server):
    server.html("/", "down", status=502)
    async with (
        proxy() as one,
        proxy() as two,
        proxy() as three,
        client(way, server.url, proxy=[one.url, two.url, three.url]) as site,
    ):
        assert (await site.get(server.url)).status == 502
    assert len(server.seen) == 2


@both
@pytest.mark.parametrize("last_words", [b"", b"HTTP/1.1 502 No\r\nContent-Length: 0\r\n\r\n"], ids=["none", "502"])
async def test_a_broken_proxy_is_rested_once_another_gets_through(way, server, last_words):
    calls = []

    async def hang_up(reader, writer):
        calls.append((await reader.readuntil(b"\r\n\r\n")).splitlines()[0])
        writer.write(last_words)

    async with (
        listening(hang_up) as port,
        proxy() as good,
        client(way, server.url, proxy=[f"http://127.0.0.1:{port}", good.url]) as site,
    ):
        await site.get(f"{server.url}/0")
        await asyncio.gather(*(site.get(f"{server.url}/{number}") for number in range(1, 5)))
    assert len(good.asked) == 5
    assert set(calls) == {f"GET {server.url}/0 HTTP/1.1".encode()}
