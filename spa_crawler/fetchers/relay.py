"""A SOCKS5 server on loopback, through which the browser makes every connection.

Frames, workers, popups and WebSockets all pass here, and the address that the guard approved is the one connected to.
It also takes the rule set's proxies in turn, and keeps their credentials from the browser.
Chromium gives a SOCKS server no password, so other users of the machine are told by who owns their socket.
"""

import asyncio
import re
import socket
import ssl
from collections.abc import Awaitable, Coroutine
from contextlib import ExitStack, closing, suppress
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from aiohappyeyeballs import start_connection

from spa_crawler.errors import FetchError, Refused
from spa_crawler.fetchers import faults, peers
from spa_crawler.fetchers.credentials import basic_auth, split_credentials
from spa_crawler.fetchers.guard import Endpoint, Guard, endpoint, origin
from spa_crawler.fetchers.proxies import GATEWAY_STATUSES, Proxies
from spa_crawler.limits import MAX_CONNECT_SECONDS, MAX_HEADER_BYTES, MAX_REPLY_BYTES
from spa_crawler.urls import resolve

_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_DENIED = b"\x05\x02\x00\x01" + bytes(6)
_TLS_HANDSHAKE = b"\x16"
_STATUS = re.compile(rb"HTTP/\S+ (\d{3})")
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_CONNECTION = re.compile(rb"\r\nconnection:[^\r]*", re.IGNORECASE)
_BROKEN = (OSError, EOFError, asyncio.LimitOverrunError, ValueError)
_MOST_PROBLEMS = 1024

T = TypeVar("T")


class _Stream(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


class Relay:
    def __init__(self, guard: Guard, proxies: Proxies, timeout: float) -> None:
        self._guard = guard
        self._proxies = proxies
        self._patience = min(MAX_CONNECT_SECONDS, 0.4 * timeout) if proxies else MAX_CONNECT_SECONDS
        self._problems: dict[Endpoint, FetchError | Refused] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self._checks_peers = peers.can_tell(self._listener)
        self._server = asyncio.create_task(
            asyncio.start_server(self._accept, sock=self._listener, limit=MAX_HEADER_BYTES, backlog=512)
        )
        self.url = f"socks5://127.0.0.1:{self._listener.getsockname()[1]}"

    def explain(self, url: str) -> FetchError | Refused | None:
        """Why the last connection to this URL's host failed, which the browser is not told."""
        problem = self._problems.get(endpoint(url))
        if isinstance(problem, Refused):
            return Refused(problem.reason, url)
        return problem and FetchError(problem.reason, problem.detail, problem.fault)

    async def aclose(self) -> None:
        (await self._server).close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = writer.get_extra_info("peername")
        if self._checks_peers and not (peer and peers.is_ours(peer, writer.get_extra_info("sockname"))):
            writer.close()
            return
        task = asyncio.create_task(self._serve(_Stream(reader, writer)))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, browser: _Stream) -> None:
        with closing(browser.writer), suppress(*_BROKEN):
            url = await _read_target(browser)
            try:
                await (self._through_proxy if self._proxies else self._direct)(browser, url)
            except (FetchError, Refused) as problem:
                if len(self._problems) >= _MOST_PROBLEMS:
                    self._problems.clear()
                self._problems[endpoint(url)] = problem.with_traceback(None)

    async def _direct(self, browser: _Stream, url: str) -> None:
        site = await _answer(browser, self._connect(url))
        self._problems.pop(endpoint(url), None)
        with closing(site.writer):
            await _first_of(_copy(browser, site), _copy(site, browser))

    async def _connect(self, url: str) -> _Stream:
        port = endpoint(url)[1]
        try:
            async with asyncio.timeout(self._patience):
                targets: list[Any] = [
                    (socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))
                    for address in await self._guard.addresses(url)
                ]
                connected = await start_connection(targets, happy_eyeballs_delay=0.25)
                connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return _Stream(*await asyncio.open_connection(sock=connected))
        except OSError as error:
            raise faults.host_unreachable(url, faults.cause_of(error)) from None

    async def _through_proxy(self, browser: _Stream, url: str) -> None:
        await _answer(browser, self._guard.check(url))
        opening = await browser.reader.readexactly(1)
        if opening != _TLS_HANDSHAKE:
            opening += await browser.reader.readuntil(b"\r\n\r\n")
        if opening == _TLS_HANDSHAKE or b"\r\nupgrade:" in opening.lower():
            site = await self._proxies.attempt(partial(self._tunnel, url))
            self._problems.pop(endpoint(url), None)
            with closing(site.writer):
                site.writer.write(opening)
                await _first_of(_copy(browser, site), _copy(site, browser))
            return
        # Many proxies tunnel only to port 443, so plain HTTP is forwarded, one request to a connection.
        length = int(found[1]) if (found := _LENGTH.search(opening)) else 0
        if length <= MAX_REPLY_BYTES:
            head = _CONNECTION.sub(b"", opening)[:-2] + b"Connection: close\r\n\r\n"
            request = head + await browser.reader.readexactly(length)
            await _first_of(self._forward(browser, url, request), browser.reader.read(1))

    async def _forward(self, browser: _Stream, url: str, request: bytes) -> None:
        method, _, rest = request.partition(b" ")
        absolute = b"%s http://%s%s" % (method, _authority(url).removesuffix(":80").encode(), rest)

        async def send(proxy: str) -> tuple[_Stream, bytes]:
            if proxy.startswith("socks"):
                stream, head = await _ask(await self._tunnel(url, proxy), request)
            else:
                stream, head = await self._ask_proxy(proxy, absolute)
            opened.callback(stream.writer.close)
            return stream, head

        with ExitStack() as opened:
            site, head = await self._proxies.attempt(send, lambda got: _may_be_proxys(got[1]))
            self._problems.pop(endpoint(url), None)
            browser.writer.write(head)
            await _copy(site, browser)

    async def _tunnel(self, url: str, proxy: str) -> _Stream:
        if proxy.startswith("socks"):
            from python_socks.async_.asyncio.v2 import Proxy

            client = Proxy.from_url(proxy.replace("socks5h:", "socks5:", 1), rdns=True)
            try:
                stream = await client.connect(*endpoint(url), timeout=self._patience)
            except Exception as error:
                raise faults.of_socks(error, proxy, url) or faults.cut_off(faults.cause_of(error)) from None
            return _Stream(stream.reader, stream.writer)
        target = _authority(url)
        try:
            async with asyncio.timeout(1.25 * self._patience):
                site, head = await self._ask_proxy(
                    proxy, f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode()
                )
        except TimeoutError:
            raise faults.timed_out_at_proxy(url) from None
        if (status := _status(head)) != 200:
            site.writer.close()
            raise faults.proxy_refused(proxy, url, status)
        return site

    async def _ask_proxy(self, proxy: str, request: bytes) -> tuple[_Stream, bytes]:
        address, credentials = split_credentials(proxy)
        if credentials:
            request = request.replace(b"\r\n", f"\r\nProxy-Authorization: {basic_auth(credentials)}\r\n".encode(), 1)
        try:
            async with asyncio.timeout(self._patience):
                tls = self._tls if proxy.startswith("https") else None
                stream = _Stream(*await asyncio.open_connection(*endpoint(address), ssl=tls, limit=MAX_HEADER_BYTES))
        except OSError as error:
            raise faults.proxy_unreachable(proxy, faults.cause_of(error)) from None
        stream, head = await _ask(stream, request)
        if _status(head) == 407:
            stream.writer.close()
            raise faults.proxy_refused(proxy, address, 407)
        return stream, head

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()


