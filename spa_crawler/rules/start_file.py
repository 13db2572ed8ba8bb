"""A list of start URLs, as an editor or a spreadsheet saves it."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from spa_crawler import urls
from spa_crawler.errors import RuleSetError
from spa_crawler.model import Link
from spa_crawler.rules import values
from spa_crawler.rules.source import Mistake

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # Lines; a title and notes may come first.
_LONGEST_LINE = 1_000_000
_UNDECODED = re.compile(r"[\x00\udc80-\udcff]")
_INVISIBLE = " \t\r\n\xa0\u200b\ufeff"
_URL_START = re.compile(r"\W*https?://", re.IGNORECASE)
# A line of these characters, without a dot segment, is a URL that only its origin could make invalid or change.
_PLAIN_URL = re.compile(r"(https?://[a-z0-9.:-]+/)(?!\.)(?!.*/\.)[A-Za-z0-9/._~=&?+:-]{0,2000}")


def column_key(column: str, wanted: Collection[str]) -> str:
    """The column "List price" is carried as `list_price` if a field has that name."""

    def folded(name: str) -> str:
        return re.sub(r"[\s_-]+", "_", normalize("NFKC", name).casefold())

    return column if column in wanted else next((name for name in wanted if folded(name) == folded(column)), column)


def read_start_file(path: Path, wanted: Collection[str] = ()) -> Iterator[Link]:
    """Stream the links. Raises RuleSetError at the first line that is wrong."""
    try:
        with path.open("rb") as binary:
            opening = binary.read(4)
        if opening in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise RuleSetError(f"{path}:1: this is a workbook or an archive. Save the list as CSV UTF-8")
        with path.open(encoding=json.detect_encoding(opening), errors="surrogateescape", newline="") as file:
            links = _links(path, _lines(path, file), wanted)
            if (first := next(links, None)) is None:
                raise RuleSetError(f"{path}:1: the file holds no URL. Put one on each line")
            yield first
            yield from links
    except OSError as error:
        raise RuleSetError(f"{path}: cannot read the start file: {error.strerror}. Check the path") from None
    except UnicodeError:
        raise RuleSetError(f"{path}: the text is damaged. Save the file again as UTF-8") from None


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
        if len(line) == _LONGEST_LINE:
            raise RuleSetError(f"{path}:{number}: the line has over {_LONGEST_LINE:,} characters. Put one URL on each")
        if _UNDECODED.search(line):
            raise RuleSetError(f"{path}:{number}: this is not UTF-8 text. Save the file as UTF-8 (in Excel, CSV UTF-8)")
        yield line


def _links(path: Path, lines: Iterator[str], wanted: Collection[str]) -> Iterator[Link]:
    head = list(islice(lines, _HEADER_WITHIN))
    for number, line in enumerate(head, 1):
        if _URL_START.match(line) and not line.startswith("#"):
            break
        if header := _header(line):
            return _table(path, chain(head[number:], lines), number, *header, wanted)
    return _list(path, chain(head, lines), 0)


def _header(line: str) -> tuple[str, list[str]] | None:
    """The separator and the column names, if one of them is `url`."""
    for separator in _SEPARATORS:
        cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
        names = [cell.strip(_INVISIBLE) for cell in cells]
        if "url" in map(str.lower, names):
            return separator, names
    return None


def _list(path: Path, lines: Iterable[str], skipped: int) -> Iterator[Link]:
    for number, line in enumerate(lines, skipped + 1):
        text = line.strip(_INVISIBLE)
        if _is_resolved(text):
            yield Link(text, listed=True)
        elif text.strip(_SEPARATORS + '" ') and not text.startswith("#"):
            if len(text) > 1 and text[0] == text[-1] == '"':
                text = text[1:-1].replace('""', '"')
            if re.search(r"\t|\s#", text) or (path.suffix.lower() == ".csv" and _has_cells(line)):
                raise RuleSetError(
                    f"{path}:{number}: the line holds more than a URL. "
                    'Keep one URL a line, or add a header line that calls their column "url"'
                )
            yield Link(_url(path, number, text), listed=True)


def _has_cells(line: str) -> bool:
    """In a query, a comma or semicolon is more likely the URL's own."""
    return not line.rstrip().endswith('"') and bool(re.search("[,;]", line.partition("?")[0]))


def _table(
    path: Path, lines: Iterable[str], header_line: int, separator: str, names: list[str], wanted: Collection[str]
) -> Iterator[Link]:
    if len(names) == 1:
        yield from _list(path, lines, header_line)
        return
    folded = [name.lower() for name in names]
    if twice := next((name for name in folded if name and folded.count(name) > 1), None):
        raise RuleSetError(f'{path}:{header_line}: two columns are called "{twice}". Rename one')
    url_column = folded.index("url")
    keys = {column_key(name, wanted): at for at, name in enumerate(names) if name and at != url_column}
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = header_line + 1
    try:
        for row in rows:
            cells = [cell.strip(_INVISIBLE) for cell in row] + [""] * (len(names) - len(row))
            if any(cells[len(names) :]):
                raise RuleSetError(
                    f"{path}:{number}: the row has more cells than the header. "
                    f"Put double quotes around a cell that holds {separator!r}"
                )
            is_note = cells[0].startswith("#") and not _URL_START.match(cells[url_column])
            if any(cells) and cells != names and not is_note:
                carried = {name: cells[at] for name, at in keys.items()}
                yield Link(_url(path, number, cells[url_column]), carried=carried, listed=True)
            number = header_line + rows.line_num + 1
    except csv.Error as error:
        raise RuleSetError(f"{path}:{number}: not valid CSV: {error}. Check the row's quotes") from None


def _is_resolved(text: str) -> bool:
    """Most lines of a long list are, and parsing each would take several times as long."""
    found = _PLAIN_URL.fullmatch(text)
    return found is not None and _resolved_origin(found[1]) == found[1]


_resolved_origin = lru_cache(maxsize=1024)(urls.resolve)


def _url(path: Path, number: int, text: str) -> str:
    if _is_resolved(text):
        return text
    if not text:
        raise RuleSetError(f"{path}:{number}: the row has no URL. Add it, or delete the row")
    try:
        return urls.without_anchor(values.url(text))
    except Mistake as mistake:
        header = '. In a table, call the column of URLs "url"' if number == 1 else ""
        raise RuleSetError(f"{path}:{number}: {mistake}{header}") from None
