"""The browser's connections, made through the relay."""

import asyncio
import os
import socket
import ssl
from contextlib import aclosing

import pytest
from aiohttp import web
from python_socks.async_.asyncio.v2 import Proxy as SocksClient

from spa_crawler.fetchers.network import Network
from spa_crawler.rules import Scope, parse
from tests.fetchers.parts import client, proxy

# It does not resolve, so it counts as public and keeps the guard on. It is never requested.
PUBLIC_START = "http://shop.example/"


async def echo(request):
    return web.Response(text=str(len(await request.read())))


async def greet(request):
    channel = web.WebSocketResponse()
    await channel.prepare(request)
    await channel.send_str("hello")
    await channel.receive()
    return channel


@pytest.mark.parametrize("proxied", [False, True])
async def test_a_page_reaches_named_hosts_and_nothing_else(server, new_server, proxied):
    inside = new_server()
    server.handle("/echo", echo)
    server.handle("/socket", greet)
    server.html(
        "/",
        """<body><script>
        const hear = url => new Promise(done => {
          const socket = new WebSocket(url.replace("http", "ws"))
          socket.onmessage = event => done(event.data)
          socket.onerror = () => done("refused")
        })
        const ask = `fetch("INSIDE/worker", {mode: "no-cors"}).then(() => "reached", () => "refused").then(postMessage)`
        const worker = new Worker(URL.createObjectURL(new Blob([ask])))
        Promise.all([
          fetch("/echo", {method: "POST", body: "x".repeat(500000)}).then(reply => reply.text()),
          hear(location.origin + "/socket"),
          hear("INSIDE/socket"),
          fetch("INSIDE/api", {mode: "no-cors"}).then(() => "reached", () => "refused"),
          new Promise(done => worker.onmessage = event => done(event.data)),
        ]).then(results => document.body.insertAdjacentHTML("beforeend", `<h1>${results.join(" ")}</h1>`))
        </script>""".replace("INSIDE", inside.url),
    )
    (rule,) = parse({"start": server.url, "rules": [{"wait": "h1"}]}).rules
    async with (
        proxy() as through,
        client("browser", [PUBLIC_START, server.url], **({"proxy": through.url} if proxied else {})) as site,
    ):
        page = await site.get(server.url, rule=rule)
    assert b"<h1>500000 hello refused refused refused</h1>" in page.body
    assert (inside.seen, bool(through.asked)) == ([], proxied)


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
async def test_tls_is_tunnelled_through_each_kind_of_proxy(scheme, new_server, tls, trusted):
    secure = new_server(ssl_context=tls)
    secure.html("/", "<h1>secure</h1>")
    async with proxy(scheme, ssl=tls if scheme == "https" else None) as through:
        rules = parse({"start": f"https://localhost:{secure.port}/", "proxy": through.url})
        async with aclosing(Network(rules, Scope(rules))) as network:
            relay = SocksClient.from_url((await network.browser_proxy())["server"], rdns=True)
            stream = await relay.connect("localhost", secure.port)
            await stream.writer.start_tls(ssl.create_default_context(), server_hostname="127.0.0.1")
            stream.writer.write(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert (await stream.reader.readuntil(b"</h1>")).endswith(b"<h1>secure</h1>")
            stream.writer.close()
    assert through.asked == [f"localhost:{secure.port}"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a socket to another user")
@pytest.mark.parametrize(("owner", "answer"), [(0, b"\x05\x00"), (4242, b"")])
async def test_only_our_own_user_is_served(server, owner, answer):
    rules = parse({"start": server.url, "proxy": server.url})
    async with aclosing(Network(rules, Scope(rules))) as network:
        port = int((await network.browser_proxy())["server"].rpartition(":")[2])
        connection = socket.socket()
        os.fchown(connection.fileno(), owner, -1)
        connection.connect(("127.0.0.1", port))
        reader, writer = await asyncio.open_connection(sock=connection)
        if answer:
            writer.write(b"\x05\x01\x00")
        assert await asyncio.wait_for(reader.read(2), 30) == answer
        writer.close()


async def test_a_private_crawl_without_a_proxy_needs_no_relay(server):
    rules = parse({"start": server.url})
    assert await Network(rules, Scope(rules)).browser_proxy() is None
