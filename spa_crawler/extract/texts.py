"""An element as text, HTML or Markdown."""

import re
from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise

from lxml import etree

from spa_crawler.extract.trees import Element

_UNSHOWN = frozenset({"script", "style", "noscript", "template", "iframe", "noembed", "noframes"})
_BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption "  # noqa: SIM905
    "figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr legend li listing main menu nav ol optgroup option p "
    "pre search section summary table tbody td tfoot th thead title tr ul xmp".split()
)
_LAST_DIGITS, _FIRST_DIGITS = re.compile(r"\d+\Z"), re.compile(r"\d+")
_NOTHING_TO_SEE = " \u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad"


def collapse(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isascii() or text.strip(_NOTHING_TO_SEE) else ""


def text_of(element: Element) -> str:
    """What a reader sees. A script that is itself selected gives its code."""
    return collapse(raw_text(element))


def raw_text(element: Element) -> str:
    """The same, with white space as written."""
    if not len(element):
        return element.text or ""
    pieces: list[str] = []
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        tag = node.tag
        if tag in _BLOCKS:
            pieces.append(" ")
        if event == "end":
            if node is not element:
                pieces.append(node.tail or "")
        elif tag in _UNSHOWN and node is not element:
            walk.skip_subtree()
        else:
            pieces.append(node.text or "")
    return "".join(pieces)


def figure_text(element: Element) -> str:
    """The text, but with the digits of `<s>20</s><b>15</b>` or `19<sup>99</sup>` kept apart."""
    text = text_of(element)
    pieces = list(element.itertext()) if len(element) else []
    for before, after in pairwise(pieces):
        left, right = _LAST_DIGITS.search(before[-20:]), _FIRST_DIGITS.match(after)
        if left and right and len(left[0] + right[0]) > 2:  # Counters give each digit an element of its own.
            text = text.replace(left[0] + right[0], f"{left[0]} | {right[0]}", 1)
    return text


def outer_html(element: Element) -> str:
    return etree.tostring(element, method="html", encoding="unicode", with_tail=False)


def inner_html(element: Element) -> str:
    """Without scripts and styles, which a browser's snapshot may lack."""
    if next(element.iterdescendants("script", "style", "noscript"), None) is not None:
        element = deepcopy(element)
        etree.strip_elements(element, "script", "style", "noscript", with_tail=False)
    return outer_html(element).partition(">")[2].rpartition("</")[0].strip()


def markdown_of(element: Element, absolute: Callable[[str], str]) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    copy = deepcopy(element)
    etree.strip_elements(copy, "head", "svg", *_UNSHOWN, with_tail=False)
    for link in copy.iter("a", "img"):
        name = "href" if link.tag == "a" else "src"
        if reference := link.get(name):
            link.set(name, absolute(reference))
    if copy.tag in ("td", "th", "li", "dd"):
        copy.tag = "div"  # Outside its table or list, it only holds the content.
    options = ConversionOptions(
        extract_metadata=False,
        preprocessing=PreprocessingOptions(enabled=False),
        hidden_content="all",
        sub_symbol="<sub>",
        sup_symbol="<sup>",
    )
    return (convert(outer_html(copy), options).content or "").strip()
