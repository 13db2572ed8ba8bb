"""Reading a sitemap: XML, an index of other sitemaps, a feed or a plain list, packed or not."""

import gzip
import io
import re
import zlib
from dataclasses import replace

from spa_crawler.extract.document import decode
from spa_crawler.extract.faults import Unreadable, quoted
from spa_crawler.extract.trees import parse_xml
from spa_crawler.limits import MAX_REPLY_BYTES
from spa_crawler.model import Kind, Link, Page
from spa_crawler.urls import resolve, without_anchor

_GZIP = b"\x1f\x8b"
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.DOTALL)
_PLACES = {"urlset": "{*}url", "sitemapindex": "{*}sitemap", "rss": "channel/item", "feed": "{*}entry"}


def read_sitemap(page: Page) -> list[Link]:
    """Raises ValueError with the cause."""
    if page.body.startswith(_GZIP):
        page = replace(page, body=_unpacked(page.body), headers={})
    text = decode(page)[1].lstrip("\ufeff \t\r\n")
    kind, references = _from_xml(text) if text.startswith("<") else _from_lines(text)
    urls = (resolve(reference, page.url) for reference in map(str.strip, references) if reference)
    return [Link(url, kind=kind) for url in dict.fromkeys(without_anchor(url) for url in urls if url)]


def _unpacked(body: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            content = file.read(MAX_REPLY_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the gzip file is damaged: {error}") from None
    if len(content) > MAX_REPLY_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_REPLY_BYTES:,} bytes")
    return content


def _from_lines(text: str) -> tuple[Kind, list[str]]:
    lines = [line for line in map(str.strip, text.splitlines()) if line.lower().startswith(("http://", "https://"))]
    if text and not lines:
        raise ValueError(f"it is neither XML nor a list of URLs: it starts with {quoted(text)}")
    return "page", lines


def _from_xml(text: str) -> tuple[Kind, list[str]]:
    if re.match(r"<(?:!doctype\s+)?html", text, re.IGNORECASE):
        raise ValueError("it is an HTML page, not a sitemap")
    try:
        # Hand-made sitemaps often leave the "&" of a query unescaped.
        root = parse_xml(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text).encode())
    except Unreadable as error:
        raise ValueError(error.detail) from None
    name = str(root.tag).rpartition("}")[2]
    if name not in _PLACES:
        raise ValueError(f"its root element is {quoted(name)}, not urlset or sitemapindex")
    references = []
    for entry in root.iterfind(_PLACES[name]):
        namespace = str(entry.tag).removesuffix(str(entry.tag).rpartition("}")[2])
        for place in entry.iterchildren(namespace + ("link" if name in ("rss", "feed") else "loc")):
            if place.get("rel", "alternate") == "alternate":
                references.append(place.get("href") or place.text or "")
    return "sitemap" if name == "sitemapindex" else "page", references
