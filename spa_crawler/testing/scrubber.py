"""Replacing secrets by their stand-ins, however a page spells them."""

import binascii
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from html.entities import html5
from typing import Any

from spa_crawler.text import SHORTEST_SECRET

_PLAIN_WORD = re.compile(r"[^\W\d_]{1,11}|\d{1,11}")
# Short words, numbers and hosts are also parts of longer ones, where they are left alone.
_PART_OF_OTHERS = re.compile(r"[^\W\d_]{1,8}|\d{1,11}|[\w-]+(\.[\w-]+)+(:\d+)?")
_WORD_START = rb"(?:(?<![a-z0-9])|(?<=%[0-9a-f]{2})|(?<=%25[0-9a-f]{2})|(?<=\\[nrt])|(?<=\\u[0-9a-f]{4}))"
_WORD_END = rb"(?![a-z0-9])"
_BASE64_RUN = re.compile(rb"(?:[A-Za-z0-9+/_-]|%2[BbFf]){6,}(?:=|%3[Dd]){0,2}")
_SHORTEST_ENCODED = 6  # Bytes. The base64 or hex of fewer turns up by chance.
_ESCAPED_LETTERS = {"\n": rb"\\{1,4}n", "\r": rb"\\{1,4}r", "\t": rb"\\{1,4}t", " ": rb"\+"}


def is_plain_word(text: str) -> bool:
    """Whether a page could hold this text for reasons of its own."""
    return _PLAIN_WORD.fullmatch(text) is not None


class Scrubber:
    """`stand_ins` maps each secret to text that needs no escaping anywhere."""

    def __init__(self, stand_ins: Mapping[str, str]) -> None:
        secrets = sorted((secret for secret in stand_ins if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)
        self.used: set[str] = set()  # The stand-ins that have been written.
        self._stand_ins = {secret: stand_ins[secret] for secret in secrets}
        self._clues = {secret: _clue(secret) for secret in secrets}
        self._patterns: dict[tuple[str, ...], re.Pattern[bytes]] = {}
        self._encoded = [
            (spelled, new, stand_ins[secret])
            for secret in secrets
            for spelled, new in _other_encodings(secret, stand_ins[secret])
        ]
        self._cores = [core for secret in secrets for core in _base64_cores(secret.encode(errors="replace"))]

    def data(self, data: bytes) -> bytes:
        if not self._stand_ins:
            return data
        data = self._replaced(data)
        for spelled, new, stand_in in self._encoded:
            if spelled in data:
                self.used.add(stand_in)
                data = data.replace(spelled, new)
        if any(core in data for core in self._cores):
            data = _BASE64_RUN.sub(self._base64, data)
        return data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="surrogatepass")).decode(errors="replace") if self._stand_ins else text

    def value(self, value: Any) -> Any:
        """Any JSON value."""
        if isinstance(value, Mapping):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if isinstance(value, int) and not isinstance(value, bool):
            hidden = self.text(str(value))
            return int(hidden) if hidden.lstrip("-").isdecimal() else hidden
        return self.text(value) if isinstance(value, str) else value

    def _replaced(self, data: bytes) -> bytes:
        lowered = data.lower()
        likely = tuple(secret for secret, clue in self._clues.items() if clue in lowered)
        if not likely:
            return data
        if likely not in self._patterns:
            # Stand-ins are stepped over, so that the secret "token" is not found in another's.
            written = sorted({re.escape(new.encode()) for new in self._stand_ins.values()}, key=len, reverse=True)
            spellings = [b"(" + _pattern(secret) + b")" for secret in likely]
            self._patterns[likely] = re.compile(b"|".join([*spellings, *written]), re.IGNORECASE)

        def replacement(found: re.Match[bytes]) -> bytes:
            if found.lastindex is None:
                return found[0]
            self.used.add(stand_in := self._stand_ins[likely[found.lastindex - 1]])
            return stand_in.encode()

        return self._patterns[likely].sub(replacement, data)

    def _base64(self, found: re.Match[bytes]) -> bytes:
        """A whole base64 text is encoded anew, as the page would encode it. Elsewhere the secret is cut out."""
        run = found[0]
        cores = [core for core in self._cores if core in run]
        if not cores:
            return run
        with suppress(binascii.Error):
            plain = b64decode(run.rstrip(b"=") + b"=" * (-len(run.rstrip(b"=")) % 4), b"-_", validate=True)
            if (hidden := self._replaced(plain)) != plain:
                is_url_safe = b"-" in run or b"_" in run
                encoded = b64encode(hidden, b"-_" if is_url_safe else None)
                run = encoded.rstrip(b"=") if len(run) % 4 else encoded
        for core in cores:
            run = run.replace(core, b"hidden")
        return run


def _clue(secret: str) -> bytes:
    """The longest part that every spelling has. Looking for it first spares most bodies the slow search."""
    return max(re.split(rb"[^a-z0-9]+", secret.encode(errors="replace").lower()), key=len)


def _pattern(secret: str) -> bytes:
    spelled = b"".join(map(_character, secret))
    if not _PART_OF_OTHERS.fullmatch(secret):
        return spelled
    # A word before a bracket is a script's function.
    return _WORD_START + spelled + _WORD_END + (rb"(?!\()" if secret.isalpha() else b"")


@cache
def _character(character: str) -> bytes:
    """One character as text, a URL, HTML and scripts write it, also where one of these is inside another."""
    if character.isascii() and character.isalnum():
        return character.encode()
    number = ord(character)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    names = [name for name, meant in html5.items() if meant == character and name.endswith(";")]
    entity = "|".join([f"#0*{number};", f"#x0*{number:x};", *names])
    slashes = r"\\{0,7}" if character in "/\"'\\" else ""
    forms = ["".join(rf"\\{{1,4}}u{unit}" for unit in units), rf"\\{{1,4}}x{number:02x}"]
    forms.append(f"{slashes}&(?:amp;)*(?:{entity})")
    encodings = [character.encode(errors="surrogatepass"), *([bytes([number])] if 127 < number < 256 else [])]
    forms += ["".join(f"%(?:25)*{byte:02x}" for byte in encoded) for encoded in encodings]
    spellings = [form.encode() for form in forms]
    spellings += [slashes.encode() + re.escape(encoded) for encoded in encodings]
    if character in _ESCAPED_LETTERS:
        spellings.append(_ESCAPED_LETTERS[character])
    return b"(?:" + b"|".join(spellings) + b")"


def _other_encodings(secret: str, stand_in: str) -> Iterator[tuple[bytes, bytes]]:
    data = secret.encode(errors="replace")
    if len(data) >= _SHORTEST_ENCODED:
        yield secret.encode("utf-16-le", "replace"), stand_in.encode("utf-16-le")
        yield data.hex().encode(), stand_in.encode().hex().encode()
        yield data.hex().upper().encode(), stand_in.encode().hex().upper().encode()


def _base64_cores(secret: bytes) -> Iterator[bytes]:
    """The characters that depend on the secret alone, for each place at which it can start in a longer text."""
    for offset in range(3 if len(secret) >= _SHORTEST_ENCODED else 0):
        core = b64encode(bytes(offset) + secret)[(offset * 4 + 2) // 3 : (offset + len(secret)) * 4 // 3]
        url_safe = core.replace(b"+", b"-").replace(b"/", b"_")
        yield from dict.fromkeys([core, url_safe, core.replace(b"+", b"%2B").replace(b"/", b"%2F")])
