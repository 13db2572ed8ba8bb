"""Writing a crawl's records to files and databases. A target's module is imported only when it is named."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spa_crawler.errors import UsageError
from spa_crawler.export.files import is_stream
from spa_crawler.export.target import Plan, Sink, Target, without_password

if TYPE_CHECKING:
    from spa_crawler.rules import RuleSet

__all__ = ["Sink", "Target", "open_target"]


class _Format(NamedTuple):
    module: str
    target: str
    extra: str | None = None


_JSON_LINES = _Format("jsonl", "JsonLines")
_FOLDER = _Format("folder", "Folder")
_ENDINGS = {
    ".jsonl": _JSON_LINES,
    ".json": _Format("json", "JsonArray"),
    ".csv": _Format("csv", "Csv"),
    ".xlsx": _Format("xlsx", "Xlsx", "xlsx"),
    ".parquet": _Format("parquet", "Parquet", "parquet"),
    ".sqlite": _Format("sqlite", "Sqlite"),
    ".warc.gz": _Format("warc", "Warc", "warc"),
    ".txt": _Format("link_map", "LinkMap"),
}
_SCHEMES = {
    "postgresql://": _Format("postgres", "Postgres", "postgres"),
    "mongodb://": _Format("mongodb", "MongoDB", "mongodb"),
    "gsheet://": _Format("sheets", "Sheets", "sheets"),
    "firestore://": _Format("firestore", "Firestore", "firestore"),
}
_OTHER_SPELLINGS = {"postgres://": "postgresql://", "mongodb+srv://": "mongodb://"}
_MISTAKEN_FOR = {".db": ".sqlite", ".ndjson": ".jsonl", ".tsv": ".csv", ".ods": ".xlsx", "sqlite://": ".sqlite"}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def open_target(text: str, rules: "RuleSet", extra_columns: Sequence[str] = (), open_columns: bool = False) -> Target:
    """The target that `text` names, once it is known to be writable. Nothing is changed yet.

    `extra_columns` are further text columns. `open_columns` says that processors may have dropped fields.
    """
    if scheme := _SCHEME.match(text):
        text = scheme[0].lower() + text[scheme.end() :]
        found = _SCHEMES.get(_OTHER_SPELLINGS.get(scheme[0].lower(), scheme[0].lower()))
    else:
        found = _file_format(text)
    if found is None:
        raise _unknown(text, scheme[0] if scheme else Path(text).suffix)
    try:
        module = import_module(f"{__name__}.{found.module}")
    except ImportError as error:
        if found.extra is None:
            raise
        raise UsageError(
            f'{without_password(text)}: this output needs the "{found.extra}" extra ({error}). '
            f'Install it by running this in your clone of spa-crawler: pip install ".[{found.extra}]"'
        ) from error
    target: Target = getattr(module, found.target)(text, Plan(rules, tuple(extra_columns), open_columns))
    target.check()
    return target


def _file_format(text: str) -> _Format | None:
    if not text or "\0" in text:
        return None
    if text == "-":
        return _Format("jsonl", "StandardOutput")
    if text.endswith(("/", "\\")):
        return _FOLDER
    for ending, found in _ENDINGS.items():
        if text.lower().endswith(ending):
            return found
    return _JSON_LINES if is_stream(Path(text)) else None


def _unknown(text: str, typed: str) -> UsageError:
    typed = ".warc" if typed.lower() == ".gz" and ".warc" in text.lower() else typed.lower()
    close = [_MISTAKEN_FOR[typed]] if typed in _MISTAKEN_FOR else get_close_matches(typed, [*_ENDINGS, *_SCHEMES], 1)
    guess = f' Did you mean "{close[0]}"?' if close else ""
    return UsageError(
        f'"{without_password(text)}": unknown kind of output.{guess} Name a file ending in {", ".join(_ENDINGS)}; '
        f'a folder for pages, ending in "/"; a URL starting with {", ".join(_SCHEMES)}; or "-" for standard output.'
    )
