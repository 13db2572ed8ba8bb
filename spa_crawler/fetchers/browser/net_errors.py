"""Chromium's network errors, in the words that the HTTP fetcher uses."""

from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers import faults

_UNREACHABLE = {
    "ERR_CONNECTION_REFUSED": "connection refused",
    "ERR_CONNECTION_FAILED": "connection failed",
    "ERR_CONNECTION_TIMED_OUT": "timed out",
    "ERR_NAME_NOT_RESOLVED": "the name was not found",
    "ERR_NAME_RESOLUTION_FAILED": "the name was not found",
    "ERR_ADDRESS_UNREACHABLE": "no route to host",
    "ERR_INTERNET_DISCONNECTED": "the network is down",
    "ERR_SOCKS_CONNECTION_HOST_UNREACHABLE": "the proxy cannot reach it",
    "ERR_TUNNEL_CONNECTION_FAILED": "the proxy cannot reach it",
}
_LASTING = ("ERR_UNSAFE_", "ERR_INVALID_", "ERR_UNKNOWN_URL_SCHEME", "ERR_BLOCKED_", "ERR_RESPONSE_HEADERS_")


def translate(error_text: str, url: str, most_redirects: int) -> FetchError:
    code = error_text.removeprefix("net::")
    if code in _UNREACHABLE:
        return faults.host_unreachable(url, _UNREACHABLE[code])
    if "PROXY" in code or "SOCKS" in code:
        return FetchError(faults.PROXY_UNREACHABLE, code, Fault.UNREACHABLE)
    if "CERT" in code or "SSL" in code:
        return faults.bad_certificate(url, code)
    if code == "ERR_TOO_MANY_REDIRECTS":
        return faults.too_many_redirects(most_redirects)
    if code.startswith(_LASTING):
        return FetchError("refused by the browser", code, Fault.LASTING)
    return faults.cut_off(code)
