"""A fixture's folder: writing a page into it, and reading the page back."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from spa_crawler import urls
from spa_crawler.extract import Unreadable
from spa_crawler.extract.trees import parse_xml
from spa_crawler.model import Exchange, Link, Mode, Page, Row
from spa_crawler.testing import FORMAT, MANIFEST, files, har
from spa_crawler.testing.files import FixtureError, NewerFormat
from spa_crawler.testing.variables import Variables

VERSION = 1
EXPECTED = "expected.json"
_ROWS = "rows.json"


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Expected(_Stored):
    """What the rules make of a page. A link that is more than a URL is a mapping."""

    rule: str | None
    verdict: Literal["page", "not_found", "blocked", "file"] = "page"
    records: list[dict[str, Any]]
    links: list[str | dict[str, Any]]

    def dump(self) -> bytes:
        return files.as_json(self.model_dump(exclude_defaults=True))


class _Document(_Stored):
    url: str
    file: str
    size: int
    status: int = 200
    headers: dict[str, str] = {}
    rendered: bool = False


class _Row(_Stored):
    slot: int
    markup: str
    page: str = ""  # A file.


class _Manifest(_Stored):
    format: str
    version: int
    config: str | None  # From the fixture's folder.
    url: str
    method: str = "GET"
    body: str | None = None
    carried: dict[str, Any] = {}
    listed: bool = False
    recorded: AwareDatetime
    mode: Mode
    requested_url: str
    page: _Document
    frame: _Document | None = None
    rows_of: list[str] | None = None  # The selectors of the `each` that rows.json was gathered for.
    links: list[str] = []
    links_of: list[str] | None = None  # The selectors that those were gathered for.
    failed_calls: list[tuple[str, str, int]] = []
    session: dict[str, list[dict[str, Any]]] | None = None
    variables: dict[str, str] = {}
    fallbacks: dict[str, str] = {}
    hidden: list[str] = []
    failure: str | None = None


@dataclass(frozen=True)
class Origin:
    """How a page came to be a fixture. None of it is secret any more."""

    link: Link
    config: Path | None
    rows_of: Sequence[str] = ()
    variables: Variables = field(default_factory=Variables)
    hidden: Sequence[str] = ()  # The stand-ins for values that the rule set spells out.
    failure: str | None = None  # Why a crawl saved it.
    links_of: list[str] | None = None


def write(folder: Path, origin: Origin, page: Page, expected: Expected) -> None:
    link, contents = origin.link, har.dump(page.responses, page.fetched_at)
    manifest = _Manifest(
        format=FORMAT,
        version=VERSION,
        config=Path(os.path.relpath(origin.config, folder)).as_posix() if origin.config else None,
        url=link.url,
        method=link.method,
        body=link.body,
        carried=dict(link.carried),
        listed=link.listed,
        recorded=datetime.fromtimestamp(page.fetched_at, UTC),
        mode=page.mode,
        requested_url=page.requested_url or link.url,
        page=_document("page", page, contents),
        frame=_document("frame", page.frame, contents) if page.frame else None,
        rows_of=None if page.rows is None else list(origin.rows_of),
        links=list(page.links),
        links_of=origin.links_of,
        failed_calls=[(call.method, call.url, call.status) for call in page.failed_calls],
        session=dict(page.session) if page.session and any(page.session.values()) else None,
        variables=dict(origin.variables.stand_ins),
        fallbacks=dict(origin.variables.fallbacks),
        hidden=sorted(origin.hidden),
        failure=origin.failure,
    )
    if page.rows is not None:
        pages = dict.fromkeys(row.page for row in page.rows if row.page)
        names = {body: f"row-{number}.xml" for number, body in enumerate(pages, 1)}
        rows = [_Row(slot=row.slot, markup=row.markup, page=names.get(row.page, "")) for row in page.rows]
        contents |= {name: body for body, name in names.items()}
        contents[_ROWS] = files.as_json([row.model_dump(exclude_defaults=True) for row in rows])
    if page.screenshot:
        contents["screenshot.png"] = page.screenshot
    contents[MANIFEST] = files.as_json(manifest.model_dump(mode="json", exclude_defaults=True))
    contents[EXPECTED] = expected.dump()
    shared_before = har.shared_by(folder)
    files.write_folder(folder, contents)
    _drop_unused(folder.parents[1], shared_before - har.shared_by(folder))


def _document(name: str, page: Page, contents: dict[str, bytes]) -> _Document:
    file = name + (".xml" if page.rendered else files.ending(page.media_type))
    contents[file] = page.body
    facts: dict[str, Any] = {"status": page.status, "headers": dict(page.headers), "rendered": page.rendered}
    return _Document(url=page.url, file=file, size=len(page.body), **facts)


def _drop_unused(root: Path, names: set[str]) -> None:
    for archive in root.glob(f"*/*/{har.NAME}") if names else ():
        names -= har.shared_by(archive.parent)
    for name in names:
        (root / files.SHARED / name).unlink(missing_ok=True)


class Fixture:
    """Every method raises FixtureError if the files that it needs are damaged."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._reading(MANIFEST):
            data = files.read_json(folder, MANIFEST)
            if isinstance(version := data.get("version"), int | float) and version > VERSION:
                raise NewerFormat(
                    f"{folder / MANIFEST}: it is in fixture format {version}, which is newer than this release "
                    f"reads (up to {VERSION}). Upgrade spa-crawler."
                )
            self._manifest = stored = _Manifest.model_validate(data)
            for url in (stored.url, stored.requested_url, stored.page.url):
                _check_url(url)
        self.recorded = stored.recorded.timestamp()
        self.is_rendered = stored.mode != "http"
        self.requested_url, self.session = stored.requested_url, stored.session
        self.origin = Origin(
            Link(stored.url, stored.method, stored.body, stored.carried, listed=stored.listed),
            Path(os.path.normpath(folder / stored.config)) if stored.config else None,
            stored.rows_of or (),
            Variables(stored.variables, stored.fallbacks),
            stored.hidden,
            stored.failure,
            stored.links_of,
        )

    @classmethod
    def open(cls, folder: Path) -> Self | None:
        """None if there is no sound fixture."""
        try:
            return cls(folder)
        except FixtureError:
            return None

    def expected(self) -> Expected:
        with self._reading(EXPECTED):
            return Expected.model_validate(files.read_json(self.folder, EXPECTED))

    def page(self) -> Page:
        """Without its traffic."""
        stored = self._manifest
        return replace(
            self._document(stored.page),
            requested_url=stored.requested_url,
            mode=stored.mode,
            frame=self._document(stored.frame) if stored.frame else None,
            rows=None if stored.rows_of is None else self._rows(),
            links=tuple(stored.links),
            failed_calls=tuple(Exchange(url, status, method) for method, url, status in stored.failed_calls),
        )

    def traffic(self, wanted: Callable[[Exchange], bool] = lambda exchange: True) -> tuple[Exchange, ...]:
        with self._reading(har.NAME):
            entries = har.load(self.folder)
            for exchange, _ in entries:
                _check_url(exchange.url)
            return tuple(
                replace(exchange, body=har.body_of(self.folder, content))
                for exchange, content in entries
                if wanted(exchange)
            )

    def check_snapshots(self) -> None:
        for path in sorted(self.folder.glob("*.xml")):
            try:
                parse_xml(files.read(self.folder, path.name))
            except Unreadable as fault:
                raise FixtureError(f"{path}: {fault.detail}. Mend it, or record the fixture again.") from None

    def _document(self, stored: _Document) -> Page:
        body = files.read(self.folder, stored.file, stored.size)
        return Page(stored.url, body, stored.status, stored.headers, rendered=stored.rendered, fetched_at=self.recorded)

    def _rows(self) -> tuple[Row, ...]:
        with self._reading(_ROWS):
            rows = [_Row.model_validate(row) for row in files.read_json(self.folder, _ROWS)]
        return tuple(Row(row.markup, row.slot, files.read(self.folder, row.page) if row.page else b"") for row in rows)

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            cause = f'"{".".join(map(str, first["loc"]))}": {first["msg"]}' if first["loc"] else "it is not a mapping"
        except KeyError as error:
            cause = f"the key {error} is missing"
        except ValueError as error:
            cause = str(error)
        except (TypeError, AttributeError):
            cause = "it does not have the form that was saved"
        else:
            return
        raise FixtureError(f"{self.folder / name}: {cause}. Mend it, or record the fixture again.")


def link_from(stored: str | Mapping[str, Any]) -> Link:
    if isinstance(stored, str):
        return Link(stored)
    return Link(str(stored.get("url")), stored.get("method", "GET"), stored.get("body"), stored.get("carried", {}))


def stored_link(link: Link) -> str | dict[str, Any]:
    more = {"kind": link.kind != "page", "method": link.method != "GET", "body": link.body, "carried": link.carried}
    kept = {name: getattr(link, name) for name, is_given in more.items() if is_given}
    return {"url": link.url, **kept} if kept else link.url


def _check_url(url: str) -> None:
    if urls.resolve(url) is None or not url.startswith(("http://", "https://")):
        raise ValueError(f'"{url}" is not an http or https URL')
