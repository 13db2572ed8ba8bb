"""Parsing HTML into the tree that a browser builds.

Lexbor follows the HTML standard and libxml2 does not, but only libxml2 has XPath. Lexbor's output is regular enough
to be rewritten as XML in one pass, which is several times faster than copying its tree node by node.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from spa_crawler.extract.faults import Unreadable
from spa_crawler.extract.live import bring_to_life
from spa_crawler.extract.trees import Element, parse_xml, too_large
from spa_crawler.limits import MAX_DOM_DEPTH, MAX_DOM_NODES
from spa_crawler.rules.css_tests import safe_name

_VOID = "area|base|basefont|bgsound|br|col|embed|frame|hr|img|input|keygen|link|meta|param|source|track|wbr"
_RAW = "style|noscript|iframe|xmp|noembed|noframes|(?P<rest>plaintext)"
# Inside "<!--", a script may hold a whole "<script></script>" of its own.
_NESTED_SCRIPT = r"(?i:<script[\s/>](?:(?!-->|</script[\s/>]).)*+(?:</script[\s/>])?)"
_SCRIPT_TEXT = rf"(?:[^<]++|<!(?=--)(?:(?!-->|</script>)(?:{_NESTED_SCRIPT}|.))*+|<(?!/script>))*+"
_NOT_XML = (
    r"!--.*?-->|\?[^>]*>"
    rf"|(?P<void>(?:{_VOID})(?: [^>]*)?)>(?:</(?:{_VOID})>)?"
    rf"|(?P<script>script(?: [^>]*)?)>(?P<code>{_SCRIPT_TEXT})"
    rf"|(?P<raw>(?P<name>{_RAW})(?: [^>]*)?)>(?P<text>(?(rest).*|.*?))(?=</(?P=name)>)"
)
_PLAIN_TAG = r'/?[a-z][a-z0-9-]*+(?: (?!xmlns)[a-z_][a-z0-9_.-]*+="[^"]*+")*+>'
# The look-ahead rules out most tags by their first letters.
_REWRITTEN = re.compile(rf"<(?=[!?abcefhiklmnpstwx])(?:{_NOT_XML})", re.DOTALL)
_REWRITTEN_WITH_NAMES = re.compile(rf"<(?:{_NOT_XML}|(?!{_PLAIN_TAG})(?P<odd>[^>]*)>)", re.DOTALL)
_ATTRIBUTE = re.compile(r' (.[^ =]*)="([^"]*)"', re.DOTALL)
_VALUE_WITH_BREAK = re.compile(r'="[^"<\n\t]*+[\n\t][^"<]*+')
_UNSAFE_IN_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TAG = re.compile(rf"<(/?)(?!(?:{_VOID})\b)[a-z]", re.IGNORECASE)
_LONGEST_REMEMBERED = 500
_FEW_TAGS = 10 * MAX_DOM_DEPTH
_safe_name = lru_cache(maxsize=1024)(safe_name)
# Once glibc has freed a block this large, it stops handing each page's memory back only to fault it in again.
bytes(2**22)


def parse_html(text: str) -> Element:
    return whole(browser_tree(text))


def browser_tree(text: str) -> LexborNode:
    if len(text) > _FEW_TAGS * len("<a>") and text.count("<") > _FEW_TAGS:
        _refuse_early(text)
    return _parsed(text)


def whole(tree: LexborNode) -> Element:
    try:
        return searchable(tree.html or "")
    except Unreadable as fault:
        if fault.cause != "not XML":
            raise
    # Some trees cannot be told from their HTML, such as an <input> that holds the rest of an unclosed <svg>.
    root = _as_xml(_without_controls("".join(_node_by_node(tree))))
    bring_to_life(root)
    return root


def _node_by_node(root: LexborNode) -> Iterator[str]:
    todo: list[LexborNode | str] = [root]
    while todo:
        node = todo.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield escape(node.text())
        elif node.is_element_node:
            name = _safe_name(node.tag)
            attributes = {_safe_name(key): value or "" for key, value in node.attributes.items() if key != "xmlns"}
            yield f"<{name}" + "".join(f' {key}="{escape(value)}"' for key, value in attributes.items()) + ">"
            if name == "template" and "shadowrootmode" in attributes:  # Its content is not among its children.
                content = (node.html or "").partition(">")[2].removesuffix("</template>")
                node = _parsed(f"<body>{content}").last_child or node
            todo += [f"</{name}>", *reversed(list(node.iter(include_text=True)))]


def searchable(html: str) -> Element:
    """The tree of HTML as Lexbor writes it."""
    root = _tree(html)
    bring_to_life(root)
    return root


def _parsed(text: str) -> LexborNode:
    root = LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS, scripting=True).root
    assert root  # The standard makes one of any text.
    return root


def _tree(html: str) -> Element:
    if not any(sign in html for sign in ("<svg", "<math", " xml")):
        try:
            return _as_xml(_REWRITTEN.sub(_rewrite, html))
        except Unreadable:
            pass  # Some name or character needs the slower way.
    xml = _REWRITTEN_WITH_NAMES.sub(_rewrite_with_names, html)
    try:
        return _as_xml(xml)
    except Unreadable:
        return _as_xml(_without_controls(xml))


def _without_controls(xml: str) -> str:
    return _UNSAFE_IN_TEXT.sub(lambda found: " " if found[0] == "\f" else "", xml)


def _as_xml(text: str) -> Element:
    # XML would turn line ends and tabs inside attributes into spaces.
    text = _VALUE_WITH_BREAK.sub(lambda found: found[0].replace("\n", "&#10;").replace("\t", "&#9;"), text)
    return parse_xml(text.replace("&nbsp;", "\xa0").replace("\r", "&#13;").encode())


def _rewrite(found: re.Match[str]) -> str:
    if tag := found["void"]:
        return f"<{tag}/>"
    if tag := found["script"] or found["raw"]:
        text = found["code"] or found["text"] or ""
        return f"<{tag}>{text.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;')}"
    return ""


def _rewrite_with_names(found: re.Match[str]) -> str:
    if tag := found["odd"]:
        return f"</{_safe_name(tag[1:])}>" if tag.startswith("/") else f"<{_safe_tag(tag)}>"
    tag = found["void"] or found["script"] or found["raw"]
    return f"<{_safe_tag(tag)}{_rewrite(found)[len(tag) + 1 :]}" if tag else ""


def _safe_tag(tag: str) -> str:
    return _remembered_tag(tag) if len(tag) < _LONGEST_REMEMBERED else _remembered_tag.__wrapped__(tag)


@lru_cache(maxsize=4096)
def _remembered_tag(tag: str) -> str:
    name = tag.partition(" ")[0]
    attributes = {_safe_name(key): value for key, value in _ATTRIBUTE.findall(tag, len(name)) if key != "xmlns"}
    return _safe_name(name) + "".join(f' {key}="{value}"' for key, value in attributes.items())


def _refuse_early(text: str) -> None:
    """Lexbor's time grows with the square of the depth, so try the start of a page whose tags do not seem to close."""
    if text.count("<") - text.count("</") > MAX_DOM_NODES:
        raise too_large()
    still_open, suspicious = 0, _FEW_TAGS
    for tag in _TAG.finditer(text):
        still_open = max(0, still_open - 1) if tag[1] else still_open + 1
        if still_open > suspicious:
            _tree(_parsed(text[: tag.start()]).html or "")
            suspicious *= 2
