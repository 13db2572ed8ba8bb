"""The fetcher that makes plain requests, following redirects one admitted hop at a time."""

import asyncio
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

from spa_crawler.errors import Fault, FetchError, Refused, UsageError
from spa_crawler.fetchers import faults
from spa_crawler.fetchers.credentials import basic_auth, split_credentials
from spa_crawler.fetchers.network import Network
from spa_crawler.fetchers.protocol import Request
from spa_crawler.fetchers.proxies import GATEWAY_STATUSES
from spa_crawler.fetchers.reply import Reply
from spa_crawler.fetchers.transport import AiohttpTransport, Hop, Transport
from spa_crawler.limits import MAX_CONNECT_SECONDS, MAX_URL_LENGTH
from spa_crawler.model import Exchange, Page
from spa_crawler.urls import resolve

_ROBOTS_REDIRECTS = 5  # The least that RFC 9309 asks for.


class HttpFetcher:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._transport = _transport_for(network)
        locale = network.rules.browser.locale or "en-US"
        self._headers = {"User-Agent": network.user_agent, "Accept-Language": locale}

    async def fetch(self, request: Request) -> Page:
        url, method = resolve(request.url), request.method
        if url is None:
            raise Refused("not an http(s) URL", request.url)
        body = None if request.body is None else request.body.encode()
        most_hops = self._network.rules.redirects
        if request.kind == "robots":
            most_hops = max(most_hops, _ROBOTS_REDIRECTS)
        exchanges: list[Exchange] = []
        credentials: list[str] = []
        for hops in range(most_hops + 1):
            await request.admit(url if hops else request.url)
            hop = self._hop(request, url, method, body, {} if hops else request.headers)
            reply = await self._exchange(request, hop)
            content = reply.body
            if request.inspect:
                exchanges.append(
                    Exchange(hop.url, reply.status, method, "document", body or b"", reply.headers, content)
                )
                credentials += _credentials_in(hop, reply)
            if reply.location is None:
                return Page(
                    split_credentials(url)[0],
                    content,
                    reply.status,
                    reply.headers,
                    request.url,
                    responses=tuple(exchanges),
                    credentials=tuple(dict.fromkeys(credentials)),
                )
            url = _redirect_target(url, reply.location)
            if (reply.status == 303 and method != "HEAD") or (reply.status in (301, 302) and method == "POST"):
                method, body = "GET", None
        raise faults.too_many_redirects(most_hops)

    async def adopt(self, state: Mapping[str, Any]) -> None:
        """Use the cookies of a Playwright storage state in place of those gathered so far."""
        self._network.jar.clear()
        self._network.jar.adopt(state.get("cookies", ()))

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _hop(self, request: Request, url: str, method: str, body: bytes | None, extra: Mapping[str, str]) -> Hop:
        address, credentials = split_credentials(url.partition("#")[0])
        own = {"Authorization": basic_auth(credentials)} if credentials else {}
        if body is not None:
            own["Content-Type"] = "application/json"
        if request.kind == "page" and (body is not None or (request.rule and request.rule.via)):
            own["Accept"] = "application/json, */*;q=0.8"  # Some APIs answer a browser with an HTML view.
        headers = _merged(self._headers, own, self._network.headers_for(address), extra)
        if cookie := self._network.jar.header(address, self._network.cookies_for(address), headers.get("Cookie", "")):
            headers["Cookie"] = cookie
        return Hop(address, method, headers, body, min(MAX_CONNECT_SECONDS, 0.8 * request.timeout))

    async def _exchange(self, request: Request, hop: Hop) -> Reply:
        send, proxies = partial(self._send, request, hop), self._network.proxies
        if proxies:  # Inside a tunnel, every reply is the host's own.
            reply = await proxies.attempt(send, lambda got: hop.url.startswith("http:") and _may_be_proxys(got))
        else:
            reply = await send(None)
        if reply.cookies:
            self._network.jar.keep(hop.url, reply.cookies)
        return reply

    async def _send(self, request: Request, hop: Hop, proxy: str | None) -> Reply:
        reply = Reply(request)
        try:
            async with asyncio.timeout(request.timeout):
                await self._network.guard.check_spelling(hop.url)
                await self._transport.send(hop, proxy, reply)
        except TimeoutError:
            raise faults.timed_out(request.timeout) from None
        if proxy and reply.status == 407:
            raise faults.proxy_refused(proxy, hop.url, reply.status)
        return reply


def _transport_for(network: Network) -> Transport:
    browser = network.rules.http.impersonate
    if not browser:
        return AiohttpTransport(network.guard)
    if find_spec("curl_cffi") is None:
        raise UsageError("http.impersonate needs curl-cffi. Install it with: pip install 'spa-crawler[impersonate]'")
    from spa_crawler.fetchers.impersonate import CurlTransport

    return CurlTransport(network.guard, browser)


def _credentials_in(hop: Hop, reply: Reply) -> list[str]:
    """What a page might echo, for a fixture to hide."""
    pairs = [*hop.headers.get("Cookie", "").split(";"), *(line.partition(";")[0] for line in reply.cookies)]
    tokens = [value.rpartition(" ")[2] for name, value in hop.headers.items() if name.lower() == "authorization"]
    return [*filter(None, (pair.partition("=")[2].strip() for pair in pairs)), *tokens]


def _may_be_proxys(reply: Reply) -> bool:
    return reply.status in GATEWAY_STATUSES and "retry-after" not in reply.headers


def _merged(defaults: dict[str, str], *layers: Mapping[str, str]) -> dict[str, str]:
    """Later headers replace earlier ones, whatever their case, and keep the earlier spelling."""
    headers = defaults.copy()
    for layer in layers:
        for name, value in layer.items():
            known = (other for other in (*headers, "Cookie") if other.lower() == name.lower())
            headers[next(known, name)] = value
    return headers


def _redirect_target(url: str, location: str) -> str:
    target = resolve(location, url)
    if target is None:
        raise Refused("redirect to no http(s) URL", location[:200])
    if len(target) > MAX_URL_LENGTH:
        raise FetchError("URL too long", f"a redirect's target is over {MAX_URL_LENGTH} characters", Fault.LASTING)
    _, mark, fragment = url.partition("#")
    return target if "#" in target else f"{target}{mark}{fragment}"
