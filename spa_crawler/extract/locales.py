"""What a language's numbers and dates look like. Babel is loaded only when a text needs it."""

import re
import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_LOOK_ALIKES = str.maketrans(
    "．，：／－＋（）’ʼ′٬‐‑‒﹣",
    ".,:/-+()''''----",
    "\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff",
)
_NO_LANGUAGE = ("und", "zxx", "mul", "root", "x")


def simplified(text: str) -> str:
    """The text with ASCII digits and punctuation, single spaces and no direction marks."""
    if not text.isascii():
        text = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text.translate(_LOOK_ALIKES))
    return " ".join(text.split())


@lru_cache(maxsize=256)
def find_locale(tag: str | None) -> "Locale | None":
    """The closest known locale: `de` for `de-XX`. None for no tag, or one that names no language."""
    parts = re.findall("[a-z0-9]+", (tag or "").lower())[:3]
    if not parts or parts[0] in _NO_LANGUAGE:
        return None
    from babel import Locale, UnknownLocaleError

    parts = ["gb" if part == "uk" and position else part for position, part in enumerate(parts)]
    for length in range(len(parts), 0, -1):
        try:
            return Locale.parse("_".join(parts[:length]))
        except (ValueError, UnknownLocaleError):
            continue
    return None
