"""`init`: from a rendered page to a rule set."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from spa_crawler import urls
from spa_crawler.authoring import examples, layout
from spa_crawler.authoring.columns import Column, columns_of
from spa_crawler.authoring.fields import Proposed, propose_fields
from spa_crawler.authoring.growth import add_steps
from spa_crawler.authoring.hooks import selector_for
from spa_crawler.authoring.paging import anchor_params, find_paging, pattern_of, place_of
from spa_crawler.authoring.rows import Rows, candidates
from spa_crawler.authoring.writing import Draft
from spa_crawler.engine import Probe
from spa_crawler.errors import CrawlerError, FetchError, Refused
from spa_crawler.extract import Document, links
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.rules import Matcher

_SAMPLES = 4  # Pages of one kind that are compared.
_MOST_SEARCHED = 40  # Pages behind the rows in which an example is looked for.


class Proposer:
    def __init__(self, probe: Probe, wanted: Mapping[str, str]) -> None:
        self._probe, self._wanted = probe, wanted
        self.samples: list[str] = []  # A page for each rule.
        self.anchor_params: list[str] = []  # Those that only name a place within a page.

    async def drafts(self, url: str) -> list[Draft]:
        page, _ = await self._probe.visit(url)
        document = Document(page)
        if document.format != "html":
            raise CrawlerError(f"{url} is {page.media_type}, not a web page. Write `json` fields for it by hand.")
        self.samples.append(url)
        rows = await asyncio.to_thread(self._main_rows, document)
        if layout.is_one_item(document, rows) and not (rows and self._shown(document)):
            drafts = [await self._of_item(document)]
        elif rows:
            drafts = await self._of_list(url, document, rows)
        else:
            drafts = [self._of_single_page(document)]
        if missing := self._missing(*drafts):
            raise CrawlerError(examples.not_found(missing, document))
        if not any(draft.fields for draft in drafts):
            raise CrawlerError(f"{url} shows no text to propose fields from. Does it need `login` or `setup`?")
        return drafts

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
        if best and best.in_furniture:  # On a bare front page, the menu is the way in.
            return best if layout.is_bare(document) and self._detail_link(best, document) else None
        return None if best is None or layout.is_article(document, best) else best

    def _studied(self, rows: Rows) -> list[Element]:
        return list(dict.fromkeys([*examples.rows_showing(self._wanted, rows.elements), *rows.sample]))

    async def _of_list(self, url: str, document: Document, rows: Rows) -> list[Draft]:
        each, paging = _each(rows, document), find_paging(document, rows.elements)
        listing = Draft("item", f"One record for each of the {len(rows.elements)} repeated elements on the page.")
        listing.keys = {"match": _list_pattern(document.url, paging.urls), "each": each}
        scopes = self._studied(rows)
        _fill(listing, self._fields(self._wanted, scopes, document, columns_of(scopes)))
        drafts = [listing]
        follow = {paging.follow: "further pages of the list"} if paging.follow else {}
        link = self._detail_link(rows, document)
        if link and (detail := await self._of_details(link, document, listing, [document.url, *paging.urls])):
            drafts.insert(0, detail)  # Its pattern is the narrower.
            inner = selector_for(list(zip(rows.sample, link.cells, strict=True)), many=False)
            follow[f"{each}" if inner == "." else f"{each} {inner}".replace(":scope ", "")] = "each row's own page"
        listing.keys["follow"] = next(iter(follow)) if len(follow) == 1 else list(follow) or False
        if follow:
            listing.remarks["follow"] = ", and ".join(follow.values()).capitalize()
        if listing.fields:
            await add_steps(self._probe, url, listing, rows.elements, paging.step, all_columns=not self._wanted)
        if self._wanted and len(drafts) > 1 and not self._missing(drafts[0]):
            listing.name, listing.about, listing.fields = "list", "The list is fetched for its links.", {}
            del listing.keys["each"]
        elif not listing.fields:
            del listing.keys["each"]
        return drafts

    async def _of_details(
        self, link: Column, document: Document, listing: Draft, list_urls: Sequence[str]
    ) -> Draft | None:
        targets, missing = _targets(link, document), self._missing(listing)
        if missing:
            documents = await self._search(_likeliest_first(link, document, self._wanted), missing)
        elif self._wanted:
            return None
        else:
            documents = await self._fetch(targets[:: max(1, len(targets) // _SAMPLES)][:_SAMPLES])
        if not documents:
            return None
        draft = Draft("detail", f"The page behind each row, from {len(documents)} samples.")
        draft.keys = {"match": pattern_of(targets), "follow": False}
        if any(map(Matcher.parse(draft.keys["match"]).matches, list_urls)):
            others = "|".join(re.escape(place_of(url)).replace("\\-", "-") for url in list_urls)
            others = re.sub(r"\d+", r"\\d+", others)
            draft.keys["match"] = {"regex": rf"^https?://[^/]+(?!({others})(\?|$))/"}
        # All the wanted values in one record, if these pages have them all.
        _fill(draft, self._page_fields(self._wanted, documents))
        if self._missing(draft):
            _fill(draft, self._page_fields(missing, documents))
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
            is_alike = Matcher.parse(pattern).matches
            linked = map(urls.without_anchor, links.absolute(links.references_in(document.root), document))
            alike = [url for url in dict.fromkeys(linked) if url != document.url and is_alike(url)]
            documents += await self._fetch(list(filter(self._probe.scope.allows, alike))[: _SAMPLES - 1])
            draft.about = "One record for each page like this one. Other pages are fetched for their links."
            draft.keys = {"match": pattern}
        else:
            draft.keys = {"match": place_of(document.url), "follow": False}
        _fill(draft, self._page_fields(self._wanted, documents))
        return draft

    def _of_single_page(self, document: Document) -> Draft:
        draft = Draft("page", "The page has no list, so it gives one record.")
        body = None if self._wanted else layout.article_body(document)
        if body is None:
            draft.keys = {"match": place_of(document.url), "follow": False}
            _fill(draft, self._page_fields(self._wanted, [document]))
            return draft
        self.anchor_params = anchor_params(document)
        draft.about = "One record for each page of the site that has this one's layout."
        content = selector_for([(document.root, [body])], many=False)
        draft.keys = {"when": content}
        draft.fields = {"title": {"css": [f"{content} h1", "h1", "title"], "optional": True}}
        draft.fields["content"] = {"css": content, "type": "markdown"}
        return draft

    def _page_fields(self, wanted: Mapping[str, str], documents: Sequence[Document]) -> list[Proposed]:
        """The heading first, then what stands once on a page, then lists."""
        roots = [document.root for document in documents]
        columns = [column for column in columns_of(roots, whole_pages=True) if column.filled >= 0.5]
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
                if len(targets) >= 0.8 * len(rows.sample) and all(map(self._probe.scope.allows, targets)):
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


def _fill(draft: Draft, fields: Sequence[Proposed]) -> None:
    draft.fields = {field.name: field.keys for field in fields}
    draft.remarks |= {f"fields.{field.name}": field.example for field in fields}


def _each(rows: Rows, document: Document) -> str | None:
    return selector_for([(document.root, rows.elements)], many=True)


def _targets(link: Column, document: Document) -> list[str]:
    found = (document.resolve(reference) for references in link.values for reference in references)
    return [url for url in dict.fromkeys(urls.without_anchor(url) for url in found if url) if url != document.url]


def _likeliest_first(link: Column, document: Document, wanted: Mapping[str, str]) -> list[str]:
    """A link that shows one example likely leads to the others."""
    shown = {example.casefold() for example in wanted.values()}
    cells = sorted(link.cells, key=lambda cells: not any(text_of(cell).casefold() in shown for cell in cells))
    return _targets(Column(link.attribute, cells), document)


def _list_pattern(first: str, further: Sequence[str]) -> str | list[str]:
    own = place_of(first)
    others = [url for url in further if not Matcher.parse(own).matches(url)]
    if not others:
        return own
    pattern = pattern_of(others)
    return pattern if Matcher.parse(pattern).matches(first) else [own, pattern]
