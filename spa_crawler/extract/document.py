"""A page, parsed once and only as far as it is read."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, Protocol

from lxml import etree
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from spa_crawler.extract.faults import Unreadable
from spa_crawler.extract.html5 import parse_html
from spa_crawler.extract.jsonvalues import parse_json
from spa_crawler.extract.queries import compiled, compiled_for_small_pages, renamed
from spa_crawler.extract.texts import outer_html, raw_text, text_of
from spa_crawler.extract.trees import Element, parse_xml, strip_namespaces
from spa_crawler.model import Page
from spa_crawler.urls import resolve, resolver

if TYPE_CHECKING:
    import parsel

Format = Literal["html", "xhtml", "xml", "json", "unlabelled"]
_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"]|\d+\s*,)|\)\]\}\')')
_PRESCAN = 1024
_SMALL_PAGE = 200_000
_UNLABELLED = ("", "text/plain")
_DECLARED_LANGUAGE = (
    "@xml_lang | body/@lang | channel/language/text()"
    " | head/meta[translate(@http-equiv, 'CONTELAGU', 'contelagu') = 'content-language']/@content"
)


class ContentParser(Protocol):
    """Makes pages of replies that are not HTML, JSON or XML."""

    @property
    def media_types(self) -> Collection[str]: ...

    def parse(self, page: Page) -> Any:
        """Return HTML as a string, or any other JSON value."""


@lru_cache(maxsize=64)
def format_of(media_type: str) -> Format | None:
    """None for a file that is no page."""
    kind, _, subtype = media_type.partition("/")
    if media_type in _UNLABELLED:
        return "unlabelled"
    if subtype in ("html", "xhtml+xml"):
        return "html" if subtype == "html" else "xhtml"
    if subtype in ("json", "x-json") or subtype.endswith("+json"):
        return "json"
    return "xml" if kind != "image" and (subtype == "xml" or subtype.endswith("+xml")) else None


def decode(page: Page) -> tuple[str, str]:
    """The reply's encoding and text."""
    return html_to_unicode(page.headers.get("content-type"), page.body, url=page.url)


class Document:
    """What a callback gets, and what fields are read from."""

    def __init__(self, page: Page, parser: ContentParser | None = None, parent: "Document | None" = None) -> None:
        self.page, self.url, self.status = page, page.url, page.status
        self._parser, self._parent = parser, parent
        self._compiled = compiled_for_small_pages if len(page.body) < _SMALL_PAGE else compiled
        self.names: Mapping[str, str] | None = None  # In XML, what each element and attribute is called in `root`.

    def css(self, query: str) -> "parsel.SelectorList[parsel.Selector]":
        return self._selector.css(query)

    def xpath(self, query: str, **variables: Any) -> "parsel.SelectorList[parsel.Selector]":
        return self._selector.xpath(query, **variables)

    def json(self) -> Any:
        return self._json

    def html(self) -> str:
        return f"<!doctype html>{outer_html(self.root)}" if self.page.rendered else self._source

    def text(self) -> str:
        body = self.root.find("body")
        return text_of(self.root if body is None else body)

    def urljoin(self, reference: str) -> str:
        """The absolute URL. One that is not http(s), such as `mailto:`, comes back as it is."""
        return self.resolve(reference) or reference.strip()

    def select(self, xpath: str, within: Element | None = None) -> list[Any]:
        """The elements, strings, or the one number or boolean that an XPath gives."""
        context = self.root if within is None else within
        try:
            found = self._compiled(xpath if self.names is None else renamed(xpath, self.names))(context)
        except etree.XPathError as error:
            raise Unreadable("selector failed", f'the XPath "{xpath}" failed: {error}') from None
        return found if isinstance(found, list) else [found]

    def has(self, xpath: str) -> bool:
        return any(isinstance(found, (Element, str)) or found for found in self.select(xpath))

    def at_another_time(self, snapshot: bytes) -> "Document":
        return Document(replace(self.page, body=snapshot), parent=self._parent)

    @cached_property
    def format(self) -> Format | None:
        if self._parser:
            return "html" if isinstance(self._parsed, str) else "json"
        labelled = "html" if self.page.rendered else format_of(self.page.media_type)
        if self.page.rendered or labelled not in ("html", "unlabelled"):
            return labelled
        if _STARTS_AS_JSON.match(self._source):  # Many APIs leave their server's default type on.
            try:
                self.json()
            except Unreadable:
                return "html" if labelled == "html" else None
            return "json"
        if labelled == "html":
            return labelled
        start = self._source.lstrip()
        return (
            "xml"
            if start.startswith("<?xml")
            else "html"
            if start.startswith("<") and not self.page.media_type
            else None
        )

    @cached_property
    def root(self) -> Element:
        if self.page.rendered:
            return parse_xml(self.page.body)
        if self.format == "json":
            return etree.Element("html")
        if self.format not in ("xml", "xhtml"):
            return parse_html(self._source)
        try:
            root = parse_xml(self._source.lstrip().encode())
        except Unreadable:
            if self.format == "xml":
                raise
            return parse_html(self._source)  # XHTML leans on entities that only HTML defines.
        self.names = strip_namespaces(root)
        return root

    @cached_property
    def base(self) -> str:
        own = self._parent.base if self._parent and self.url.startswith("about:") else self.url
        for element in self.root.iter("base"):
            if (reference := element.get("href")) is not None:
                return resolve(reference, own) or own
        return own

    @cached_property
    def resolve(self) -> Callable[[str], str | None]:
        """Turns a link into an absolute http(s) URL, or None."""
        return resolver(self.base, self._encoding)

    @cached_property
    def language(self) -> str | None:
        declared = self.root.get("lang") or next(iter(self.select(_DECLARED_LANGUAGE)), None)
        declared = declared or self.page.headers.get("content-language", "")
        if "," in declared or not declared.strip():
            return self._parent.language if self._parent else None
        return declared.strip()

    @cached_property
    def frame(self) -> "Document | None":
        return Document(self.page.frame, parent=self) if self.page.frame else None

    @cached_property
    def responses(self) -> "list[Document]":
        """The latest good reply to each request that the page made."""
        latest = {
            (call.method, call.url, call.request_body): call
            for call in self.page.responses
            if 200 <= call.status < 300 and call.body
        }
        return [Document(Page(call.url, call.body, call.status, call.headers), parent=self) for call in latest.values()]

    @property
    def _encoding(self) -> str:
        if self.page.rendered:
            labelled = http_content_type_encoding(self.page.headers.get("content-type"))
            return labelled or html_body_declared_encoding(self.page.body[:_PRESCAN]) or "utf-8"
        return self._decoded[0] if self.format == "html" and not self._parser else "utf-8"

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        return decode(self.page)

    @property
    def _source(self) -> str:
        return str(self._parsed) if self._parser else self._decoded[1]

    @cached_property
    def _parsed(self) -> Any:
        assert self._parser
        try:
            return self._parser.parse(self.page)
        except Exception as error:
            detail = f"{type(self._parser).__name__} raised {type(error).__name__}: {error}"
            raise Unreadable("parser failed", detail) from error

    @cached_property
    def _json(self) -> Any:
        if self._parser and self.format == "json":
            return self._parsed
        return parse_json(raw_text(self.root) if self.page.rendered else self._source)

    @cached_property
    def _selector(self) -> "parsel.Selector":
        import parsel

        return parsel.Selector(root=self.root, type="html" if self.names is None else "xml")
