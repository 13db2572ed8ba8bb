"""Fetchers, proxies and raw servers for these tests. All of them live on loopback."""

import asyncio
import base64
import socket
from contextlib import aclosing, asynccontextmanager, closing, suppress
from urllib.parse import quote, urlsplit

from spa_crawler.fetchers import Request
from spa_crawler.fetchers.stack import build_fetcher
from spa_crawler.rules import parse

USER, PASSWORD = "alice", "p@ss word/1"
PLAIN = ["http", "impersonate"]
ALL = [*PLAIN, "browser"]


class Client:
    def __init__(self, fetcher, mode):
        self.fetcher, self.mode = fetcher, mode

    async def get(self, url, **options):
        return await self.fetcher.fetch(Request(url, mode=self.mode, **options))


@asynccontextmanager
async def client(way, start, **settings):
    if way == "impersonate":
        settings["http"] = {"impersonate": "chrome"}
    async with aclosing(build_fetcher(parse({"start": start, **settings}))) as fetcher:
        yield Client(fetcher, "browser" if way == "browser" else "http")


@asynccontextmanager
async def listening(serve, **options):
    """Run `serve(reader, writer)` for each connection, and give the port."""
    tasks = []

    async def contained(reader, writer):
        with closing(writer), suppress(OSError, EOFError):
            await serve(reader, writer)

    def accept(reader, writer):
        tasks.append(asyncio.create_task(contained(reader, writer)))

    server = await asyncio.start_server(accept, "127.0.0.1", 0, **options)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def replying(raw):
    """The URL of a server that answers with these bytes and hangs up."""

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(raw)
        await writer.drain()

    async with listening(serve) as port:
        yield f"http://127.0.0.1:{port}/"


@asynccontextmanager
async def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


class Proxy:
    """Wants USER and PASSWORD. Whatever host is asked for, it connects only to that port on loopback."""

    def __init__(self):
        self.url = ""
        self.asked = []

    async def serve_http(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
        method, target, _ = first.split()
        token = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if not any(line.lower().startswith("proxy-authorization") and line.endswith(token) for line in lines):
            writer.write(b"HTTP/1.1 407 No\r\nProxy-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n")
            return
        self.asked.append(target)
        if method == "CONNECT":
            await self._join(reader, writer, int(target.rpartition(":")[2]), b"HTTP/1.1 200 OK\r\n\r\n", b"")
            return
        parts = urlsplit(target)
        kept = [line for line in lines if not line.lower().startswith(("proxy-", "connection"))]
        path = target.split(parts.netloc, 1)[1]
        head = "\r\n".join([f"{method} {path} HTTP/1.1", *kept, "Connection: close", "", ""])
        await self._join(reader, writer, parts.port, b"", head.encode())

    async def serve_socks(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1)
        await counted()
        writer.write(b"\x05\x02")
        await reader.readexactly(1)
        if (await counted(), await counted()) != (USER.encode(), PASSWORD.encode()):
            writer.write(b"\x01\x01")
            return
        writer.write(b"\x01\x00")
        is_name = (await reader.readexactly(4))[3] == 3
        host = (await counted()).decode() if is_name else socket.inet_ntoa(await reader.readexactly(4))
        port = int.from_bytes(await reader.readexactly(2))
        self.asked.append(f"{host}:{port}")
        await self._join(reader, writer, port, b"\x05\x00\x00\x01" + bytes(6), b"", b"\x05\x05\x00\x01" + bytes(6))

    async def _join(self, reader, writer, port, greeting, opening, apology=b"HTTP/1.1 502 No\r\n\r\n"):
        async def copy(source, sink):
            with closing(sink), suppress(OSError):
                while data := await source.read(65536):
                    sink.write(data)
                    await sink.drain()

        try:
            site_reader, site_writer = await asyncio.open_connection("127.0.0.1", port)
        except OSError:
            writer.write(apology)
            return
        writer.write(greeting)
        site_writer.write(opening)
        await asyncio.gather(copy(reader, site_writer), copy(site_reader, writer))


@asynccontextmanager
async def proxy(scheme="http", password=PASSWORD, **options):
    running = Proxy()
    async with listening(running.serve_socks if scheme == "socks5" else running.serve_http, **options) as port:
        running.url = f"{scheme}://{USER}:{quote(password, safe='')}@127.0.0.1:{port}"
        yield running
