"""Sending one request with aiohttp, and what any other transport must do."""

import socket
import ssl
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from spa_crawler.errors import FetchError
from spa_crawler.fetchers import faults
from spa_crawler.fetchers.guard import Guard, origin
from spa_crawler.fetchers.reply import ENCODINGS, Reply
from spa_crawler.limits import MAX_HEADER_BYTES

MOST_IDLE_CONNECTIONS = 128
_DEFAULT_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": ENCODINGS,
}


class Hop(NamedTuple):
    url: str  # With neither credentials nor a fragment.
    method: str
    headers: dict[str, str]
    body: bytes | None
    connect_timeout: float


class Transport(Protocol):
    async def send(self, hop: Hop, proxy: str | None, reply: Reply) -> None:
        """Send once and fill `reply`, with no redirect, cookie or decompression. Raises FetchError or Refused."""

    async def aclose(self) -> None: ...


class _BoundedConnector(aiohttp.TCPConnector):
    """aiohttp limits only the connections in use, and would keep an idle one to each of a thousand hosts."""

    def _release(self, key: Any, protocol: Any, *, should_close: bool = False) -> None:
        is_full = sum(map(len, self._conns.values())) >= MOST_IDLE_CONNECTIONS
        super()._release(key, protocol, should_close=should_close or is_full)


class _GuardedResolver(AbstractResolver):
    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.addresses(origin(host, port))
        ]

    async def close(self) -> None:
        pass


class AiohttpTransport:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}

    async def send(self, hop: Hop, proxy: str | None, reply: Reply) -> None:
        is_socks = proxy is not None and proxy.startswith("socks")
        try:
            response = await self._session(proxy).request(
                hop.method,
                _as_written(hop.url),
                headers=hop.headers,
                data=hop.body,
                allow_redirects=False,
                proxy=None if is_socks else proxy,
                ssl=self._tls if hop.url.startswith("https") or proxy else True,
                timeout=_timeouts(hop.connect_timeout, bool(proxy)),
            )
            try:
                if reply.begin(response.status, response.raw_headers):
                    while chunk := await response.content.readany():
                        if not reply.feed(chunk):
                            return
                    reply.end()
            finally:
                response.release()  # This closes a connection whose reply has not all come.
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            raise _translate(error, hop.url, proxy) from None  # The library's own text may hold credentials.
        except Exception as error:
            if proxy and is_socks and (fault := faults.of_socks(error, proxy, hop.url)):
                raise fault from None
            raise

    async def aclose(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.set_alpn_protocols(["http/1.1"])
        return context

    def _session(self, proxy: str | None) -> aiohttp.ClientSession:
        route = proxy if proxy is None or proxy.startswith("socks") else "http"
        if route not in self._sessions:
            self._sessions[route] = aiohttp.ClientSession(
                connector=self._connector(route),
                headers=_DEFAULT_HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                max_line_size=MAX_HEADER_BYTES,
                max_field_size=MAX_HEADER_BYTES,
                max_headers=512,
            )
        return self._sessions[route]

    def _connector(self, route: str | None) -> aiohttp.TCPConnector:
        if route is None:
            return _BoundedConnector(limit=0, resolver=_GuardedResolver(self._guard), use_dns_cache=False)
        if route == "http":
            return _BoundedConnector(limit=0, resolver=aiohttp.ThreadedResolver())
        from aiohttp_socks import ProxyConnector

        class BoundedSocksConnector(_BoundedConnector, ProxyConnector):
            pass

        return BoundedSocksConnector.from_url(route.replace("socks5h:", "socks5:", 1), rdns=True, limit=0)


@lru_cache(maxsize=64)
def _timeouts(to_connect: float, proxied: bool) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(connect=None if proxied else to_connect, sock_connect=to_connect)


def _as_written(url: str) -> URL:
    parsed = URL(url, encoded=True)
    if url.endswith("?") and not parsed.raw_query_string:  # yarl would drop the mark.
        return parsed.with_path(f"{parsed.raw_path}?", encoded=True)
    return parsed


def _translate(error: Exception, url: str, proxy: str | None) -> FetchError:
    if isinstance(error, aiohttp.ClientHttpProxyError) and proxy:
        return faults.proxy_refused(proxy, url, error.status)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        if proxy and error.host == URL(proxy).raw_host and error.port == URL(proxy).port:
            return faults.proxy_unreachable(proxy, faults.cause_of(error.certificate_error))
        return faults.bad_certificate(url, faults.cause_of(error.certificate_error))
    if isinstance(error.__cause__, ssl.SSLCertVerificationError):  # As it comes through SOCKS.
        return faults.bad_certificate(url, faults.cause_of(error.__cause__))
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        cause = faults.cause_of(getattr(error, "os_error", error))
        at_proxy = aiohttp.ClientProxyConnectionError | aiohttp.ClientConnectorDNSError | aiohttp.ConnectionTimeoutError
        if proxy and isinstance(error, at_proxy):
            return faults.proxy_unreachable(proxy, cause)
        return faults.host_unreachable(url, cause)
    if isinstance(error, ValueError):
        return faults.unsendable()
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        return faults.cut_off("it is not valid HTTP, or its headers are too long")
    return faults.cut_off("the connection ended before the reply did")
