"""What only plain requests do, through both transports."""

import asyncio
import gzip
import subprocess
import sys
import tracemalloc
import zlib
from functools import cache
from importlib import import_module
from types import SimpleNamespace

import brotli
import h2.config
import h2.connection
import h2.events
import psutil
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler.errors import Fault, FetchError, UsageError
from spa_crawler.fetchers import Request, transport
from spa_crawler.fetchers.cookies import Cookies
from spa_crawler.fetchers.reply import Reply
from spa_crawler.fetchers.stack import build_fetcher
from spa_crawler.limits import MAX_REPLY_BYTES, MAX_ROBOTS_BYTES
from spa_crawler.rules import parse
from tests.fetchers.parts import PLAIN, client, listening, replying

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
both = pytest.mark.parametrize("way", PLAIN)
PACKERS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "br": lambda data: brotli.compress(data, quality=2),
    "zstd": zstd.compress,
}


def receive(encoding, chunks):
    reply = Reply(Request("http://shop.example/"))
    reply.begin(200, [(b"Content-Encoding", encoding.encode())])
    for chunk in chunks:
        reply.feed(chunk)
    reply.end()
    return reply.body


@given(st.sampled_from(sorted(PACKERS)), st.binary(max_size=200), st.integers(1, 40), st.integers(1, 20_000))
def test_a_body_decodes_however_it_is_split(encoding, seed, step, repeats):
    packed = PACKERS[encoding](seed * repeats)
    assert receive(encoding, [packed[at : at + step] for at in range(0, len(packed), step)]) == seed * repeats


@given(st.sampled_from(sorted(PACKERS)), st.binary(min_size=1, max_size=200), st.data())
def test_a_truncated_body_is_a_passing_fault(encoding, content, data):
    packed = PACKERS[encoding](content)
    with pytest.raises(FetchError) as caught:
        receive(encoding, [packed[: data.draw(st.integers(1, len(packed) - 1))]])
    assert caught.value.fault is Fault.PASSING


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(b"one ") + gzip.compress(b"two") + b"\n"),
        ("zstd", zstd.compress(b"one ") + zstd.compress(b"two")),
        ("deflate", zlib.compress(b"one two", wbits=-15)),
        ("GZIP, br", brotli.compress(gzip.compress(b"one two"))),
        ("utf-8", b"one two"),
    ],
    ids=["members", "frames", "raw", "stacked", "unknown"],
)
def test_encodings_as_servers_really_send_them(encoding, body):
    assert receive(encoding, [body]) == b"one two"


@cache
def bomb(encoding):
    return PACKERS[encoding](bytes(4 * MAX_REPLY_BYTES))


@pytest.mark.parametrize("encoding", ["gzip", "br", "zstd"])
def test_a_bomb_is_refused_in_bounded_memory(encoding):
    packed = bomb(encoding)
    tracemalloc.start()
    try:
        with pytest.raises(FetchError, match="too large") as caught:
            receive(encoding, [packed])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert caught.value.fault is Fault.LASTING
    assert peak < 3 * MAX_REPLY_BYTES


@both
async def test_oversized_and_broken_replies(way, server):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
    async with client(way, server.url) as site:
        for raw, reason in [
            (head + b"Content-Encoding: zstd\r\n\r\n" + bomb("zstd"), "reply too large"),
            (head + b"Content-Length: 9999999999\r\n\r\n", "reply too large"),
            (head + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"<p>text" * 99)[:-12], "broken reply"),
            (head + b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n", "broken reply"),
            (head, "broken reply"),
            (b"SSH-2.0\r\n\r\n", "broken reply"),
            (b"", "broken reply"),
        ]:
            async with replying(raw) as url:
                with pytest.raises(FetchError, match=reason):
                    await site.get(url)


@both
async def test_robots_txt_is_cut_at_its_limit_and_followed_five_hops(way, server):
    for hop in range(5):
        server.redirect(f"/{hop}", f"/{hop + 1}")
    server.file("/5", gzip.compress(b"#" * 3 * MAX_ROBOTS_BYTES), "text/plain", headers={"Content-Encoding": "gzip"})
    async with client(way, server.url, redirects=0) as site:
        assert (await site.get(f"{server.url}/0", kind="robots")).body == b"#" * MAX_ROBOTS_BYTES


@both
@pytest.mark.parametrize(("status", "kept"), [(302, False), (303, False), (307, True), (308, True)])
async def test_a_post_is_redirected_as_in_a_browser(way, server, status, kept):
    async def echo(request):
        return web.Response(text=f"{request.method} {request.headers.get('Content-Type')} {await request.text()}")

    server.redirect("/api", "/echo", status)
    server.handle("/echo", echo)
    async with client(way, server.url) as site:
        page = await site.get(f"{server.url}/api", method="POST", body='{"q": "é"}')
    assert page.body.decode() == ('POST application/json {"q": "é"}' if kept else "GET None ")


