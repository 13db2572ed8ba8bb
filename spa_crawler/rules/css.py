"""CSS selectors, as browsers read them, to XPath 1.0.

cssselect supplies the tokens, but its grammar stops short of the nested lists that DevTools accepts.
As in a browser, a selector is tested from its subject leftwards: `a > b` is `descendant::b[parent::a]`.
"""

from functools import lru_cache
from typing import NamedTuple

from cssselect.parser import SelectorSyntaxError, Token, parse_series, tokenize

from spa_crawler import limits
from spa_crawler.rules import css_tests
from spa_crawler.rules.source import suggest

_FORWARD = {" ": "descendant::", ">": "child::", "~": "following-sibling::", "+": "following-sibling::*[1]/self::"}
_BACKWARD = {" ": "ancestor::", ">": "parent::", "~": "preceding-sibling::", "+": "preceding-sibling::*[1]/self::"}
_POSITIONS = ("nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type")
_FUNCTIONS = ("not", "is", "where", "has", "lang", "contains", *_POSITIONS)
_END_POSITIONS = {
    "first-child": ("nth-child",),
    "last-child": ("nth-last-child",),
    "only-child": ("nth-child", "nth-last-child"),
    "first-of-type": ("nth-of-type",),
    "last-of-type": ("nth-last-of-type",),
    "only-of-type": ("nth-of-type", "nth-last-of-type"),
}
_MOST_PARTS = 200
_LONGEST_XPATH = 200_000


class Translation(NamedTuple):
    css: str | None  # None if it uses :contains(), which browsers lack.
    xpath: str
    row_xpath: str


class _Compound(NamedTuple):
    combinator: str  # The one before it.
    step: str  # A node test and its predicates.
    is_scope: bool


@lru_cache(maxsize=4096)  # Rules for one site share most of their selectors.
def translate(text: str) -> Translation:
    """Raises ValueError with the cause."""
    try:
        return _Parser(text).translation()
    except SelectorSyntaxError:
        raise ValueError("a quote is not closed. Close it") from None


def _backward(chain: list[_Compound]) -> str:
    steps = [_BACKWARD[chain[at].combinator] + chain[at - 1].step for at in range(len(chain) - 1, 0, -1)]
    return f"{chain[-1].step}[{'/'.join(steps)}]" if steps else chain[-1].step


def _forward(chain: list[_Compound]) -> list[str]:
    return [_FORWARD[part.combinator] + part.step for part in chain]


def _any_of(chains: list[list[_Compound]]) -> str:
    return " or ".join(f"self::{_backward(chain)}" for chain in chains)