async def _read_target(browser: _Stream) -> str:
    """Read a SOCKS5 greeting and request. Chromium always sends the host as text."""
    read = browser.reader.readexactly
    version, methods = await read(2)
    if version != 5:
        raise ValueError("not SOCKS5")
    await read(methods)
    browser.writer.write(b"\x05\x00")
    if await read(4) != b"\x05\x01\x00\x03":
        raise ValueError("not a request to connect to a named host")
    host = (await read((await read(1))[0])).decode("ascii").strip("[]")
    url = resolve(origin(host, int.from_bytes(await read(2))))
    if url is None:
        raise ValueError("not a host")
    return url


async def _answer(browser: _Stream, step: Awaitable[T]) -> T:
    """Tell the browser whether its connection is granted, by whether `step` succeeds."""
    try:
        result = await step
    except (FetchError, Refused):
        browser.writer.write(_DENIED)
        raise
    if not browser.writer.is_closing():
        browser.writer.write(_GRANTED)
    return result


async def _ask(stream: _Stream, request: bytes) -> tuple[_Stream, bytes]:
    """Send a request and read the head of its reply."""
    try:
        stream.writer.write(request)
        return stream, await stream.reader.readuntil(b"\r\n\r\n")
    except BaseException as error:
        stream.writer.close()
        if isinstance(error, _BROKEN):
            raise faults.cut_off("the connection ended before the reply did") from None
        raise


def _status(head: bytes) -> int:
    return int(found[1]) if (found := _STATUS.match(head)) else 0


def _may_be_proxys(head: bytes) -> bool:
    return _status(head) in GATEWAY_STATUSES and b"\r\nretry-after:" not in head.lower()


def _authority(url: str) -> str:
    host, port = endpoint(url)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


async def _copy(source: _Stream, sink: _Stream) -> None:
    while (data := await source.reader.read(2**18)) and not sink.writer.is_closing():
        sink.writer.write(data)
        await sink.writer.drain()


async def _first_of(*steps: Coroutine[Any, Any, Any]) -> None:
    """Run until one ends, and raise what it raised."""
    tasks = [asyncio.create_task(step) for step in steps]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
