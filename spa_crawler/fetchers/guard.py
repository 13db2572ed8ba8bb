"""Keeping a crawl of public sites away from this machine and its network."""

import asyncio
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from spa_crawler.errors import Refused
from spa_crawler.urls import resolve, split

PRIVATE = "private address"
_ANSWER_SECONDS = 60
_MOST_ANSWERS = 4096
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa", ".localdomain")
_ENDS_IN_IPV4 = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")]
_GLOBAL_IPV6 = ip_network("2000::/3")
_PROTOCOL_IPV4 = ip_network("192.0.0.0/24")  # Older Pythons call most of it global.

Endpoint = tuple[str, int]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_IPV4
    if any(address in prefix for prefix in _ENDS_IN_IPV4):
        return is_public(IPv4Address(address.packed[-4:]))
    if address.sixtofour:
        return is_public(address.sixtofour)
    return address in _GLOBAL_IPV6 and address.is_global


def endpoint(url: str) -> Endpoint:
    parts = split(url)
    return _endpoint(parts.scheme, parts.host)


@lru_cache(maxsize=_MOST_ANSWERS)
def _endpoint(scheme: str, host: str) -> Endpoint:
    # Normalising turns 0x7f.1, 2130706433 and the like into the address that they mean.
    parts = split(resolve(f"{scheme}://{host}") or f"{scheme}://{host}")
    port = parts.host[len(parts.hostname) + 1 :]
    return parts.hostname.strip("[]"), int(port) if port.isdecimal() else 443 if scheme in ("https", "wss") else 80


def origin(host: str, port: int) -> str:
    """A URL for an endpoint of which no more is known."""
    name = f"[{host}]" if ":" in host else host
    return f"https://{name}/" if port == 443 else f"http://{name}/" if port == 80 else f"http://{name}:{port}/"


@lru_cache(maxsize=_MOST_ANSWERS)
def _as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


@lru_cache(maxsize=_MOST_ANSWERS)
def _looks_private(host: str) -> bool:
    if (address := _as_address(host)) is not None:
        return not is_public(address)
    name = host.rstrip(".")
    return "." not in name or name.endswith(_LOCAL_ENDINGS)


async def look_up(host: str) -> list[str]:
    if f".{host}".rstrip(".").endswith(".localhost"):  # Browsers never ask DNS about these.
        return ["127.0.0.1", "::1"]
    try:
        answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except UnicodeError as error:  # An empty or overlong label.
        raise socket.gaierror(socket.EAI_NONAME, "not a host name") from error
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


class Guard:
    """`starts` and `named` are URLs; they, and the hosts and ports that `is_allowed`, may be private.

    Behind a proxy, which does the resolving, hosts are judged by their spelling and no DNS query leaves this machine.
    """

    def __init__(
        self,
        starts: Iterable[str],
        named: Iterable[str] = (),
        is_allowed: Callable[[str, int], bool] = lambda host, port: False,
        *,
        proxied: bool = False,
    ) -> None:
        self._starts = [endpoint(url) for url in starts]
        self._named = {*self._starts, *map(endpoint, named)}
        self._named |= {(host, 443) for host, port in self._named if port == 80}
        self._is_allowed = is_allowed
        self._proxied = proxied
        self._answers: dict[str, tuple[float, list[str]]] = {}
        self._once_public: set[str] = set()
        self._preparing = asyncio.Lock()
        self._prepared = False
        self.active = True

    async def prepare(self) -> None:
        """Stand down if the crawl itself starts on private addresses only."""
        if self._prepared:
            return
        async with self._preparing:
            if not self._prepared:
                self.active = not await self._starts_privately()
                self._prepared = True

    async def check(self, url: str) -> None:
        """Refuse a URL ahead of time. What holds against a changing DNS answer is connecting to `addresses`."""
        await self.check_spelling(url)
        if self.active and not self._proxied:
            with suppress(OSError):  # Connecting will report a name that is not found.
                await self.addresses(url)

    async def check_spelling(self, url: str) -> None:
        """Refuse the hosts that no look-up of ours will judge: addresses, and all those behind a proxy."""
        await self.prepare()
        if self.active:
            host, port = endpoint(url)
            is_plain = self._proxied or _as_address(host) is not None
            if is_plain and _looks_private(host) and not self._is_named(host, port):
                raise Refused(PRIVATE, url)

    async def addresses(self, url: str) -> list[str]:
        """The only addresses to connect to for `url`. Raises Refused, or OSError if the name is not found."""
        await self.prepare()
        host, port = endpoint(url)
        found = await self._resolve(host)
        if not self.active:
            return found
        public = [address for address in found if not _looks_private(address)]
        if self._is_named(host, port):
            # Naming a public site is no leave for its owner to point it at us later.
            if len(public) == len(found):
                self._once_public.add(host)
            elif host not in self._once_public:
                return found
        if not public:
            raise Refused(PRIVATE, url)
        return public

    def _is_named(self, host: str, port: int) -> bool:
        return (host, port) in self._named or self._is_allowed(host, port)

    async def _starts_privately(self) -> bool:
        for host in dict.fromkeys(host for host, _ in self._starts):
            try:
                found = [host] if self._proxied else await self._resolve(host)
            except OSError:
                return False
            if not all(map(_looks_private, found)):
                self._once_public.add(host)
                return False
        return bool(self._starts)

    async def _resolve(self, host: str) -> list[str]:
        if _as_address(host) is not None:
            return [host]
        until, found = self._answers.get(host, (0.0, []))
        if until <= time.monotonic():
            found = await look_up(host)
            if len(self._answers) >= _MOST_ANSWERS:
                self._answers.clear()
            self._answers[host] = (time.monotonic() + _ANSWER_SECONDS, found)
        return found
