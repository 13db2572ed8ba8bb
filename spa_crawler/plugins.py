"""The small protocols by which Python code joins a crawl. One object may meet several."""

import inspect
import traceback
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from spa_crawler.errors import CrawlerError, PluginError, RuleSetError
from spa_crawler.export import Sink
from spa_crawler.fetchers import Fetcher
from spa_crawler.model import Link, Page, Record
from spa_crawler.rules import RuleSet, import_object
from spa_crawler.summary import Stats, Summary


@dataclass(frozen=True, slots=True)
class Failure:
    """A URL that has failed for good."""

    url: str
    reason: str
    detail: str
    page: Page | None = None
    incomplete: Sequence[Record] = ()
    link: Link | None = None


@runtime_checkable
class Processor(Protocol):
    def process(self, record: Record) -> Record | None:
        """The record to store, or None to drop it."""


@runtime_checkable
class Middleware(Protocol):
    def wrap(self, fetcher: Fetcher) -> Fetcher: ...


class Running(Protocol):
    """The crawler, as a hook sees it."""

    rules: RuleSet
    stats: Stats


class Hooks(Protocol):
    """A plugin may have any of these, each plain or async."""

    def on_open(self, crawler: Running) -> object: ...

    def on_idle(self) -> Iterable[str] | None:
        """Nothing is left to fetch. The crawl goes on if this gives a URL that it has not seen."""

    def on_error(self, failure: Failure) -> object: ...

    def on_close(self, summary: Summary) -> object: ...


_ROLES = ("process", "wrap", "parse", "write", "on_open", "on_idle", "on_error", "on_close")


class _Function:
    def __init__(self, process: Any) -> None:
        self.process = process


class Plugins:
    """Those that the rule set names, then those given in code."""

    def __init__(self, rules: RuleSet, more: Sequence[object] = ()) -> None:
        named = [import_object(name, rules.folder) for name in rules.plugins]
        self._all = [_instance(plugin) for plugin in (*named, *more)]
        readers = (one for one in self._all if any(hasattr(one, role) for role in ("process", "wrap", "parse")))
        sources = (one.process if isinstance(one, _Function) else type(one) for one in readers)
        self.names = [f"{source.__module__}:{source.__qualname__}" for source in sources]
        self.processors = [plugin for plugin in self._all if isinstance(plugin, Processor)]
        self.parsers: list[Any] = [plugin for plugin in self._all if hasattr(plugin, "parse")]
        self.sinks = [plugin for plugin in self._all if isinstance(plugin, Sink)]

    def wrap(self, fetcher: Fetcher) -> Fetcher:
        """The first in the list sees a request first."""
        for plugin in reversed(self._all):
            if isinstance(plugin, Middleware):
                fetcher = plugin.wrap(fetcher)
        return fetcher

    async def call(self, hook: str, *arguments: object) -> list[Any]:
        results = []
        for plugin in self._all:
            if method := getattr(plugin, hook, None):
                try:
                    results.append(await _finished(method(*arguments)))
                except CrawlerError:
                    raise
                except Exception as error:
                    raise PluginError(blame(plugin, hook, error)) from error
        return results


def blame(plugin: object, method: str, error: Exception) -> str:
    """What the user's code raised, and where, in one line."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in frames if Path(__file__).parent not in Path(frame.filename).parents), frames[-1])
    where = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"{type(plugin).__name__}.{method} ({where}) raised {type(error).__name__}: {error}"


async def _finished(result: object) -> object:
    """A coroutine or a generator has not run yet."""
    if inspect.isawaitable(result):
        result = await result
    if isinstance(result, AsyncIterator):
        return [item async for item in result]
    return list(result) if isinstance(result, Iterator) else result


def _instance(plugin: Any) -> Any:
    name = getattr(plugin, "__name__", type(plugin).__name__)
    if inspect.isroutine(plugin):
        return _Function(plugin)
    if not any(hasattr(plugin, role) for role in _ROLES):
        raise RuleSetError(f'plugin "{name}" does nothing: it needs one of the methods {", ".join(_ROLES)}.')
    if hasattr(plugin, "parse") and not hasattr(plugin, "media_types"):
        raise RuleSetError(f'plugin "{name}" has a parse method, so it needs media_types too.')
    if not inspect.isclass(plugin):
        return plugin
    try:
        inspect.signature(plugin).bind()
    except TypeError:
        raise RuleSetError(f'plugin "{name}" is a class that needs arguments. Name an instance of it.') from None
    return plugin()
