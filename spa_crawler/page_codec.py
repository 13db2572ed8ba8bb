"""A Page as bytes: one line of JSON, then its bodies as they are."""

import json
from dataclasses import fields
from io import BytesIO
from typing import Any

from spa_crawler.model import Exchange, Page, Row

VERSION = 1


def dump_page(page: Page) -> bytes:
    bodies: list[bytes] = []

    def plain(value: Any) -> Any:
        if isinstance(value, bytes):
            bodies.append(value)
            return {"bytes": len(value)}
        if isinstance(value, Page | Exchange | Row):
            return {type(value).__name__: {field.name: plain(getattr(value, field.name)) for field in fields(value)}}
        if isinstance(value, tuple | list):
            return [plain(item) for item in value]
        return {"dict": dict(value)} if hasattr(value, "keys") else value

    head = json.dumps({"version": VERSION, "page": plain(page)})
    return b"".join([head.encode(), b"\n", *bodies])


def load_page(data: bytes) -> Page:
    """Raises ValueError if the data is damaged or of another version."""
    stream = BytesIO(data)
    try:
        head = json.loads(stream.readline())
        if head["version"] != VERSION:
            raise ValueError(f"the page was saved in format {head['version']}, and this release reads format {VERSION}")
        page = _restore(head["page"], stream)
    except (KeyError, TypeError, AttributeError, EOFError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError("the saved page is damaged") from error
    if not isinstance(page, Page):
        raise ValueError("the saved page is damaged")
    return page


def _restore(value: Any, bodies: BytesIO) -> Any:
    if isinstance(value, list):
        return tuple(_restore(item, bodies) for item in value)
    if not isinstance(value, dict):
        return value
    kind = "".join(value)
    content = value[kind]
    if kind == "dict":
        return content
    if kind == "bytes":
        body = bodies.read(content)
        if len(body) != content:
            raise EOFError
        return body
    return _CLASSES[kind](**{name: _restore(item, bodies) for name, item in content.items()})


_CLASSES: dict[str, type] = {"Page": Page, "Exchange": Exchange, "Row": Row}
