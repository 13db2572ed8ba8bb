"""What kind of page this is: a list, one item or an article."""

from collections import Counter

from spa_crawler.authoring.columns import columns_of, is_furniture
from spa_crawler.authoring.naming import is_price
from spa_crawler.authoring.rows import Rows
from spa_crawler.extract import Document
from spa_crawler.extract.texts import text_of
from spa_crawler.extract.trees import Element

_PROSE = 400  # Characters in paragraphs, from which a page may be an article.
_MOST_SUGGESTIONS = 8  # More priced rows than this are what the page is about.
_PRODUCT_MARK = '//meta[@property="og:type"][starts-with(@content, "product")]'


def is_one_item(document: Document, rows: Rows | None) -> bool:
    """A heading with a price of its own. The specifications, reviews or suggestions under it are not the point."""
    if document.has(_PRODUCT_MARK):
        return True
    if rows and len(rows.elements) > _MOST_SUGGESTIONS and any(is_price(c.read(c.first)) for c in rows.columns):
        return False
    has_heading = has_price = False
    for element in document.root.iter():
        if rows and element is rows.elements[0]:
            break
        has_heading |= element.tag == "h1"
        if has_heading and element.text and len(element) < 3 and is_price(text_of(element)):
            has_price |= not any(map(is_furniture, element.iterancestors()))
    return has_price


def is_bare(document: Document) -> bool:
    """Nothing but a heading, apart from the site's frame."""
    return all(column.first.tag == "h1" for column in columns_of([document.root], whole_pages=True))


def article_body(document: Document) -> Element | None:
    """The element that holds most of the page's paragraphs."""
    prose: Counter[Element] = Counter()
    for paragraph in document.root.iter("p", "pre", "li"):
        holder = next((one for one in paragraph.iterancestors() if one.tag not in ("ul", "ol", "li")), None)
        if holder is not None and not any(map(is_furniture, paragraph.iterancestors())):
            prose[holder] += len(text_of(paragraph))
    return next((holder for holder, size in prose.most_common(1) if size >= _PROSE), None)


def is_article(document: Document, rows: Rows) -> bool:
    """Lists within running text are part of it."""
    body = article_body(document)
    if body is None or not any(child.tag == "p" for child in body):
        return False
    within = body in rows.elements[0].iterancestors()
    return len(text_of(body)) > (1.5 if within else 1) * sum(len(text_of(row)) for row in rows.elements) or (
        within and len(rows.columns) < 3
    )
