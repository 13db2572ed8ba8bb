"""Sending one request with a browser's TLS and HTTP/2 profile, through curl-cffi."""

import asyncio
import os
import re
from functools import cached_property

from curl_cffi import AsyncCurl, Curl, CurlECode, CurlError, CurlHttpVersion, CurlInfo, CurlMOpt, CurlOpt
from curl_cffi.curl import CURL_WRITEFUNC_ERROR
from curl_cffi.requests.impersonate import resolve_latest_browser_type

from spa_crawler.errors import FetchError, UsageError
from spa_crawler.fetchers import faults, transport
from spa_crawler.fetchers.guard import Guard, endpoint
from spa_crawler.fetchers.reply import Reply
from spa_crawler.fetchers.transport import Hop

_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})")
_DRAINED_BYTES = 65_536  # Reading this much of an unwanted body is cheaper than a new connection.
_NO_CONNECTION = {
    CurlECode.COULDNT_RESOLVE_PROXY: "the name was not found",
    CurlECode.COULDNT_RESOLVE_HOST: "the name was not found",
    CurlECode.COULDNT_CONNECT: "could not connect",
    CurlECode.OPERATION_TIMEDOUT: "timed out",
}
_SOCKS_HOST_FAULTS = range(17, 26)  # CURLPX_REPLY_*: the proxy took the request and could not serve it.


class CurlTransport:
    def __init__(self, guard: Guard, browser: str) -> None:
        self._guard = guard
        self._profile: str = resolve_latest_browser_type(browser)  # type: ignore[no-untyped-call]
        if Curl().impersonate(self._profile) != 0:
            raise UsageError(f'http.impersonate: curl-cffi has no profile "{browser}". Use chrome, firefox or safari.')

    async def send(self, hop: Hop, proxy: str | None, reply: Reply) -> None:
        pins = [] if proxy else await self._pins(hop.url, hop.connect_timeout)
        curl, transfer = Curl(cacert=os.environ.get("SSL_CERT_FILE", "")), _Transfer(reply)
        try:
            curl.impersonate(self._profile)
            for option, value in _options(hop, proxy, pins, transfer).items():
                curl.setopt(option, value)
            try:
                await self._multi.add_handle(curl)
            finally:
                self._multi.remove_handle(curl)
            transfer.finish()
        except CurlError as error:
            if not transfer.stopped:
                raise _translate(error, curl, hop.url, proxy) from None
        finally:
            curl.close()

    async def aclose(self) -> None:
        if (multi := self.__dict__.pop("_multi", None)) is not None:
            await multi.close()

    @cached_property
    def _multi(self) -> AsyncCurl:
        multi = AsyncCurl()
        multi.setopt(CurlMOpt.MAXCONNECTS, transport.MOST_IDLE_CONNECTIONS)  # type: ignore[no-untyped-call]
        return multi

    async def _pins(self, url: str, timeout: float) -> list[str]:
        """Hand curl the guard's addresses, so that it makes no DNS query of its own."""
        host, port = endpoint(url)
        try:
            addresses = await asyncio.wait_for(self._guard.addresses(url), timeout)
        except OSError as error:
            raise faults.host_unreachable(url, faults.cause_of(error)) from None
        if addresses == [host] or ":" in host:
            return []
        return [f"{host}:{port}:{','.join(f'[{address}]' if ':' in address else address for address in addresses)}"]


