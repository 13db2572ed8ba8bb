"""The user name and password in a URL."""

import re
from base64 import b64encode
from urllib.parse import unquote_to_bytes

_CREDENTIALS = re.compile(r"([^:]*://)([^/?#]*)@")


def split_credentials(url: str) -> tuple[str, str]:
    """The URL without its `user:password`, and that text, which may be empty."""
    found = _CREDENTIALS.match(url) if "@" in url else None
    return (found[1] + url[found.end() :], found[2]) if found else (url, "")


def basic_auth(credentials: str) -> str:
    user, _, password = credentials.partition(":")
    return f"Basic {b64encode(unquote_to_bytes(f'{user}:{password}')).decode()}"
