"""A CSS or XPath selector, checked and translated once."""

import re
from dataclasses import dataclass, field

from spa_crawler.rules.css import translate
from spa_crawler.rules.css_tests import safe_name
from spa_crawler.rules.source import Mistake, closest, shown

_XPATH_START = re.compile(r"/|\(|\.\.?(/|\[|\s*\||$)")
_XPATH_TOKEN = re.compile(r"""(\s*+)("[^"]*"|'[^']*'|//|::|[^\W\d][\w.-]*(?::\w[\w.-]*)?|\S)(?=\s*+(\(|::)|)""")
_BEFORE_AN_OPERAND = ("(", "[", "|", ",", "=", "<", ">", "+", "-", "/", "//", "::", "@")
_OPERATORS = ("and", "or", "div", "mod", "*")
_FUNCTIONS = """
    boolean ceiling comment concat contains count false floor id lang last local-name name namespace-uri node
    normalize-space not number position processing-instruction round starts-with string string-length substring
    substring-after substring-before sum text translate true
""".split()  # noqa: SIM905


@dataclass(frozen=True, slots=True)
class Selector:
    text: str
    css: str | None = field(repr=False)  # For querySelectorAll; None if that would not take it.
    xpath: str = field(repr=False)
    row_xpath: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Selector":
        """CSS, unless it starts as only XPath can. Raises ValueError."""
        if _XPATH_START.match(text.strip()):
            return cls.parse_xpath(text)
        try:
            translation = translate(text.strip())
            if not text.isprintable() or "\\" in text or "(" in text:
                _try_out(translation.xpath)
        except ValueError as error:
            raise Mistake(f"bad selector {shown(text)}: {_hint(text) or error}") from None
        return cls(text.strip(), *translation)

    @classmethod
    def parse_xpath(cls, text: str) -> "Selector":
        try:
            xpath, row_xpath = (_adapted(text.strip(), in_row) for in_row in (False, True))
            _try_out(xpath)
        except ValueError as error:
            raise Mistake(f"bad XPath {shown(text)}: {error}") from None
        return cls(text.strip(), None, xpath, row_xpath)

    def __str__(self) -> str:
        return self.text


def _hint(text: str) -> str | None:
    if re.fullmatch(r"[\w-]+[~|^$*]?=.*", text):
        return "YAML reads [...] as a list. Put an attribute selector in quotes, as in '[name=value]'"
    if re.match(r"@|[\w-]+\(|[\w*]+(/|\[[@\d])", text):
        return "it is not CSS. If it is XPath, start it with ./ or give it as {xpath: ...}"
    if re.search("[‘’“”]", text):
        return "it has typographic quotes. Type straight ones"
    return None


def _try_out(xpath: str) -> None:
    from lxml import etree

    try:
        etree.XPath(xpath)(etree.Element("html"))
    except (etree.XPathError, ValueError):
        raise ValueError("it is not valid in XPath 1.0. Check its brackets, quotes and arguments") from None


def _adapted(xpath: str, in_row: bool) -> str:
    """Spell names as parsed pages do and, in a row, make each path that starts with // relative.

    Refuses what lxml would only stumble on in the middle of a crawl.
    """
    pieces = []
    depth, wants_operand = 0, True
    for space, token, call in _XPATH_TOKEN.findall(xpath):
        is_name = bool(re.match(r"[^\W\d]", token))
        is_operator = not wants_operand and token in _OPERATORS
        if token == "$":
            raise ValueError("no variable is defined. Write its value in its place")
        if is_name and not is_operator and call == "(" and token not in _FUNCTIONS:
            near = closest(token, _FUNCTIONS)
            advice = f"Did you mean {near}()?" if near else "Use contains(), or the field's regex"
            raise ValueError(f"XPath 1.0 has no function {token}(). {advice}")
        if is_name and not call:
            token = safe_name(token)
        depth += (token == "[") - (token == "]")
        pieces.append(f"{space}.//" if in_row and token == "//" and wants_operand and not depth else space + token)
        wants_operand = is_operator or token in _BEFORE_AN_OPERAND
    return "".join(pieces)
