"""A WARC archive: a response for each plain reply, and a resource for each rendered page."""

import io
from datetime import UTC, datetime
from http.client import responses
from typing import Any, BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from spa_crawler.dataset import Dataset
from spa_crawler.export.files import FileTarget
from spa_crawler.model import Page

# The body is stored decoded, and an archive is passed around, so it must not hold a session.
_LEFT_OUT = {"content-encoding", "content-length", "transfer-encoding", "set-cookie"}


class Warc(FileTarget):
    needs_pages = True

    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        writer = WARCWriter(file, gzip=True, warc_version="1.1")
        about = {"software": "spa-crawler", "format": "WARC File Format 1.1", "isPartOf": _line(dataset.crawl_id)}
        writer.write_record(writer.create_warcinfo_record(_line(self.path.name), about))
        for page in dataset.pages():
            writer.write_record(_record(writer, page))


def _record(writer: Any, page: Page) -> Any:
    when = datetime.fromtimestamp(page.fetched_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    common = {"payload": io.BytesIO(page.body), "length": len(page.body), "warc_headers_dict": {"WARC-Date": when}}
    if page.rendered:  # The server never sent this, so it is no response.
        return writer.create_warc_record(page.url, "resource", warc_content_type="text/html; charset=utf-8", **common)
    headers = [(_line(name), _line(value)) for name, value in page.headers.items() if name not in _LEFT_OUT]
    headers.append(("content-length", str(len(page.body))))
    status = StatusAndHeaders(f"{page.status} {responses.get(page.status, 'Unknown')}", headers, protocol="HTTP/1.1")
    return writer.create_warc_record(page.url, "response", http_headers=status, **common)


def _line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())
