"""`init`: from a rendered page to a rule set that has been run on it."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from spa_crawler import urls
from spa_crawler.authoring import rows as row_finding
from spa_crawler.authoring.columns import Column, columns_of, is_furniture
from spa_crawler.authoring.fields import Proposed, holds, locate, propose_fields
from spa_crawler.authoring.hooks import select, selector_for
from spa_crawler.authoring.paging import find_paging, pattern_of, place_of
from spa_crawler.authoring.rows import Rows
from spa_crawler.authoring.variants import visit_with
from spa_crawler.authoring.writing import Draft
from spa_crawler.engine import Probe
from spa_crawler.errors import CrawlerError, FetchError, Refused
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element
from spa_crawler.model import Extraction
from spa_crawler.rules import Matcher, parse

_DETAIL_SAMPLES = 4
_PROSE = 400  # Characters in paragraphs, from which a page may be an article.


class Proposer:
    def __init__(self, probe: Probe, wanted: Mapping[str, str]) -> None:
        self._probe, self._wanted = probe, dict(wanted)
        self._wants_some = bool(wanted)
        self.samples: list[str] = []  # A page for each rule.

    async def drafts(self, url: str) -> list[Draft]:
        page, _ = await self._probe.visit(url)
        document = Document(page)
        if document.format != "html":
            raise CrawlerError(f"{url} is {page.media_type}, not a web page. Write `json` fields for it by hand.")
        self.samples.append(url)
        rows = await asyncio.to_thread(self._main_rows, document)
        drafts = await self._of_list(url, document, rows) if rows else [self._of_single_page(document)]
        if self._wanted:
            raise CrawlerError(_not_found(self._wanted, document))
        if not any(draft.fields for draft in drafts):
            raise CrawlerError(f"{url} shows no text to propose fields from. Does it need `login` or `setup`?")
        return drafts

    def _main_rows(self, document: Document) -> Rows | None:
        found = [rows for rows in row_finding.candidates(document.root) if _each(rows, document)]
        examples = self._wanted.values()
        shown = [example for example in examples if locate(example, document, document.root)]
        if shown:
            found = [rows for rows in found if all(_column_with(one, rows.elements, document) for one in shown)]
            return found[0] if found else None
        best = found[0] if found else None
        return None if best is None or best.in_furniture or _is_article(document, best) else best

    async def _of_list(self, url: str, document: Document, rows: Rows) -> list[Draft]:
        scopes = rows.elements if self._wants_some else rows.sample
        fields = self._fields(scopes, document, columns_of(scopes))
        listing = Draft("item", f"One record for each of the {len(rows.elements)} repeated elements on the page.")
        listing.keys = {"match": place_of(document.url), "each": _each(rows, document)}
        paging = find_paging(document, rows.elements)
        follow: list[Any] = []
        if paging.follow:
            follow.append(paging.follow)
            if not all(map(Matcher.parse(listing.keys["match"]).matches, paging.urls)):
                listing.keys["match"] = [
                    listing.keys["match"],
                    pattern_of([u for u in paging.urls if place_of(u) != listing.keys["match"]]),
                ]
        drafts = [listing]
        link = self._detail_link(rows, document)
        if link and (detail := await self._of_details(link, document, [document.url, *paging.urls])):
            drafts.insert(0, detail)  # Its pattern is the narrower.
            cells = list(zip(rows.sample, link.cells, strict=True))
            inner = selector_for(cells, many=False)
            follow.append(listing.keys["each"] + ("" if inner == "." else f" {inner}".replace(":scope ", "")))
        listing.keys["follow"] = follow[0] if len(follow) == 1 else follow or False
        if paging.follow:
            listing.remarks["follow"] = "Further pages of the list" + (
                ", and each row's own page" if follow[1:] else ""
            )
        _fill(listing, fields)
        if not fields:  # All that is wanted is on the detail pages.
            listing.about = "The list is fetched for its links."
            del listing.keys["each"]
        else:
            await self._add_steps(url, listing, fields, paging.step, len(rows.elements))
        return drafts

    async def _add_steps(
        self, url: str, listing: Draft, fields: Sequence[Proposed], button: dict[str, Any] | None, shown: int
    ) -> None:
        """A step is proposed only if a short run of it gives more rows."""
        scroll = {"scroll": {"times": 2}}
        trials = [(scroll, {"scroll": "end"}, "More rows come as the list is scrolled")]
        if button:
            short = button | {"click": button["click"] | {"repeat": 1}}
            trials.insert(0, (short, button, "Clicks until the button is gone or changes nothing"))
        for short, step, remark in trials:
            found = await self._run(url, listing.data() | {"steps": [short]})
            records = (*found.records, *found.incomplete) if found else ()
            if len(records) > shown:
                listing.keys["steps"], listing.remarks["steps"] = [step], remark
                for field in fields:
                    if not field.column.many and any(record[field.name] is None for record in records):
                        field.keys["optional"] = True
                return

    async def _of_details(self, link: Column, listing: Document, list_urls: Sequence[str]) -> Draft | None:
        targets = _targets(link, listing)
        pattern = pattern_of(targets)
        chosen = targets[:: max(1, len(targets) // _DETAIL_SAMPLES)][:_DETAIL_SAMPLES]
        if self._wanted:  # The example may be from any of them.
            chosen = list(dict.fromkeys([*targets[:_DETAIL_SAMPLES], *chosen]))
        elif self._wants_some:
            return None
        documents = [document for document in await asyncio.gather(*map(self._fetch, chosen)) if document]
        if not documents:
            return None
        roots = [document.root for document in documents]
        draft = Draft("detail", f"The page behind each row, from {len(documents)} samples.")
        draft.keys = {"match": pattern, "follow": False}
        if any(map(Matcher.parse(pattern).matches, list_urls)):
            others = "|".join(re.escape(place_of(url)).replace("\\-", "-") for url in list_urls)
            others = re.sub(r"\d+", r"\\d+", others)
            draft.keys["match"] = {"regex": rf"^https?://[^/]+(?!({others})(\?|$))/"}
        _fill(draft, self._fields(roots, documents[0], _page_columns(roots)))
        self.samples.append(documents[0].url)
        return draft if draft.fields else None

    def _of_single_page(self, document: Document) -> Draft:
        draft = Draft("page", "The page has no list, so it gives one record.")
        body = None if self._wants_some else _article_body(document)
        if body is None:
            draft.keys = {"match": place_of(document.url), "follow": False}
            _fill(draft, self._fields([document.root], document, _page_columns([document.root])))
            return draft
        draft.about = "One record for each page of the site that has this one's layout."
        content = selector_for([(document.root, [body])], many=False)
        draft.keys = {"when": content}
        draft.fields = {"title": {"css": [f"{content} h1", "h1", "title"], "optional": True}}
        draft.fields["content"] = {"css": content, "type": "markdown"}
        return draft

    def _fields(self, scopes: Sequence[Element], document: Document, columns: Sequence[Column]) -> list[Proposed]:
        if not self._wants_some:
            return propose_fields(columns, scopes, document)
        chosen: dict[str, Column] = {}
        for name, example in list(self._wanted.items()):
            column = next((column for column in columns if holds(column, example, document)), None)
            if column := column or _column_with(example, scopes, document):
                chosen[name] = column
                del self._wanted[name]
        return propose_fields(list(chosen.values()), scopes, document, dict(enumerate(chosen)))

    def _detail_link(self, rows: Rows, document: Document) -> Column | None:
        """The link that leads each row somewhere of its own within the site."""
        for column in sorted(rows.columns, key=lambda column: -len(set(column.values))):
            if column.attribute == "href" and not column.many:
                targets = _targets(column, document)
                if len(targets) >= 0.8 * len(rows.sample) and all(map(self._probe.scope.allows, targets)):
                    return column
        return None

    async def _fetch(self, url: str) -> Document | None:
        try:
            page, found = await self._probe.visit(url)
        except (FetchError, Refused):
            return None
        return Document(page) if found.verdict == "page" else None

    async def _run(self, url: str, rule: dict[str, Any]) -> Extraction | None:
        if self._probe.rules.fetch == "http":
            return None
        try:
            return (await visit_with(self._probe, url, *parse({"start": "http://localhost/", "rules": [rule]}).rules))[
                1
            ]
        except (FetchError, Refused):
            return None


def _fill(draft: Draft, fields: Sequence[Proposed]) -> None:
    draft.fields = {field.name: field.keys for field in fields}
    draft.remarks |= {f"fields.{field.name}": field.example[:50] for field in fields}


def _each(rows: Rows, document: Document) -> str | None:
    return selector_for([(document.root, rows.elements)], many=True)


def _targets(link: Column, document: Document) -> list[str]:
    found = (document.resolve(reference) for references in link.values for reference in references)
    return [url for url in dict.fromkeys(urls.without_anchor(url) for url in found if url) if url != document.url]


def _page_columns(roots: Sequence[Element]) -> list[Column]:
    """The heading first, then what stands once on a page, then lists."""
    columns = [column for column in columns_of(roots, whole_pages=True) if column.filled >= 0.5]
    return sorted(columns, key=lambda column: (column.first.tag != "h1", column.many))


def _column_with(example: str, scopes: Sequence[Element], document: Document) -> Column | None:
    """The place of the example in one scope, and the same place in the others."""
    for scope in scopes:
        if (found := locate(example, document, scope)) is not None:
            selector = selector_for([(scope, found.cells[0])], many=False)
            if selector:
                return Column(
                    found.attribute, [[one] if selector == "." else select(selector, one)[:1] for one in scopes]
                )
    return None


def _article_body(document: Document) -> Element | None:
    """The element that holds most of the page's paragraphs."""
    prose: Counter[Element] = Counter()
    for paragraph in document.root.iter("p", "pre", "li"):
        holder = next((one for one in paragraph.iterancestors() if one.tag not in ("ul", "ol", "li")), None)
        if holder is not None and not any(map(is_furniture, paragraph.iterancestors())):
            prose[holder] += len(text_of(paragraph))
    return next((holder for holder, size in prose.most_common(1) if size >= _PROSE), None)


def _is_article(document: Document, rows: Rows) -> bool:
    """Lists within running text are part of it."""
    body = _article_body(document)
    if body is None or not any(child.tag == "p" for child in body):
        return False
    within = body in rows.elements[0].iterancestors()
    return len(text_of(body)) > (1.5 if within else 1) * sum(len(text_of(row)) for row in rows.elements) or (
        within and len(rows.columns) < 3
    )


def _not_found(wanted: Mapping[str, str], document: Document) -> str:
    name, example = next(iter(wanted.items()))
    texts = list({text.strip() for text in document.root.itertext() if len(text) < 200})
    near = "".join(f' Closest: "{text}".' for text in get_close_matches(example, texts, 1))
    return f'--want {name}: "{example}" is not on {document.url}, nor on the first pages that its rows link to.{near}'
