"""A CSS or XPath selector, checked and translated once."""

import re
from dataclasses import dataclass, field

from spa_crawler.rules.css import translate
from spa_crawler.rules.source import Mistake, closest, shown

_XPATH_START = re.compile(r"/|\(|\.\.?(/|\[|\s*\||$)")
_XPATH_TOKEN = re.compile(r"""\s*("[^"]*"|'[^']*'|//|::|[\w.][\w.-]*(?::\w[\w.-]*)?|\S)""")
_BEFORE_AN_OPERAND = frozenset(("", "(", "|", ",", "=", "<", ">", "+", "-"))
_OPERATOR_NAMES = ("and", "or", "div", "mod")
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
        xpath = text.strip()
        try:
            row_xpath = _within_row(xpath)
            _try_out(xpath)
        except ValueError as error:
            raise Mistake(f"bad XPath {shown(text)}: {error}") from None
        return cls(xpath, None, xpath, row_xpath)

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


def _within_row(xpath: str) -> str:
    """Make each path that starts with // relative. Refuse, too, what lxml would find only on some page."""
    pieces = []
    previous, depth, wants_operand = "", 0, True
    for found in _XPATH_TOKEN.finditer(xpath):
        token = found[1]
        if token == "(" and re.match(r"[^\W\d]", previous) and previous not in (*_FUNCTIONS, *_OPERATOR_NAMES):
            near = closest(previous, _FUNCTIONS)
            advice = f"Did you mean {near}()?" if near else "Use contains(), or the field's regex"
            raise ValueError(f"XPath 1.0 has no function {previous}(). {advice}")
        if token == "$" or re.fullmatch(r"[\w.-]+:[\w.-]*", token):
            raise ValueError("variables and namespace prefixes are not defined. Leave them out")
        depth += (token == "[") - (token == "]")
        pieces.append(found[0].replace("//", ".//") if token == "//" and wants_operand and not depth else found[0])
        is_operator = token in (*_OPERATOR_NAMES, "*") and not wants_operand and previous not in ("/", "//", "::", "@")
        previous, wants_operand = token, is_operator or token in _BEFORE_AN_OPERAND
    return "".join(pieces)
