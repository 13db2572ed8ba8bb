"""A CSS or XPath selector, checked and translated once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from spa_crawler.rules.css import translate
from spa_crawler.rules.css_tests import safe_name
from spa_crawler.rules.source import Mistake, cause, closest, shown

_XPATH_START = re.compile(r"/|\(|\.\.?(/|\[|\s*\||$)")
_XPATH_TOKEN = re.compile(r"""(\s*+)("[^"]*"|'[^']*'|//|::|[^\W\d][\w.-]*(?::\w[\w.-]*)?|\S)(?=\s*+(\(|::)|)""")
_NAME_START = re.compile(r"[^\W\d]")
_BEFORE_AN_OPERAND = ("(", "[", "|", ",", "=", "<", ">", "+", "-", "/", "//", "::", "@")
_OPERATORS = ("and", "or", "div", "mod", "*")
_FUNCTIONS: dict[str, Sequence[int]] = {  # Each with the numbers of arguments that it takes.
    **dict.fromkeys(("comment", "false", "last", "node", "position", "text", "true"), (0,)),
    **dict.fromkeys(("local-name", "name", "namespace-uri", "normalize-space", "processing-instruction"), (0, 1)),
    **dict.fromkeys(("number", "string", "string-length"), (0, 1)),
    **dict.fromkeys(("boolean", "ceiling", "count", "floor", "id", "lang", "not", "round", "sum"), (1,)),
    **dict.fromkeys(("contains", "starts-with", "substring-after", "substring-before"), (2,)),
    "substring": (2, 3),
    "translate": (3,),
    "concat": range(2, 1000),
}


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
            if re.search(r"[^\S \t\r\n]|[‘’“”]", re.sub(r"'[^']*'|\"[^\"]*\"", "", text.strip())):
                raise ValueError("it has a no-break space or typographic quotes. Type plain ones")
            translation = translate(text.strip())
            if not text.isprintable() or "\\" in text or "(" in text:
                _try_out(translation.xpath)
        except ValueError as error:
            raise Mistake(f"bad selector {shown(text)}: {_hint(text) or cause(text, error)}") from None
        return cls(text.strip(), *translation)

    @classmethod
    def parse_xpath(cls, text: str) -> "Selector":
        try:
            xpath, row_xpath = (_adapted(text.strip(), in_row) for in_row in (False, True))
            _check_calls(xpath)
            _try_out(xpath)
        except ValueError as error:
            raise Mistake(f"bad XPath {shown(text)}: {cause(text, error)}") from None
        return cls(text.strip(), None, xpath, row_xpath)

    def __str__(self) -> str:
        return self.text


def _hint(text: str) -> str | None:
    if re.fullmatch(r"[\w-]+[~|^$*]?=.*", text):
        return "YAML reads [...] as a list. Put an attribute selector in quotes, as in '[name=value]'"
    if re.match(r"@|[\w-]+\(|[\w*]+(/|\[[@\d])", text):
        return "it is not CSS. If it is XPath, start it with ./ or give it as {xpath: ...}"
    return None


def _try_out(xpath: str) -> None:
    from lxml import etree

    try:
        etree.XPath(xpath)(etree.Element("html"))
    except (etree.XPathError, ValueError):
        raise ValueError("it is not valid in XPath 1.0. Check its brackets, quotes and arguments") from None


def _adapted(xpath: str, in_row: bool) -> str:
    """Spell names as parsed pages do and, in a row, make each path that starts with // relative."""
    pieces = []
    depth, wants_operand = 0, True
    for space, token, call in _XPATH_TOKEN.findall(xpath):
        is_operator = not wants_operand and token in _OPERATORS
        if _NAME_START.match(token) and not call:
            token = safe_name(token)
        depth += (token == "[") - (token == "]")
        pieces.append(f"{space}.//" if in_row and token == "//" and wants_operand and not depth else space + token)
        wants_operand = is_operator or token in _BEFORE_AN_OPERAND
    return "".join(pieces)


def _check_calls(xpath: str) -> None:
    """lxml looks at a call inside a predicate only when some page makes it run."""
    calls: list[tuple[str, int]] = []
    previous = ""
    for _, token, _ in _XPATH_TOKEN.findall(xpath):
        if token == "$":
            raise ValueError("no variable is defined. Write its value in its place")
        if token == "(":
            calls.append((previous if _NAME_START.match(previous) and previous not in _OPERATORS else "", 1))
        elif token == "," and calls:
            calls[-1] = (calls[-1][0], calls[-1][1] + 1)
        elif token == ")" and calls:
            name, count = calls.pop()
            if name and name not in _FUNCTIONS:
                near = closest(name, _FUNCTIONS)
                advice = f"Did you mean {near}()?" if near else "Use contains(), or the field's regex"
                raise ValueError(f"XPath 1.0 has no function {name}(). {advice}")
            if name and (0 if previous == "(" else count) not in _FUNCTIONS[name]:
                raise ValueError(f"{name}() has the wrong number of arguments. Give it {_FUNCTIONS[name][0]}")
        previous = token
