"""Saved sessions: Playwright's storage state, with each origin's sessionStorage beside its localStorage."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spa_crawler import limits
from spa_crawler.atomic import replacing
from spa_crawler.errors import UsageError

State = Mapping[str, Any]
VERSION = 1  # A file without one comes from Playwright itself.

_ADVICE = 'Run "spa-crawler login" with this rule set to save a session'
_SAME_SITE = {"strict": "Strict", "none": "None"}


def read_state(path: Path) -> State:
    try:
        if path.stat().st_size > limits.MAX_REPLY_BYTES:
            raise UsageError(f"{path}: larger than {limits.MAX_REPLY_BYTES:,} bytes, so not a session. {_ADVICE}")
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: cannot read the saved session: {error.strerror}. {_ADVICE}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: the saved session is not JSON: {error}. {_ADVICE}") from None
    try:
        if saved.get("version", VERSION) != VERSION:
            raise UsageError(f"{path}: saved by another version of spa-crawler. {_ADVICE}")
        return {
            "cookies": list(map(_cookie, saved["cookies"])),
            "origins": list(map(_origin, saved.get("origins", ()))),
        }
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        shape = '{"cookies": [{"name", "value", "domain"}], "origins": [...]}'
        raise UsageError(f"{path}: not a Playwright storage state, which is {shape}. {_ADVICE}") from None


def write_state(path: Path, state: State) -> None:
    try:
        with replacing(path, private=True) as file:
            file.write(json.dumps({"version": VERSION, **state}, indent=2).encode())
    except OSError as error:
        raise UsageError(f"{path}: cannot save the session: {error.strerror}") from None


def _cookie(cookie: Mapping[str, Any]) -> dict[str, Any]:
    if not cookie["domain"]:
        raise ValueError
    return {
        **cookie,
        **_texts(cookie, "name", "value", "domain"),
        "path": cookie.get("path") or "/",
        "expires": int(float(cookie.get("expires") or -1)),
        "httpOnly": bool(cookie.get("httpOnly")),
        "secure": bool(cookie.get("secure")),
        "sameSite": _SAME_SITE.get(str(cookie.get("sameSite", "")).lower(), "Lax"),
    }


def _origin(origin: Mapping[str, Any]) -> dict[str, Any]:
    stores = {
        store: [_texts(item, "name", "value") for item in origin.get(store, ())]
        for store in ("localStorage", "sessionStorage")
    }
    return {**origin, **_texts(origin, "origin"), **stores}


def _texts(entry: Mapping[str, Any], *names: str) -> dict[str, str]:
    if not all(isinstance(entry[name], str) for name in names):
        raise TypeError
    return {name: entry[name] for name in names}
