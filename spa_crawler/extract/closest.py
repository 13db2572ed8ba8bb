"""Suggesting what a selector that matched nothing may have meant."""

import re
from difflib import SequenceMatcher

from spa_crawler.extract.queries import compiled
from spa_crawler.extract.trees import Element
from spa_crawler.rules import Selector

_QUOTED_OR_CALLED = r"""'[^']*'|"[^"]*"|::?[\w-]+|\([^)]*\)"""
_CSS_NAME = re.compile(rf"{_QUOTED_OR_CALLED}|(?P<mark>[.#\[]?)(?P<name>[^\W\d][\w-]*)(?:[~|^$*]?=[^\]]*)?")
_XPATH_NAME = re.compile(r"""@(?P<mark>class|id)\s*[=,]\s*['"](?P<name>[\w-]+)['"]""")
_ATTRIBUTE_OF = {".": "class", "class": "class", "#": "id", "id": "id"}
_MOST_NAMES = 2_000
_ALIKE = 0.6


def closest(selector: Selector, within: Element) -> str | None:
    """The selector with the name that `within` lacks changed to the most similar one there, or None."""
    text = selector.text
    for part in reversed(list((_XPATH_NAME if text == selector.xpath else _CSS_NAME).finditer(text))):
        mark, name = part["mark"], part["name"]
        if name is None or name in (names := _names(mark, within)):
            continue
        other = {".": "#", "#": ".", "": "."}.get(mark)
        if other and name in _names(other, within):
            return f"{text[: part.start()]}{other}{text[part.start('name') :]}"
        if similar := most_similar(name, names):
            return f"{text[: part.start('name')]}{similar}{text[part.end('name') :]}"
    return None


def most_similar(name: str, names: list[str]) -> str | None:
    best, best_score = None, _ALIKE
    matcher = SequenceMatcher(b=name.lower())
    for candidate in names[:_MOST_NAMES]:
        matcher.set_seq1(lower := candidate.lower())
        bonus = 0.5 if min(len(name), len(lower)) > 2 and (name.lower() in lower or lower in name.lower()) else 0
        if matcher.real_quick_ratio() + bonus > best_score and matcher.quick_ratio() + bonus > best_score:
            score = matcher.ratio() + bonus
            if score > best_score:
                best, best_score = candidate, score
    return best


def _names(mark: str, within: Element) -> list[str]:
    if attribute := _ATTRIBUTE_OF.get(mark):
        values = dict.fromkeys(compiled(f"descendant-or-self::*/@{attribute}")(within))
        return list(dict.fromkeys(name for value in values for name in value.split()))
    if mark == "[":
        return list(dict.fromkeys(name for element in within.iter() for name in element.attrib))
    return list(dict.fromkeys(str(element.tag) for element in within.iter()))
