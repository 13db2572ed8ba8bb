"""Applying a rule set to a page."""

from collections.abc import Hashable, Iterator, Sequence

from spa_crawler.extract import links
from spa_crawler.extract.callbacks import run_callback
from spa_crawler.extract.document import ContentParser, Document, format_of
from spa_crawler.extract.excerpts import Excerpt
from spa_crawler.extract.faults import Unreadable
from spa_crawler.extract.fields import FieldReader
from spa_crawler.extract.places import Setting
from spa_crawler.extract.reach import reach_of
from spa_crawler.extract.records import Harvest, check_count, harvest
from spa_crawler.extract.rows import key_of
from spa_crawler.extract.sightings import sighted
from spa_crawler.extract.trees import parse_xml
from spa_crawler.model import Extraction, Link, Page, Problem, Record, Row, found_link
from spa_crawler.placeholders import first_placeholder, stand_in_pictures, warning_of
from spa_crawler.rules import Follow, Rule, RuleSet, Selector, import_object

_PROMPT_REFRESH = 2  # Seconds. A page that stays up longer is there to be read.
_NO_CONTENT = (204, 205)


class Extractor:
    def __init__(self, rules: RuleSet, parsers: Sequence[ContentParser] = ()) -> None:
        self.rules = rules
        self._parsers = {kind.lower(): parser for parser in reversed(parsers) for kind in parser.media_types}
        self._callbacks = {
            rule.callback: import_object(rule.callback, rules.folder)
            for rule in rules.rules
            if isinstance(rule.callback, str)
        }
        self._reaches: dict[tuple[str, ...], list[str] | None] = {}

    def extract(self, page: Page, link: Link | None = None) -> Extraction:
        candidates = self.rules.rules_for(page.url)
        names = tuple(rule.name for rule in candidates)
        if not page.rendered and not self._parser(page.media_type):
            if names not in self._reaches:
                self._reaches[names] = reach_of(candidates)
            if (reach := self._reaches[names]) is not None:
                found = self.extract_from(excerpt := Excerpt(page, reach), link)
                if not (found.problems and excerpt.is_partial):  # Saying what is wrong takes the whole page.
                    return found
        return self.extract_from(self.document(page), link)

    def reader(self, link: Link | None = None) -> "PageReader":
        return PageReader(self, link)

    def document(self, page: Page) -> Document:
        return Document(page, self._parser(page.media_type) if self._parsers and not page.rendered else None)

    def can_read(self, media_type: str) -> bool:
        return format_of(media_type) is not None or self._parser(media_type) is not None

    def extract_from(self, document: Document, link: Link | None = None) -> Extraction:
        candidates = self.rules.rules_for(document.url)
        try:
            return self._extract(document, candidates, link or Link(document.url))
        except Unreadable as fault:
            return Extraction(
                candidates[0].name if candidates else None, problems=(Problem(fault.cause, fault.detail),)
            )

    def _parser(self, media_type: str) -> ContentParser | None:
        return self._parsers.get(media_type) or self._parsers.get(f"{media_type.partition('/')[0]}/*")

    def _extract(self, document: Document, candidates: Sequence[Rule], link: Link) -> Extraction:
        page = document.page
        if page.status in _NO_CONTENT or document.format is None or _is_stray_data(document, candidates):
            return Extraction(verdict="file")
        refresh = links.refresh_of(document)
        if refresh and refresh[0] <= _PROMPT_REFRESH and not page.rendered:
            return Extraction(redirect=refresh[1])
        onward = [refresh[1]] if refresh else []
        for rule in candidates:
            # A refusal lacks what `when` looks for, so it is checked first.
            if rule.blocked and _shows(document, rule.blocked):
                return Extraction(rule.name, verdict="blocked")
            if rule.not_found and _shows(document, rule.not_found):
                return Extraction(rule.name, verdict="not_found")
            if rule.when is None or _shows(document, rule.when):
                return self._apply(rule, document, link, onward)
        found = () if link.listed else (*_references(document), *page.links, *onward)
        return Extraction(links=tuple(map(found_link, dict.fromkeys(links.absolute(found, document)))))

    def _apply(self, rule: Rule, document: Document, link: Link, onward: list[str]) -> Extraction:
        page = document.page
        content = document.frame if rule.frame else document
        if content is None:
            raise _no_frame(rule, document)
        reader = FieldReader(Setting(document, content, link.carried, bool(rule.steps)), self.rules.files)
        result = harvest(rule, reader, self._sightings(rule, page))
        named: list[Link] = []
        if rule.callback:
            callback = self._callbacks[rule.callback] if isinstance(rule.callback, str) else rule.callback
            named += run_callback(callback, content, result)
        check_count(rule, reader, result)
        followed = []
        for name, follow in rule.picking_follows.items():
            known = len(named)
            try:
                named += self._followed(rule, follow, content, link, result)
            except Unreadable as fault:
                result.problems.append(Problem(f"follow: {fault.cause}", f"follow ({follow.where}): {fault.detail}"))
            if len(named) > known or (follow.selector and page.links):  # Steps may have gathered its links.
                followed.append(name)
        follows_all = not link.listed if rule.follow is None else any(follow.all for follow in rule.follow)
        if follows_all:
            found = [reference for root in result.gone for reference in links.references_in(root)]
            found += _references(content)
            others = list(map(found_link, links.absolute((*found, *page.links, *onward), content)))
        else:
            others = [Link(url, named=True) for url in links.absolute(page.links if rule.follow else (), content)]
        records = (*result.complete, *result.incomplete)
        for record, doubts in zip(records, _placeholder_warnings(records, document), strict=True):
            record["_url"], record["_rule"] = page.url, rule.name
            if page.warnings or doubts:
                record["_warnings"] = [*page.warnings, *doubts]
        return Extraction(
            rule.name,
            tuple(result.complete),
            tuple(result.incomplete),
            tuple(result.problems),
            _each_once([Link(url, kind="file", named=True) for url in dict.fromkeys(result.downloads)], named, others),
            tuple(result.notes),
            followed=tuple(followed),
        )

    def _sightings(self, rule: Rule, page: Page) -> tuple[Row, ...] | None:
        """The rows gathered while fetching, if they are this rule's."""
        if page.rows is None or rule.each is None or rule.each.response or rule.each.json or rule.each.regex:
            return None
        fetched_by = self.rules.rule_for(page.requested_url or page.url)
        is_same = fetched_by and fetched_by.each and fetched_by.each.selectors == rule.each.selectors
        return page.rows if is_same else None

    def _followed(self, rule: Rule, follow: Follow, content: Document, link: Link, result: Harvest) -> Iterator[Link]:
        if follow.field:
            yield from links.from_field(follow, content, (*result.complete, *result.incomplete))
        elif follow.selector:
            for url in links.absolute(links.selected(follow, content, result.gone), content):
                yield Link(url, named=True)
        elif follow.json:
            for url in links.absolute(links.from_json(follow, content), content):
                is_next_page = rule.each is not None and self.rules.rule_for(url) is rule
                yield Link(url, carried=link.carried if is_next_page else {}, named=True)


