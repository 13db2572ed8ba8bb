"""Receiving one HTTP reply: its headers, and its body decompressed within the size limit."""

import sys
import zlib
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote

from spa_crawler.fetchers import faults
from spa_crawler.fetchers.protocol import Request
from spa_crawler.limits import MAX_REPLY_BYTES, MAX_ROBOTS_BYTES

ENCODINGS = "gzip, deflate, br, zstd"
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_ASCII = bytes(range(128))
_MOST_ENCODINGS = 3


class Reply:
    """A transport calls `begin`, then `feed` while they return true, then `end` if it reached the reply's end."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._room = MAX_ROBOTS_BYTES if request.kind == "robots" else MAX_REPLY_BYTES
        self._decoders: list[_Decoder] = []
        self._chunks: list[bytes] = []
        self.status = 0
        self.headers: dict[str, str] = {}
        self.cookies: list[str] = []  # Kept out of `headers`, which get stored.

    @property
    def location(self) -> str | None:
        return self.headers.get("location") if self.status in _REDIRECTS else None

    @property
    def body(self) -> bytes:
        return b"".join(self._chunks)

    def begin(self, status: int, raw_headers: Iterable[tuple[bytes, bytes]]) -> bool:
        """Take the head, and say whether the body is wanted."""
        self.status = status
        headers, request = self.headers, self._request
        for raw_name, raw_value in raw_headers:
            name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
            if name == "set-cookie":
                self.cookies.append(value)
            elif name == "location":
                headers.setdefault(name, quote(raw_value, safe=_ASCII))
            elif name in headers and name != "content-type":
                headers[name] += f", {value}"
            else:
                headers[name] = value
        if self.location is not None:
            return False
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if request.kind == "page" and request.reader and not request.reader.can_read(media_type):
            return False
        length = headers.get("content-length", "")
        if request.kind != "robots" and length.isdecimal() and float(length) > MAX_REPLY_BYTES:
            raise faults.too_large()
        if encodings := headers.pop("content-encoding", None):
            headers.pop("content-length", None)
            names = [name.strip() for name in reversed(encodings.lower().split(","))]
            # Browsers pass over a name that they do not know, such as "utf-8" or "none".
            self._decoders = [_Decoder(_CODECS[name]) for name in names if name in _CODECS]
            if len(self._decoders) > _MOST_ENCODINGS:
                raise faults.cut_off("it is compressed too many times over")
        return True

    def feed(self, chunk: bytes) -> bool:
        """Take some of the body, and say whether more is wanted."""
        for decoder in self._decoders:
            is_last = decoder is self._decoders[-1]
            chunk = decoder.decode(chunk, (self._room if is_last else MAX_REPLY_BYTES) + 1)
            if not is_last and len(chunk) > MAX_REPLY_BYTES:
                raise faults.too_large()
        if len(chunk) <= self._room:
            self._room -= len(chunk)
            self._chunks.append(chunk)
            return True
        if self._request.kind == "robots":
            self._chunks.append(chunk[: self._room])
            return False
        # The error's traceback keeps this frame alive.
        del chunk
        self._chunks.clear()
        raise faults.too_large()

    def end(self) -> None:
        if any(decoder.is_unfinished for decoder in self._decoders):
            raise faults.cut_off("the compressed body ends early")


class _Decoder:
    """One Content-Encoding. aiohttp's own takes a truncated gzip, br or zstd body for a whole one."""

    def __init__(self, new_stream: Callable[[bytes], Any]) -> None:
        self._new_stream = new_stream
        self._stream: Any = None

    @property
    def is_unfinished(self) -> bool:
        return self._stream is not None and not self._stream.eof

    def decode(self, data: bytes, most: int) -> bytes:
        """Decompress, stopping at about `most` bytes."""
        parts = []
        while data and most > 0:
            if self._stream is not None and self._stream.eof and not data.startswith(_FURTHER_STREAM_STARTS):
                break  # Stray bytes after the end, which browsers ignore too.
            if not self.is_unfinished:
                self._stream = self._new_stream(data)
            try:
                parts.append(self._stream.decompress(data, most))
            except Exception as error:  # Each library has an error class of its own.
                raise faults.cut_off("the body cannot be decompressed") from error
            most -= len(parts[-1])
            data = self._stream.unused_data if self._stream.eof else b""
        return b"".join(parts)


class _Brotli:
    """Brotli behind the interface that zlib and zstd share."""

    unused_data = b""

    def __init__(self, start: bytes) -> None:
        import brotli  # type: ignore[import-untyped]

        self._stream = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._stream.is_finished())

    def decompress(self, data: bytes, most: int) -> bytes:
        parts = [self._stream.process(data, output_buffer_limit=min(most, 2**20))]
        while parts[-1] and (most := most - len(parts[-1])) > 0 and not self.eof:
            parts.append(self._stream.process(b"", output_buffer_limit=min(most, 2**20)))
        return b"".join(parts)


def _gzip(start: bytes) -> Any:
    return zlib.decompressobj(16 + zlib.MAX_WBITS)


def _deflate(start: bytes) -> Any:
    has_zlib_header = start[0] & 0x0F == 8
    return zlib.decompressobj(zlib.MAX_WBITS if has_zlib_header else -zlib.MAX_WBITS)


def _zstd(start: bytes) -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor()


_CODECS: dict[str, Callable[[bytes], Any]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _Brotli,
    "zstd": _zstd,
}
_FURTHER_STREAM_STARTS = (b"\x1f", b"\x28")  # Of a gzip member and a zstd frame.