class _Transfer:
    """Passes curl's callbacks on to a Reply. curl-cffi raises their errors from the transfer."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._status = 0
        self._headers: list[tuple[bytes, bytes]] = []
        self._wants_body: bool | None = None
        self.stopped = False

    def on_header(self, line: bytes) -> int:
        if self._status < 200 and (found := _STATUS_LINE.match(line)):  # It may follow a 1xx.
            self._status, self._headers = int(found[1]), []
        elif b":" in line:
            name, _, value = line.partition(b":")
            self._headers.append((name, value.strip()))
        elif not line.strip() and self._status >= 200 and self._wants_body is None:
            self._wants_body = self._reply.begin(self._status, self._headers)
            length = self._reply.headers.get("content-length", "")
            self.stopped = not self._wants_body and not (length.isdecimal() and float(length) <= _DRAINED_BYTES)
        return CURL_WRITEFUNC_ERROR if self.stopped else len(line)

    def on_body(self, chunk: bytes) -> int:
        if self._wants_body:
            self.stopped = not self._reply.feed(chunk)
        return CURL_WRITEFUNC_ERROR if self.stopped else len(chunk)

    def finish(self) -> None:
        if self._wants_body is None:
            raise faults.cut_off("the connection ended before the reply did")
        self._reply.end()


def _options(hop: Hop, proxy: str | None, pins: list[str], transfer: _Transfer) -> dict[CurlOpt, object]:
    headers = [f"{name}: {value}" if value else f"{name};" for name, value in hop.headers.items()]
    if any(character in header for header in headers for character in "\r\n\0"):
        raise faults.unsendable()
    options: dict[CurlOpt, object] = {
        CurlOpt.URL: hop.url,
        CurlOpt.PATH_AS_IS: 1,
        CurlOpt.HTTPHEADER: [header.encode() for header in (*headers, "Expect:")],
        CurlOpt.HTTP_CONTENT_DECODING: 0,
        CurlOpt.HEADERFUNCTION: transfer.on_header,
        CurlOpt.WRITEFUNCTION: transfer.on_body,
        CurlOpt.CONNECTTIMEOUT_MS: max(1, int(hop.connect_timeout * 1000)),
        CurlOpt.RESOLVE: pins,
        # Empty values keep curl from reading the environment's proxy settings.
        CurlOpt.PROXY: (proxy or "").replace("socks5:", "socks5h:", 1).replace("socks4:", "socks4a:", 1),
        CurlOpt.NOPROXY: "",
        CurlOpt.SUPPRESS_CONNECT_HEADERS: 1,
    }
    if hop.url.startswith("http:"):
        options[CurlOpt.HTTP_VERSION] = CurlHttpVersion.V1_1  # No browser asks to upgrade to HTTP/2.
    if hop.body is not None:
        options |= {CurlOpt.POSTFIELDS: hop.body, CurlOpt.POSTFIELDSIZE: len(hop.body)}
    if hop.method != "GET" or hop.body is not None:
        options |= {CurlOpt.CUSTOMREQUEST: hop.method}
    if hop.method == "HEAD":
        options |= {CurlOpt.NOBODY: 1}
    return options


def _translate(error: CurlError, curl: Curl, url: str, proxy: str | None) -> FetchError:
    code = CurlECode(error.code)
    tunnel = curl.getinfo(CurlInfo.HTTP_CONNECTCODE)
    if proxy and isinstance(tunnel, int) and tunnel >= 300:
        return faults.proxy_refused(proxy, url, tunnel)
    if code == CurlECode.PEER_FAILED_VERIFICATION:
        if proxy and proxy.startswith("https") and not tunnel:
            return faults.proxy_unreachable(proxy, "its certificate is not trusted")
        return faults.bad_certificate(url, "it is not trusted, out of date or for another name")
    if proxy and code == CurlECode.PROXY:
        if curl.getinfo(CurlInfo.PROXY_ERROR) in _SOCKS_HOST_FAULTS:
            return faults.host_unreachable(url, "the proxy could not connect")
        return faults.proxy_unreachable(proxy, "it refused the request; check `proxy`")
    if proxy and code == CurlECode.OPERATION_TIMEDOUT and curl.getinfo(CurlInfo.LOCAL_PORT) not in (0, -1):
        return faults.timed_out_at_proxy(url)
    if cause := _NO_CONNECTION.get(code):
        return faults.proxy_unreachable(proxy, cause) if proxy and not tunnel else faults.host_unreachable(url, cause)
    if code == CurlECode.SSL_CONNECT_ERROR:
        return faults.host_unreachable(url, "TLS failed")
    if code == CurlECode.URL_MALFORMAT:
        return faults.unsendable()
    return faults.cut_off(code.name.lower().replace("_", " "))