def _paths(chains: list[list[_Compound]], in_row: bool) -> list[str]:
    scope, below = ("self::", "descendant::") if in_row else ("/", "/descendant::")
    paths = ["/".join([scope + chain[0].step, *_forward(chain[1:])]) for chain in chains if chain[0].is_scope]
    if free := [chain for chain in chains if not chain[0].is_scope]:
        # One pass, since libxml2 takes quadratic time over a union.
        paths.append(below + (_backward(free[0]) if len(free) == 1 else f"*[{_any_of(free)}]"))
    return paths


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(tokenize(text))
        self._at = 0
        self._depth = 0
        self._parts = 0
        self._standard = True

    def translation(self) -> Translation:
        by_ending: dict[str, list[list[_Compound]]] = {}
        pieces = []
        while True:
            self._spaces()
            start = self._next.pos
            implied = self._next.is_delim(">", "+", "~") or self._at_ending()
            chain = [_Compound(" ", "*", True)] if implied else []
            if not self._at_ending():
                chain += self._chain(relative=implied)
            pieces.append(f"{':scope ' if implied else ''}{self._text[start : self._next.pos]}".strip())
            by_ending.setdefault(self._ending(), []).append(chain)
            self._spaces()
            if not self._take(","):
                break
        if self._next.type != "EOF":
            raise self._expected("a comma or the end")
        whole, row = (
            " | ".join(path + ending for ending, chains in by_ending.items() for path in _paths(chains, in_row))
            for in_row in (False, True)
        )
        return Translation(", ".join(pieces) if self._standard else None, whole, row)

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _pop(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1].value or ""

    def _take(self, delimiter: str) -> bool:
        return self._next.is_delim(delimiter) and bool(self._pop())

    def _need(self, delimiter: str) -> None:
        self._spaces()
        if not self._take(delimiter):
            raise self._expected(f'"{delimiter}"')

    def _spaces(self) -> None:
        while self._next.type == "S":
            self._at += 1

    def _expected(self, what: str) -> ValueError:
        place = "at the end" if self._next.type == "EOF" else f"at character {self._next.pos + 1}"
        return ValueError(f"expected {what} {place}. Try it in the browser's document.querySelectorAll()")

    def _name(self, what: str) -> str:
        # The tokenizer predates names that start with two hyphens.
        hyphens = ""
        while self._take("-"):
            hyphens += "-"
        if self._next.type != "IDENT":
            raise self._expected(what)
        return hyphens + self._pop()

    def _word(self) -> str:
        self._spaces()
        return self._pop() if self._next.type in ("STRING", "NUMBER") else self._name("a word or quoted text")

    def _at_ending(self) -> bool:
        return self._next.is_delim(":") and self._tokens[self._at + 1].is_delim(":")

    def _ending(self) -> str:
        if not self._at_ending():
            return ""
        after_space = self._at > 0 and self._tokens[self._at - 1].type == "S"
        axis = "/descendant-or-self::*/" if after_space else "/"
        self._at += 2
        name = self._name("text or attr(name)").lower()
        if name == "text":
            return "/descendant::text()" if after_space else "/text()"
        if name != "attr":
            raise ValueError(f"::{name} is not part of the document. Only ::text and ::attr(name) can be read")
        self._need("(")
        attribute = self._word()
        if self._take(":"):
            attribute += ":" + self._name("a name")
        self._need(")")
        return axis + css_tests.attribute_node(attribute)

    def _chains(self, relative: bool = False) -> list[list[_Compound]]:
        self._depth += 1
        if self._depth > limits.MAX_RULE_SET_DEPTH:
            raise ValueError(f"nested more than {limits.MAX_RULE_SET_DEPTH} levels deep. Simplify it")
        chains = [self._chain(relative)]
        while self._take(","):
            chains.append(self._chain(relative))
        self._depth -= 1
        return chains

    def _chain(self, relative: bool) -> list[_Compound]:
        chain: list[_Compound] = []
        while True:
            self._spaces()
            if chain and (self._next.type == "EOF" or self._next.is_delim(",", ")") or self._at_ending()):
                return chain
            combinator = " "
            if (chain or relative) and self._next.is_delim(">", "+", "~"):
                combinator = self._pop()
                self._spaces()
            elif chain and self._tokens[self._at - 1].type != "S":
                raise self._expected("a space, > or a comma")
            compound = self._compound(combinator)
            if compound.is_scope and (chain or relative or self._depth):
                raise ValueError(":scope works only at the start. Move it there, or use XPath")
            chain.append(compound)

    def _compound(self, combinator: str) -> _Compound:
        start, tag, is_scope = self._at, "*", False
        tests = []
        if self._next.type == "IDENT":
            tag = css_tests.safe_name(self._pop())
        else:
            self._take("*")
        while not self._at_ending():
            self._parts += 1
            if self._parts > _MOST_PARTS:
                raise ValueError(f"it has more than {_MOST_PARTS} parts. Shorten it")
            if self._next.type == "HASH":
                tests.append(css_tests.attribute("id", "=", self._pop()))
            elif self._take("."):
                tests.append(css_tests.attribute("class", "~=", self._name("a class name")))
            elif self._take("["):
                tests.append(self._attribute())
            elif not self._take(":"):
                break
            elif (name := self._name("a pseudo-class").lower()) == "scope":
                is_scope = True
            else:
                tests.append(self._function(name, tag) if self._take("(") else self._state(name, tag))
        if self._at == start:
            raise self._expected("a tag, .class, #id or [attribute]")
        return _Compound(combinator, tag + "".join(f"[{test}]" for test in tests), is_scope)

    def _attribute(self) -> str:
        self._spaces()
        name = self._name("an attribute name")
        if self._take(":"):  # Browsers want it escaped, but it can mean nothing else.
            name, self._standard = f"{name}:{self._name('a name')}", False
        self._spaces()
        if self._take("]"):
            return css_tests.attribute_node(name)
        operator = self._pop() if self._next.is_delim("~", "|", "^", "$", "*") else ""
        if not self._take("="):
            raise self._expected('"=" or "]"')
        self._spaces()
        # Browsers want a number in quotes.
        self._standard &= self._next.type != "NUMBER"
        value = self._word()
        self._spaces()
        flag = self._pop() if self._next in (("IDENT", "i"), ("IDENT", "I")) else ""
        self._spaces()
        if not self._take("]"):
            raise self._expected('"]", or quotes around the value,')
        return css_tests.attribute(name, f"{operator}=", value, ignore_case=bool(flag))

    def _state(self, name: str, tag: str) -> str:
        if name in _END_POSITIONS:
            return " and ".join(css_tests.position(kind, 0, 1, tag) for kind in _END_POSITIONS[name])
        if name in css_tests.STATES:
            return css_tests.STATES[name]
        raise self._unknown(name)

    def _function(self, name: str, tag: str) -> str:
        if name in ("is", "where"):
            test = _any_of(self._chains())
        elif name == "not":
            test = f"not({_any_of(self._chains())})"
        elif name == "has":
            test = " or ".join("/".join(_forward(chain)) for chain in self._chains(relative=True))
        elif name == "lang":
            test = css_tests.language(self._word())
        elif name == "contains":
            self._standard = False
            test = f"contains(normalize-space(), {css_tests.literal(self._word())})"
        elif name in _POSITIONS:
            test = self._position(name, tag)
        else:
            raise self._unknown(name)
        self._need(")")
        return test

    def _position(self, name: str, tag: str) -> str:
        terms = []
        while self._next.type != "EOF" and not self._next.is_delim(")") and self._next != ("IDENT", "of"):
            terms.append(self._next)
            self._at += 1
        try:
            step, offset = parse_series([term for term in terms if term.type != "S"])
        except ValueError:
            raise ValueError(f":{name}() takes a position. Write one such as 2, odd or 3n+1") from None
        if name.endswith("child") and self._next.type == "IDENT":
            self._pop()
            among = _any_of(self._chains())
            if len(among) > _LONGEST_XPATH:  # Each nested "of" is written out three times.
                raise ValueError("it is too intricate. Simplify it")
            return f"({among}) and {css_tests.position(name, step, offset, tag, among)}"
        return css_tests.position(name, step, offset, tag)

    def _unknown(self, name: str) -> ValueError:
        if name in ("has-text", "text", "text-is"):
            return ValueError(f':{name}() is Playwright\'s own. Use :contains("words")')
        known = [*(f"{function}()" for function in _FUNCTIONS), *_END_POSITIONS, *css_tests.STATES, "scope"]
        return ValueError(f":{name} is not supported (a colon in a class or id is written \\:). {suggest(name, known)}")
