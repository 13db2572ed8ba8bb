"""Making text from sites and users safe to show or keep."""

import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

HIDDEN = "[hidden]"
SHORTEST_SECRET = 4  # Hiding "1" or "en" would garble every message and protect nothing.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+(?=@)")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def spellings(secret: str) -> set[str]:
    """The forms that a secret takes in text, URLs and form bodies."""
    return {secret, quote(secret, safe=""), quote(secret), quote_plus(secret)}


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Hide the secrets, and the credentials of any URL."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            for spelling in spellings(secret):
                text = text.replace(spelling, HIDDEN)
    return _URL_CREDENTIALS.sub(HIDDEN, text)
