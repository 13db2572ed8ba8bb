"""Traffic as HAR 1.2. Scripts, styles and binary bodies go to files of their own, named by `_file` as in Playwright."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from spa_crawler.model import Exchange
from spa_crawler.testing import files

NAME = "traffic.har"
_OWN_KINDS = ("document", "fetch", "xhr")
_LARGEST_INLINE = 100_000
_SHARED_FILE = re.compile(rf"{files.SHARED}/(\w+\.\w+)".encode())


def dump(exchanges: Iterable[Exchange], at: float) -> dict[str, bytes]:
    """The archive and the files that it names."""
    bodies: dict[str, bytes] = {}
    began = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
    entries = [_entry(exchange, began, bodies) for exchange in exchanges]
    creator = {"name": "spa-crawler", "version": _release()}
    return {**bodies, NAME: files.as_json({"log": {"version": "1.2", "creator": creator, "entries": entries}})}


def load(folder: Path) -> list[tuple[Exchange, Mapping[str, Any]]]:
    """Each exchange without its body, and what `body_of` needs to get that."""
    return [_exchange(entry) for entry in files.read_json(folder, NAME)["log"]["entries"]]


def body_of(folder: Path, content: Mapping[str, Any]) -> bytes:
    if "_file" in content:
        return files.read(folder, content["_file"], content.get("size"))
    text: str = content.get("text", "")
    return b64decode(text) if "base64" in (content.get("encoding"), content.get("_encoding")) else text.encode()


def shared_by(folder: Path) -> set[str]:
    """The shared files that a fixture names, even a damaged one."""
    path = folder / NAME
    return {name.decode() for name in _SHARED_FILE.findall(path.read_bytes())} if path.is_file() else set()


@cache
def _release() -> str:
    return version("spa-crawler")


def _entry(exchange: Exchange, began: str, bodies: dict[str, bytes]) -> dict[str, Any]:
    common = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1, "bodySize": -1}
    query = _pairs(parse_qsl(urlsplit(exchange.url).query, keep_blank_values=True))
    request = {"method": exchange.method, "url": exchange.url, "headers": [], "queryString": query, **common}
    if sent := exchange.request_body:
        text = _as_text(sent)
        kept = {"text": b64encode(sent).decode(), "_encoding": "base64"} if text is None else {"text": text}
        request["postData"] = {"mimeType": "application/json" if sent[:1] in b"{[" else "", **kept}
    media_type = exchange.headers.get("content-type", "")
    content: dict[str, Any] = {"size": len(exchange.body), "mimeType": media_type}
    text = _as_text(exchange.body)
    if text == "" or (text and exchange.resource in _OWN_KINDS and len(text) <= _LARGEST_INLINE):
        content["text"] = text
    else:
        name = content["_file"] = files.shared_name(exchange.body, media_type.partition(";")[0].strip().lower())
        bodies[name] = exchange.body
    response = {
        "status": exchange.status,
        "statusText": "",
        "headers": _pairs(exchange.headers.items()),
        "content": content,
        "redirectURL": exchange.headers.get("location", ""),
        **common,
    }
    untimed = {"time": 0, "cache": {}, "timings": {"send": 0, "wait": 0, "receive": 0}}
    return {
        "request": request,
        "response": response,
        "_resourceType": exchange.resource,
        "startedDateTime": began,
        **untimed,
    }


def _exchange(entry: Mapping[str, Any]) -> tuple[Exchange, Mapping[str, Any]]:
    request, response = entry["request"], entry["response"]
    headers = {header["name"].lower(): str(header["value"]) for header in response["headers"]}
    sent = body_of(Path(), {"_encoding": None, **request.get("postData", {})})
    kind = entry.get("_resourceType", "fetch")
    exchange = Exchange(str(request["url"]), int(response["status"]), request["method"].upper(), kind, sent, headers)
    return exchange, dict(response["content"])


def _pairs(pairs: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def _as_text(body: bytes) -> str | None:
    try:
        return body.decode()
    except UnicodeDecodeError:
        return None
