"""The network's faults, named alike by every fetcher."""

import os
import socket
import ssl

from spa_crawler.errors import Fault, FetchError
from spa_crawler.limits import MAX_REPLY_BYTES
from spa_crawler.urls import split

PROXY_UNREACHABLE = "proxy unreachable"


def host_unreachable(url: str, cause: object) -> FetchError:
    return FetchError("host unreachable", f"no connection to {split(url).host}: {cause}", Fault.UNREACHABLE)


def proxy_unreachable(proxy: str, cause: object) -> FetchError:
    address = proxy.rpartition("@")[2].rpartition("://")[2].rstrip("/")
    return FetchError(PROXY_UNREACHABLE, f"the proxy at {address}: {cause}", Fault.UNREACHABLE)


def proxy_refused(proxy: str, url: str, status: int) -> FetchError:
    """The proxy answered in place of the host."""
    if status == 407:
        return proxy_unreachable(proxy, "407, it wants another user name or password; check `proxy`")
    return host_unreachable(url, f"the proxy answered {status}")


def timed_out_at_proxy(url: str) -> FetchError:
    return host_unreachable(url, "timed out at the proxy")


def bad_certificate(url: str, cause: object) -> FetchError:
    return FetchError("bad certificate", f"{split(url).host}: {cause}", Fault.LASTING)


def timed_out(seconds: float) -> FetchError:
    return FetchError("timeout", f"no complete reply within {seconds:g}s")


def cut_off(cause: object) -> FetchError:
    return FetchError("broken reply", str(cause))


def too_large() -> FetchError:
    return FetchError("reply too large", f"over the limit of {MAX_REPLY_BYTES / 1e6:g} MB", Fault.LASTING)


def too_many_redirects(limit: int) -> FetchError:
    return FetchError("too many redirects", f"more than {limit}; `redirects` sets the limit", Fault.LASTING)


def unsendable() -> FetchError:
    return FetchError("invalid request", "its URL or a header holds what HTTP cannot carry", Fault.LASTING)


def of_socks(error: Exception, proxy: str, url: str) -> FetchError | None:
    """Translate an error of the SOCKS libraries, whose classes share their names."""
    name = type(error).__name__
    if name == "ProxyError" and getattr(error, "error_code", None):
        return host_unreachable(url, f"the proxy answered: {error}")
    if name == "ProxyTimeoutError":
        return timed_out_at_proxy(url)
    if name in ("ProxyError", "ProxyConnectionError"):
        return proxy_unreachable(proxy, error if name == "ProxyError" else "no connection")
    return None


def cause_of(error: BaseException) -> str:
    """A few words on a socket's error, without the addresses and URLs that libraries add."""
    number = getattr(error, "errno", None)
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, ssl.SSLError):
        return str(getattr(error, "verify_message", None) or f"TLS failed ({getattr(error, 'reason', 'no reason')})")
    if isinstance(error, socket.gaierror):
        return "the name was not found"
    return os.strerror(number).lower() if number and number > 0 else type(error).__name__
