"""Items that a page sets above its list, such as a blog's newest post."""

from collections.abc import Sequence
from itertools import takewhile

from spa_crawler.authoring.hooks import select, selector_for
from spa_crawler.authoring.writing import Draft
from spa_crawler.extract.trees import Element

_MOST_FEATURED = 3
_FEWEST_FIELDS = 4  # With fewer, a banner would pass for an item.


def featured_selector(rows: Sequence[Element], listing: Draft, link: str) -> str | None:
    """For elements in which most of the rows' selectors work, and whose `link` leads where no row does."""
    first = rows[0]
    root, around = first.getroottree().getroot(), set(first.iterancestors())
    tags = {first.tag, *(child.tag for child in first if len(first) == 1)}
    selectors = [keys["css"].removesuffix("::text") for keys in listing.fields.values() if "css" in keys]
    known = {anchor.get("href") for row in rows for anchor in select(link, row)}

    def is_item(element: Element) -> bool:
        targets = {anchor.get("href") for anchor in select(link, element)}
        if len(targets) != 1 or targets <= known:
            return False
        working = [bool(select(selector, element)) for selector in selectors]
        return sum(working) >= max(_FEWEST_FIELDS, 0.6 * len(selectors)) and working[0]

    before = takewhile(lambda element: element is not first, root.iter())
    items = [element for element in before if element.tag in tags and element not in around and is_item(element)]
    wrappers = {ancestor for item in items for ancestor in item.iterancestors()}
    items = [item for item in items if item not in wrappers]
    if not 0 < len(items) <= _MOST_FEATURED:
        return None
    # Not as the first match: on a later page that may be an ordinary row.
    return selector_for([(root, items)], many=True)
