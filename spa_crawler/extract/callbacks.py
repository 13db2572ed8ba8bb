"""Running a rule's own Python function."""

import inspect
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spa_crawler.extract.document import Document
from spa_crawler.extract.faults import Unreadable
from spa_crawler.extract.jsonvalues import plain
from spa_crawler.extract.links import absolute
from spa_crawler.extract.records import Harvest
from spa_crawler.model import Link, Problem


def run_callback(callback: Callable[..., Any], document: Document, result: Harvest) -> list[Link]:
    """Add its records to `result` and return its links. What it gave before it raised is kept."""
    links: list[Link] = []
    try:
        for item in _items(callback(document)):
            if isinstance(item, str | Link):
                link = Link(item) if isinstance(item, str) else item
                for url in absolute([link.url], document):
                    links.append(replace(link, url=url, carried=plain(link.carried), named=True))
            elif isinstance(record := plain(item), dict):
                result.complete.append(record)
            elif item is not None:
                raise TypeError(f"it gave a {type(item).__name__}, which is neither a record nor a URL")
    except Exception as error:
        name = getattr(callback, "__name__", type(callback).__name__)
        why = error.detail if isinstance(error, Unreadable) else f"{type(error).__name__}: {error}"
        detail = f'callback "{name}"{_line_of(error, callback)}: {why}'
        result.problems.append(Problem(f'callback "{name}" failed', detail))
    return links


def _items(returned: Any) -> Iterable[Any]:
    if inspect.iscoroutine(returned):
        returned.close()
    if inspect.isawaitable(returned) or inspect.isasyncgen(returned):
        raise TypeError("it is async. Make it a plain function")
    is_one = isinstance(returned, str | Mapping) or hasattr(returned, "model_dump")
    return returned if isinstance(returned, Iterable) and not is_one else [returned]


def _line_of(error: Exception, callback: Callable[..., Any]) -> str:
    file = getattr(getattr(callback, "__code__", None), "co_filename", None)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
