"""Which parts of a page a rule can see, as far as its selectors prove it.

A compound is plain if it tests only an element's own tag and attributes. Chains of those, joined downwards, match the
same elements in any tree that keeps each match and its ancestors. Other tests are safe only below such a match.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from spa_crawler.rules import Field, Rule, Selector

# Parsing rewrites names with other characters, and sets the state of form controls as attributes.
_NAME = r"[a-z][a-z0-9-]*+"
_WORD = r"-?[a-z_][a-z0-9_-]*+"
_QUOTED = r""""[^"\\]*+"|'[^'\\]*+'"""
_ATTRIBUTE = rf"\[(?!value|checked|selected){_NAME}(?:[~|^$*]?=(?:{_WORD}|{_QUOTED}))?\]"
_PLAIN = rf"(?:{_NAME}|(?=[.#\[]))(?:[.#]{_WORD}|{_ATTRIBUTE})*+"
_DOWN = r"(?:\s*+>\s*+|\s++)(?![+~,]|\Z)"
# With no combinator inside brackets, a compound looks no further than its own parent's children.
_PIECE = rf"""(?!:disabled|:enabled|:scope)[^()\s>+~,"'\\]|{_QUOTED}"""
_COMPOUND = rf"(?:{_PIECE}|\((?:{_PIECE})*+\)|\([\dn+\s-]++\))++"
_BELOW = rf"{_DOWN}{_COMPOUND}(?:[\s>+~]++{_COMPOUND})*+"
_END = r"\s*+(?:,\s*+|\Z)"
_IN_PAGE = rf"({_PLAIN}(?:{_DOWN}{_PLAIN})*)(?:{_BELOW}|::text|::attr\({_WORD}\))?{_END}"
_IN_ROW = rf"(?:(?::scope|(?=>)){_BELOW}|(?:{_PLAIN}{_DOWN})*{_COMPOUND}(?:\s*+[+~]\s*+{_COMPOUND})*+){_END}"

# XPath likewise: a first step that tests only a tag and attributes, and then only steps downwards.
_VALUE = r""""[^"\\\r\n\f]++"|'[^'\\\r\n\f]++'"""
_OWN = rf"@((?!value|checked|selected){_NAME})"
_TEST = rf"\[(?:{_OWN}(?: *= *({_VALUE}))?|(?:contains|starts-with)\({_OWN}, *({_VALUE})\))\]"
_STEP = rf"""(?:text\(\)|@?(?:[\w-]++|\*))(?:\[(?:(?!\.\.|id\s*\()[^\[\]/:"']|{_QUOTED})++\])*+"""
_XPATH_IN_PAGE = rf"//(?P<tag>{_NAME}|\*)(?P<tests>(?:{_TEST})*+)(?://?{_STEP})*+"
_XPATH_IN_ROW = rf"(?:\.|(?://)?{_STEP})(?://?{_STEP})*+"
_FLAGS = re.IGNORECASE | re.ASCII


def reach_of(rules: Sequence[Rule]) -> list[str] | None:
    """CSS for the elements outside which these rules read nothing but links. None if they may read anything."""
    reach = [css for rule in rules for css in _of_rule(rule)]
    return None if None in reach else list(dict.fromkeys(filter(None, reach)))


def _of_rule(rule: Rule) -> Iterator[str | None]:
    if rule.callback or rule.frame:
        yield None
    marks = (rule.when, rule.blocked, rule.not_found, rule.empty, *(follow.selector for follow in rule.follow or ()))
    for selector in marks:
        if isinstance(selector, Selector):
            yield from _in_page(selector)
    yield from _of_fields(filter(None, (rule.each, rule.expect.field if rule.expect else None)), in_row=False)
    yield from _of_fields(rule.fields.values(), in_row=rule.each is not None)


def _of_fields(fields: Iterable[Field], in_row: bool) -> Iterator[str | None]:
    for field in fields:
        if field.source == "page" or not (in_row or field.source):
            if not field.selectors:
                yield None
            for selector in field.selectors:
                yield from _in_page(selector)
        elif not all(map(_stays_in_row, field.selectors)):
            yield None
        yield from _of_fields((field.fields or {}).values(), in_row=True)


def _in_page(selector: Selector) -> list[str | None]:
    if path := re.fullmatch(_XPATH_IN_PAGE, selector.text, _FLAGS):
        return [path["tag"] + re.sub(_TEST, _as_css, path["tests"], flags=_FLAGS)]
    chains = _chains(_IN_PAGE, selector)
    # Without regard to case, since it is the selector itself that has the last word.
    return [re.sub(_ATTRIBUTE, _caseless, chain[1], flags=_FLAGS) for chain in chains] or [None]


def _as_css(test: re.Match[str]) -> str:
    name, value = test[1] or test[3], test[2] or test[4]
    return f"[{name}*={value} i]" if value else f"[{name}]"


def _caseless(attribute: re.Match[str]) -> str:
    return f"{attribute[0][:-1]} i]" if "=" in attribute[0] else attribute[0]


def _stays_in_row(selector: Selector) -> bool:
    return bool(re.fullmatch(_XPATH_IN_ROW, selector.text, _FLAGS) or _chains(_IN_ROW, selector))


def _chains(pattern: str, selector: Selector) -> list[re.Match[str]]:
    """The parts of a CSS selector list, or none unless each fits the pattern."""
    text, chains = selector.text, list[re.Match[str]]()
    if selector.css is None and ":contains(" not in text:  # It may be XPath.
        return []
    while (at := chains[-1].end() if chains else 0) < len(text):
        if not (chain := re.compile(pattern, _FLAGS).match(text, at)):
            return []
        chains.append(chain)
    return chains
