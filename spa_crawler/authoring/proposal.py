"""`init`: from a rendered page to a rule set."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spa_crawler import urls
from spa_crawler.authoring import examples, layout
from spa_crawler.authoring.columns import Column, columns_of
from spa_crawler.authoring.featured import featured_selector
from spa_crawler.authoring.fields import Proposed, add_fields, loosen, propose_fields
from spa_crawler.authoring.growth import Trials
from spa_crawler.authoring.hooks import selector_for, shared_selector
from spa_crawler.authoring.pagers import find_paging
from spa_crawler.authoring.patterns import anchor_params, detail_pattern, list_pattern, pattern_of, place_of
from spa_crawler.authoring.rows import Rows, candidates
from spa_crawler.authoring.writing import Draft
from spa_crawler.engine import Probe
from spa_crawler.errors import CrawlerError, FetchError, Refused
from spa_crawler.extract import Document, links
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.rules import Matcher

_SAMPLES = 4  # Pages of one kind that are compared.
_ACTION = re.compile(r"(?<![a-z])(delete|remove|destroy|log_?-?out|cart|vote|hide|flag)(?![a-z-])", re.IGNORECASE)
_ENOUGH_FOR_KEY = 8  # Rows with a link of their own, before the link is taken to identify a row.
_MOST_SEARCHED = 40  # Pages behind the rows in which an example is looked for.


class Proposer:
    def __init__(self, probe: Probe, wanted: Mapping[str, str]) -> None:
        self._probe, self._wanted = probe, wanted
        self.samples: list[str] = []  # A page for each rule.
        self.anchor_params: list[str] = []  # Those that only name a place within a page.

    async def drafts(self, url: str) -> list[Draft]:
        page, _ = await self._probe.visit(url, inspect=True)  # Its JSON calls may name the values.
        document = Document(page)
        if document.format != "html":
            raise CrawlerError(f"{url} is {page.media_type}, not a web page. Write `json` fields for it by hand.")
        self.samples.append(url)
        rows = await asyncio.to_thread(self._main_rows, document)
        if layout.is_one_item(document, rows) and not (rows and self._shown(document)):
            drafts = [await self._of_item(document)]
        elif manual := await self._first_chapter(document, rows):
            drafts = [await self._of_single_page(manual)]
        elif rows and (self._wanted or not rows.in_furniture or layout.is_bare(document)):
            drafts = await self._of_list(url, document, rows)
        else:
            drafts = [await self._of_single_page(document)]
        if missing := self._missing(*drafts):
            raise CrawlerError(examples.not_found(missing, document))
        if not any(draft.fields for draft in drafts):
            raise CrawlerError(f"{url} shows no text to propose fields from. Does it need `login` or `setup`?")
        return drafts

    async def _first_chapter(self, document: Document, rows: Rows | None) -> Document | None:
        """If this is the front page of a manual, the manual's text is what is wanted."""
        if self._wanted or not rows or not (rows.in_furniture or layout.is_table_of_contents(document, rows)):
            return None
        link = next(column for column in rows.columns if column.attribute == "href")
        pages = await self._fetch(list(filter(self._probe.scope.allows, _targets(link, document)))[:_SAMPLES])
        chapters = [
            page for page in pages if layout.article_body(page) is not None and not layout.is_one_item(page, None)
        ]
        if len(chapters) <= len(pages) / 2:
            return None
        self.samples[:] = [chapters[0].url]
        return chapters[0]

    def _shown(self, document: Document) -> dict[str, str]:
        return {name: one for name, one in self._wanted.items() if examples.locate(one, document, document.root)}

    def _missing(self, *drafts: Draft) -> dict[str, str]:
        return {name: one for name, one in self._wanted.items() if not any(name in draft.fields for draft in drafts)}

    def _main_rows(self, document: Document) -> Rows | None:
        found = (rows for rows in candidates(document.root) if _each(rows, document))
        if shown := self._shown(document):
            for rows in found:
                if examples.columns_with(shown, (), self._studied(rows), document).keys() == shown.keys():
                    return rows
            return None
        best = next(found, None)
        if best and best.in_furniture and best.is_rich:
            best = Rows(best.members, in_furniture=False)
        if best and best.in_furniture:  # On a bare front page, the menu is the way in.
            is_front = layout.is_bare(document) or layout.is_preface(document)
            return best if is_front and self._detail_link(best, document) else None
        return None if best is None or layout.is_article(document, best) else best

    def _studied(self, rows: Rows) -> list[Element]:
        return list(dict.fromkeys([*examples.rows_showing(self._wanted, rows.elements), *rows.sample]))

    async def _of_list(self, url: str, document: Document, rows: Rows) -> list[Draft]:
        each, paging = _each(rows, document) or "", find_paging(document, rows.elements)
        second = await self._fetch(paging.urls[:1])  # It may redirect, as to the same path with a slash.
        further = list(dict.fromkeys([*paging.urls, *(page.url for page in second)]))
        listing = Draft("item", f"One record for each of the {len(rows.elements)} repeated elements on the page.")
        listing.keys = {"match": list_pattern(document.url, further), "each": each}
        scopes = self._studied(rows)
        fields = self._fields(self._wanted, scopes, document, columns_of(scopes))
        add_fields(listing, fields)
        link = self._detail_link(rows, document)
        targets = _likeliest_first(link, document, self._wanted) if link else []
        inner = link and selector_for(list(zip(rows.sample, link.cells, strict=True)), many=False)
        onward: Any = _within(each, inner) if inner else None
        if self._probe.rules.fetch != "http":
            part = next((one.keys.get("css", "") for one in fields if one.is_required), "").removesuffix("::text")
            trials = Trials(self._probe, url, listing, document, rows.elements, part)
            await trials.add_steps(paging.buttons, all_columns=not self._wanted)
            if not (link or self._wanted or await trials.add_opening()):
                targets = list(filter(self._probe.scope.allows, _other_pages(await trials.clicked_links(), document)))
                onward = {"click": _within(each, part or ".")} if len(targets) > 1 else None
        featured = featured_selector(rows.elements, listing, inner) if inner and inner != "." else None
        if "steps" in listing.keys or paging.follow or featured or len(scopes) < len(rows.elements):
            loosen(listing)
        if featured and inner:
            listing.keys["each"], listing.remarks["each"] = f"{featured}, {each}", "With what is set above the list"
            onward = f"{_within(featured, inner)}, {onward}"
        if paging.follow and link and len(_targets(link, document)) == len(rows.sample) >= _ENOUGH_FOR_KEY:
            for name in [field.name for field in fields if field.column == link]:
                listing.keys["key"], listing.remarks["key"] = name, "A row that several pages show is written once"
                listing.fields[name].pop("optional", None)
        drafts = [listing]
        follow = {"further pages of the list": paging.follow} if paging.follow else {}
        if onward and (detail := await self._of_details(targets, listing, [document.url, *further])):
            drafts.insert(0, detail)  # Its pattern is the narrower.
            follow["each row's own page"] = onward
        listing.keys["follow"] = next(iter(follow.values())) if len(follow) == 1 else list(follow.values()) or False
        if follow:
            listing.remarks["follow"] = ", and ".join(follow).capitalize()
        if self._wanted and len(drafts) > 1 and not self._missing(drafts[0]):
            listing.name, listing.about, listing.fields = "list", "The list is fetched for its links.", {}
        if not listing.fields:
            listing.keys = {key: value for key, value in listing.keys.items() if key not in ("each", "key")}
        return drafts

    async def _of_details(self, targets: Sequence[str], listing: Draft, list_urls: Sequence[str]) -> Draft | None:
        if missing := self._missing(listing):
            documents = await self._search(targets, missing)
        elif self._wanted:
            return None
        else:
            documents = await self._fetch(targets[:: max(1, len(targets) // _SAMPLES)][:_SAMPLES])
        if not documents:
            return None
        draft = Draft("detail", f"The page behind each row, from {len(documents)} samples.")
        draft.keys = {"match": detail_pattern(targets, list_urls), "follow": False}
        # All the wanted values in one record, if these pages have them all.
        fields = self._page_fields(self._wanted, documents)
        add_fields(draft, fields if len(fields) >= len(self._wanted) else self._page_fields(missing, documents))
        self.samples.append(documents[0].url)
        return draft if draft.fields else None

    async def _search(self, targets: Sequence[str], missing: Mapping[str, str]) -> list[Document]:
        """The pages that show the examples, and a few to compare them with."""
        documents: list[Document] = []
        left = set(missing)
        for start in range(0, min(len(targets), _MOST_SEARCHED), _SAMPLES):
            for document in await self._fetch(targets[start : start + _SAMPLES]):
                if shown := left.intersection(self._shown(document)):
                    left -= shown
                    documents.insert(0, document)
                elif not start:
                    documents.append(document)
            if not left:
                break
        return documents

    async def _of_item(self, document: Document) -> Draft:
        draft = Draft("page", "The page is about one item, so it gives one record.")
        documents, pattern = [document], pattern_of([document.url])
        if pattern.strip("/#!*"):
            documents += await self._linked(document, pattern)
            draft.about = "One record for each page like this one. Other pages are fetched for their links."
            draft.keys = {"match": pattern}
        else:
            draft.keys = {"match": place_of(document.url), "follow": False}
        add_fields(draft, self._page_fields(self._wanted, documents))
        return draft

    async def _of_single_page(self, document: Document) -> Draft:
        draft = Draft("page", "The page has no list, so it gives one record.")
        body = None if self._wanted else layout.article_body(document)
        if body is None:
            draft.keys = {"match": place_of(document.url), "follow": False}
            add_fields(draft, self._page_fields(self._wanted, [document]))
            return draft
        self.anchor_params = anchor_params(document)
        draft.about = "One record for each page of the site that has this one's layout."
        part = layout.main_part(body)
        content = shared_selector(part) or selector_for([(document.root, [part])], many=False) or "body"
        documents = [document, *await self._linked(document, "/*")]
        draft.keys = {"when": f"{content} :is(h1, p, li, pre)"}
        draft.fields = {"title": {"css": layout.title_selector(content, documents), "optional": True}}
        draft.fields["content"] = {"css": content, "type": "markdown"}
        return draft

    async def _linked(self, document: Document, pattern: str) -> list[Document]:
        """A few of the matching pages that this one links to."""
        is_alike, own = Matcher.parse(pattern).matches, place_of(document.url)
        others = filter(is_alike, _other_pages(links.absolute(links.references_in(document.root), document), document))
        allowed = [url for url in others if self._probe.scope.allows(url) and not _ACTION.search(url)]
        allowed.sort(key=lambda url: place_of(url).removesuffix("#/*") == own)
        return await self._fetch(allowed[: _SAMPLES - 1])

    def _page_fields(self, wanted: Mapping[str, str], documents: Sequence[Document]) -> list[Proposed]:
        """The heading first, then what stands once on a page, then lists."""
        roots = [document.root for document in documents]
        columns = [column for column in columns_of(roots, whole_pages=True) if column.filled >= 0.5]
        columns = layout.with_text_whole(columns, documents)
        columns.sort(key=lambda column: (column.first.tag != "h1", column.many))
        return self._fields(wanted, roots, documents[0], columns)

    @staticmethod
    def _fields(
        wanted: Mapping[str, str], scopes: Sequence[Element], document: Document, columns: Sequence[Column]
    ) -> list[Proposed]:
        if not wanted:
            return propose_fields(columns, scopes, document)
        chosen = examples.columns_with(wanted, columns, scopes, document)
        return propose_fields(list(chosen.values()), scopes, document, dict(enumerate(chosen)))

    def _detail_link(self, rows: Rows, document: Document) -> Column | None:
        """The link that leads each row somewhere of its own within the site."""
        for column in sorted(rows.columns, key=lambda column: -len(set(column.values))):
            if column.attribute == "href" and not column.many:
                targets = _targets(column, document)
                is_action = all(map(_ACTION.search, targets))
                if (
                    len(targets) >= 0.8 * len(rows.sample)
                    and all(map(self._probe.scope.allows, targets))
                    and not is_action
                ):
                    return column
        return None

    async def _fetch(self, addresses: Sequence[str]) -> list[Document]:
        async def one(url: str) -> Document | None:
            try:
                page, found = await self._probe.visit(url)
            except (FetchError, Refused):
                return None
            return Document(page) if found.verdict == "page" else None

        documents = await asyncio.gather(*map(one, addresses))
        return [document for document in documents if document and document.format == "html"]


def _within(each: str, inner: str) -> str:
    return each if inner == "." else f"{each} {inner.removeprefix(':scope ')}"


def _each(rows: Rows, document: Document) -> str | None:
    return selector_for([(document.root, rows.elements)], many=True)


def _targets(link: Column, document: Document) -> list[str]:
    return _other_pages(link.texts, document)


def _other_pages(references: Iterable[str], document: Document) -> list[str]:
    found = (urls.without_anchor(url) for url in map(document.resolve, references) if url)
    return [url for url in dict.fromkeys(found) if url != document.url]


def _likeliest_first(link: Column, document: Document, wanted: Mapping[str, str]) -> list[str]:
    """A link that shows one example likely leads to the others."""
    shown = {example.casefold() for example in wanted.values()}
    cells = sorted(link.cells, key=lambda cells: not any(text_of(cell).casefold() in shown for cell in cells))
    return _targets(Column(link.attribute, cells), document)
