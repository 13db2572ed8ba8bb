"""A page of which only the parts that the rules can see become a tree for XPath, which is most of the work."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from html import escape

from selectolax.lexbor import LexborNode

from spa_crawler.extract.document import Document
from spa_crawler.extract.html5 import browser_tree, searchable, whole
from spa_crawler.extract.links import is_followed
from spa_crawler.extract.trees import Element
from spa_crawler.model import Page

_READ_ON_EVERY_PAGE = ("base", "meta[http-equiv]", "body[lang]", "template[shadowrootmode]")
_LINKS = "a, area, link[rel]"
# The state of these depends on elements elsewhere.
_SHARED_STATE = ("<option", " checked=")


class Excerpt(Document):
    """`root` holds the matches of `reach` whole, and their ancestors bare."""

    def __init__(self, page: Page, reach: Sequence[str]) -> None:
        super().__init__(page)
        self._reach = ", ".join([*reach, *_READ_ON_EVERY_PAGE])
        self.is_partial = False

    @cached_property
    def root(self) -> Element:
        if self.format != "html":
            return super().root
        matches = self._tree.css(self._reach)
        # A shadow root moves its host's children about.
        if not any(match.tag in ("template", "html") for match in matches):
            html = "".join(_excerpt(self._tree, matches))
            if not any(sign in html for sign in _SHARED_STATE):
                self.is_partial = True
                return searchable(html)
        return whole(self._tree)

    def references(self) -> list[str]:
        """The links of the whole page."""
        found = []
        for link in self._tree.css(_LINKS):
            attributes = link.attributes
            name = "href" if "href" in attributes else "xlink:href"
            if name in attributes and is_followed(link.tag, attributes.get("rel")):
                found.append(attributes[name] or "")
        return found

    @cached_property
    def _tree(self) -> LexborNode:
        return browser_tree(self._source)


def _excerpt(root: LexborNode, matches: Sequence[LexborNode]) -> Iterator[str]:
    """`matches` are in the document's order."""
    still_open = {root.mem_id: root.tag}
    written: set[int] = set()
    yield _start_tag(root)
    for match in matches:
        path, node = [], match
        while (place := node.mem_id) not in still_open and place not in written:
            path.append(node)
            node = node.parent or root
        if place in written:
            written.update(node.mem_id for node in path)
            continue
        while next(reversed(still_open)) != place:
            yield f"</{still_open.popitem()[1]}>"
        for ancestor in path[:0:-1]:
            still_open[ancestor.mem_id] = ancestor.tag
            yield _start_tag(ancestor)
        written.add(match.mem_id)
        yield match.html or ""
    for tag in reversed(still_open.values()):
        yield f"</{tag}>"


def _start_tag(node: LexborNode) -> str:
    attributes = [f' {name}="{escape(value or "")}"' for name, value in node.attributes.items()]
    return f"<{node.tag}{''.join(attributes)}>"
