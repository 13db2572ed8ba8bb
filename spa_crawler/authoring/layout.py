"""What kind of page this is: a list, one item or an article."""

from collections import Counter
from collections.abc import Sequence

from spa_crawler.authoring.columns import HEADINGS, Column, columns_of
from spa_crawler.authoring.furniture import in_furniture
from spa_crawler.authoring.hooks import is_named_by_site, select, signature
from spa_crawler.authoring.rows import Rows
from spa_crawler.authoring.values import is_price
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_PROSE = 200  # Characters in paragraphs, from which a page may be an article.
_MOST_PARAGRAPHS = 500  # That are weighed.
_MOST_SUGGESTIONS = 8  # More priced rows than this are what the page is about.
_PRODUCT_MARK = '//meta[@property="og:type"][starts-with(@content, "product")]'


def is_one_item(document: Document, rows: Rows | None) -> bool:
    """A heading with a price of its own. The specifications, reviews or suggestions under it are not the point."""
    if document.has(_PRODUCT_MARK):
        return True
    if rows and len(rows.elements) > _MOST_SUGGESTIONS:
        is_priced = any(is_price(column.texts[0]) for column in rows.columns)
        if is_priced or sum(bool(column.label) for column in rows.columns) > 2:
            return False
    has_heading = has_price = False
    for element in document.root.iter():
        if rows and element is rows.elements[0]:
            break
        has_heading |= element.tag == "h1"
        if has_heading and element.text and len(element) < 3 and is_price(text_of(element)):
            has_price |= not in_furniture(element)
    return has_price


def is_bare(document: Document) -> bool:
    """Nothing but a heading, apart from the site's frame."""
    return all(column.first.tag == "h1" for column in columns_of([document.root], whole_pages=True))


def is_preface(document: Document) -> bool:
    """A heading and a few words under it, too few for an article."""
    beside = ({str(one.tag) for one in heading.itersiblings()} for heading in document.root.iter("h1"))
    return (
        any("p" in tags and tags <= {"p", "ul", "ol", *HEADINGS} for tags in beside) and article_body(document) is None
    )


def article_body(document: Document) -> Element | None:
    """The element that holds most of the page's paragraphs, with all the chapters that they are in."""
    prose: Counter[Element] = Counter()
    for paragraph in list(document.root.iter("p", "pre", "li"))[:_MOST_PARAGRAPHS]:
        holder = next((one for one in paragraph.iterancestors() if not _is_within_text(one)), None)
        if holder is not None and _is_running_text(paragraph) and not in_furniture(paragraph):
            prose[holder] += len(text_of(paragraph))
    return next((holder for holder, size in prose.most_common(1) if size >= _PROSE), None)


def main_part(body: Element) -> Element:
    """What other pages of the site will have too, though their text is built differently."""
    marked = (
        one for one in (body, *body.iterancestors()) if one.tag in ("article", "main") or one.get("role") == "main"
    )
    return next(marked, body)


def is_article(document: Document, rows: Rows) -> bool:
    """Chapters and lists within running text are part of it."""
    body = article_body(document)
    if body is None:
        return False
    size, rows_size = len(text_of(body)), sum(len(text_of(row)) for row in rows.elements)
    if body not in rows.elements[0].iterancestors():
        return size > rows_size
    is_of_text = _is_chapter(rows.elements[0]) or any(map(_is_running_text, rows.sample))
    return is_of_text or len(rows.columns) < 3 or size > 1.5 * rows_size


def is_table_of_contents(document: Document, rows: Rows) -> bool:
    """Bare links to pages that the site's menu, or its "next" link, also leads to."""
    links = [column for column in rows.columns if column.attribute == "href"]
    if not links or sum(column.is_text for column in rows.columns) > len(links) or rows.in_furniture:
        return False
    own = {link.partition("#")[0] or link for link in links[0].texts}
    onward = [one for one in document.root.iter("a", "link") if one.get("href") in own]
    in_menu = {one.get("href") for one in onward if in_furniture(one)}
    return len(in_menu) > len(own) / 2 or any(one.get("rel") == "next" for one in onward)


def with_text_whole(columns: list[Column], documents: Sequence[Document]) -> list[Column]:
    """Running text is built differently on each page, so one column takes the place of its parts."""
    bodies = [body for document in documents if (body := article_body(document)) is not None]
    if len(bodies) < len(documents) or len({signature(body) for body in bodies}) > 1:
        return columns
    parts = {part for body in bodies for part in body.iter()}
    kept = [
        one for one in columns if one.first not in parts or not (one.is_prose or one.many or _is_in_text(one.first))
    ]
    return [*kept, Column(None, [[body] for body in bodies], is_prose=True)]


def _is_in_text(element: Element) -> bool:
    is_plain = element.tag != "h1" and not is_named_by_site(element)
    return is_plain and any(one.tag in ("p", "pre", "li", *HEADINGS) for one in (element, *element.iterancestors()))


def title_selector(content: str, documents: Sequence[Document]) -> list[str]:
    """Some sites head every page with their own name, so the heading that differs most between pages comes first."""

    def variety(selector: str) -> int:
        return len({text_of(one) for document in documents for one in select(selector, document.root)[:1]})

    best = max((f"{content} h1", "h1", f"{content} :is(h1, h2)", f"{content} h2", "title"), key=variety)
    return list(dict.fromkeys([best, f"{content} h1", "title"]))


def _is_running_text(element: Element) -> bool:
    """A paragraph, or a plain bullet with a sentence of its own under a heading."""
    if element.tag != "li":
        return element.tag in ("p", "pre")
    own = "".join(text or "" for text in (element.text, *(child.tail for child in element)))
    beside = next(element.iterancestors()).itersiblings(*HEADINGS, "p", preceding=True)
    return not element.get("class") and len(own.split()) > 5 and next(beside, None) is not None


def _is_within_text(element: Element) -> bool:
    return element.tag in ("ul", "ol", "blockquote") or _is_chapter(element) or _is_bullet(element)


def _is_bullet(element: Element) -> bool:
    return element.tag == "li" and all(child.tag in ("p", "ul", "ol", "pre") for child in element)


def _is_chapter(element: Element) -> bool:
    is_section = element.tag == "section" or "section" in element.get("class", "").split()
    is_headed = any(one.tag in HEADINGS for child in element[:3] for one in (child, *child[:1]))
    has_anchor = element.get("id") or element.get("aria-labelledby") or any(child.get("id") for child in element[:1])
    return is_section and is_headed and bool(has_anchor)