@both
async def test_request_headers_go_to_the_first_hop_only(way, server):
    server.handle("/same", lambda request: web.Response(status=304, headers={"Content-Encoding": "gzip"}))
    server.redirect("/moved", "/new")
    async with client(way, server.url, headers={"user-agent": "Typed/1", "cookie": "a=1"}, cookies={"b": "2"}) as site:
        assert (await site.get(f"{server.url}/same", headers={"If-None-Match": '"1"'})).status == 304
        await site.get(f"{server.url}/moved", headers={"If-None-Match": '"1"'})
    assert [seen.headers.get("If-None-Match") for seen in server.seen] == ['"1"', '"1"', None]
    assert server.seen[0].headers.getall("User-Agent") == ["Typed/1"]
    assert server.seen[0].headers.getall("Cookie") == ["a=1; b=2"]


@pytest.mark.parametrize("pair", ['a="x y"', 'a={"k":"c d"}', "a=50%25%", "a/b c=é", "version=2", "a=", "a=b==", 'a="'])
async def test_a_cookie_goes_back_as_it_came(pair, caplog):
    cookies = Cookies()
    cookies.keep("http://shop.example/a/b", [f"{pair}; Priority=High; Odd; Path=/", "gone=1; Max-Age=0", "junk"])
    assert (cookies.header("http://shop.example/c", {}), caplog.records) == (pair, [])
    assert cookies.header("http://www.shop.example/c", {}) == ""


@both
async def test_odd_bytes_in_headers(way, server):
    server.html("/caf%E9%20x", "<h1>found</h1>")
    raw = b"HTTP/1.1 302 Found\r\nSet-Cookie: n=caf\xe9\r\nSet-Cookie: =\x01\r\nLocation: %s/caf\xe9 x\r\n\r\n"
    async with replying(raw % server.url.encode()) as url, client(way, url) as site:
        assert b"found" in (await site.get(url)).body


@both
async def test_a_file_that_is_no_page_is_not_downloaded(way, server):
    reader = SimpleNamespace(can_read=lambda media_type: media_type == "text/html")
    server.file("/film", bytes(200_000), "Video/MP4; x=1")
    async with client(way, server.url) as site:
        page = await site.get(f"{server.url}/film", reader=reader)
        assert (page.status, page.media_type, page.body) == (200, "video/mp4", b"")
        assert (await site.get(f"{server.url}/film", reader=reader, kind="file")).body == bytes(200_000)


@both
async def test_waiting_for_a_turn_does_not_count_against_the_deadline(way, server):
    server.redirect("/a", "/b")
    async with client(way, server.url) as site:
        await site.get(server.url)
        page = await site.get(f"{server.url}/a", timeout=1, admit=lambda url: asyncio.sleep(1.1 if "/b" in url else 0))
    assert page.url == f"{server.url}/b"


@both
async def test_connections_are_reused_and_idle_ones_bounded(way, new_server, monkeypatch):
    monkeypatch.setattr(transport, "MOST_IDLE_CONNECTIONS", 3)
    servers = [new_server() for _ in range(10)]
    servers[0].handle("/port", lambda request: web.Response(text=str(request.transport.get_extra_info("peername"))))
    async with client(way, servers[0].url) as site:
        assert len({(await site.get(f"{servers[0].url}/port")).body for _ in range(5)}) == 1
        for each in servers:
            await site.get(each.url)
        await asyncio.sleep(0)
        ports = {each.port for each in servers}
        assert sum(each.raddr.port in ports for each in psutil.Process().net_connections() if each.raddr) <= 4


@both
async def test_the_environments_proxy_is_not_used(way, server, new_server, monkeypatch):
    monkeypatch.setenv("http_proxy", new_server().url)
    server.html("/", "direct")
    async with client(way, server.url) as site:
        assert b"direct" in (await site.get(server.url)).body


async def test_impersonation_speaks_http2(tls, trusted):
    async def serve(reader, writer):
        connection = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
        connection.initiate_connection()
        while data := await reader.read(65536):
            for event in connection.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    connection.send_headers(event.stream_id, [(":status", "200")])
                    order = b" ".join(name for name, _ in event.headers[:4])
                    connection.send_data(event.stream_id, order, end_stream=True)
            writer.write(connection.data_to_send())

    tls.set_alpn_protocols(["h2"])
    async with listening(serve, ssl=tls) as port, client("impersonate", f"https://127.0.0.1:{port}/") as site:
        assert (await site.get(f"https://127.0.0.1:{port}/")).body == b":method :authority :scheme :path"


def test_a_missing_extra_is_named_before_the_crawl(monkeypatch):
    monkeypatch.setitem(sys.modules, "curl_cffi", None)
    with pytest.raises(UsageError, match=r"pip install 'spa-crawler\[impersonate\]'"):
        build_fetcher(parse({"start": "http://127.0.0.1/", "http": {"impersonate": "chrome"}}))


def test_plain_requests_import_no_browser(server):
    program = f"""
import asyncio, sys
from tests.fetchers.parts import client
async def main():
    async with client("http", "{server.url}") as site:
        await site.get("{server.url}")
asyncio.run(main())
print(sorted({{"playwright", "curl_cffi"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