def _placeholder_warnings(records: Sequence[Record], document: Document) -> Iterator[list[str]]:
    """For each record of a plain page. The browser gives its own, once it has waited for the real value in vain."""
    is_plain_html = bool(records) and not document.page.rendered and document.format == "html"
    pictures = stand_in_pictures(document.page.body) if is_plain_html else ()
    for record in records:
        found = is_plain_html and first_placeholder(record, pictures)
        yield [f"{warning_of(found)}, which `fetch: browser` would wait to see replaced"] if found else []


def _references(document: Document) -> list[str]:
    root = document.root
    return document.references() if isinstance(document, Excerpt) and document.is_partial else links.references_in(root)


def _shows(document: Document, selector: Selector) -> bool:
    return document.has(selector.xpath) or (document.frame is not None and document.frame.has(selector.xpath))


def _no_frame(rule: Rule, document: Document) -> Unreadable:
    assert rule.frame
    why = "matched no frame that had loaded" if document.page.rendered else "needs `fetch: browser`"
    return Unreadable("no frame", f'frame "{rule.frame.text}" ({rule.where}) {why}')


def _is_stray_data(document: Document, candidates: Sequence[Rule]) -> bool:
    """A feed or JSON file that a page links to, and that only a catch-all rule for HTML pages would read."""
    if document.format not in ("json", "xml") or not candidates:
        return False
    for rule in candidates:
        fields = [inner for field in (rule.each, *rule.fields.values()) if field for inner in field.walk()]
        if rule.match or rule.callback or rule.via or any(field.json for field in fields):
            return False
        if any(follow.json or follow.selector for follow in rule.follow or ()) and not fields:
            return False
        selectors = [selector for field in fields for selector in field.selectors]
        if not selectors or rule.each or any(document.has(selector.xpath) for selector in selectors):
            return False
    return True


def _each_once(downloads: list[Link], named: list[Link], others: list[Link]) -> tuple[Link, ...]:
    """The links to one URL become one."""
    kept: dict[Hashable, Link] = {}
    for link in (*downloads, *named):
        address = link.url if link.body is None else (link.url, link.body)
        first = kept.setdefault(address, link)
        if first is not link and first.kind == "page":
            kept[address] = first.filled_from(link)
    for link in others:
        kept.setdefault(link.url, link)
    return tuple(kept.values())


class PageReader:
    """The extractor as a fetcher borrows it. It remembers the last page, so that no page is parsed twice."""

    def __init__(self, extractor: Extractor, link: Link | None) -> None:
        self._extractor, self._link = extractor, link
        self._document: Document | None = None
        self._extraction: Extraction | None = None

    def read(self, page: Page) -> Extraction:
        document = self._parsed(page)
        if self._extraction is None:
            self._extraction = self._extractor.extract_from(document, self._link)
        return self._extraction

    def has(self, page: Page, selector: Selector) -> bool:
        try:
            return _shows(self._parsed(page), selector)
        except Unreadable:
            return False

    def row_key(self, rule: Rule, markup: str, url: str) -> Hashable | None:
        document = Document(Page(url, b"<html/>", rendered=True))
        setting = Setting(document, document, self._link.carried if self._link else {})
        reader = FieldReader(setting, self._extractor.rules.files)
        fields = {name: rule.fields[name] for name in rule.key if name in rule.fields}
        try:
            rows = sighted(rule, reader, parse_xml(markup.encode()))
        except Unreadable:
            return None
        return key_of(rule.key, reader.record(fields, rows[0])) if rows else None

    def can_read(self, media_type: str) -> bool:
        return self._extractor.can_read(media_type)

    def _parsed(self, page: Page) -> Document:
        if self._document is None or self._document.page is not page:
            self._document, self._extraction = self._extractor.document(page), None
        return self._document
