"""Stand-ins for ${NAME} values. A fixture holds them, and is replayed by rules that were loaded with them."""

import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from spa_crawler import urls
from spa_crawler.errors import RuleSetError
from spa_crawler.rules import RuleSet, load
from spa_crawler.testing.scrubber import Scrubber, is_plain_word
from spa_crawler.text import SHORTEST_SECRET

_URL = re.compile(r"(?P<scheme>\w+)://(?:(?P<login>[^/@]*)@)?(?P<host>[^/?#]+)(?P<rest>.*)", re.DOTALL)
_QUERY_VALUE = re.compile(r"(?<==)[^&#]{4,}")
# A path segment that does not read as words: it has a digit, a capital inside it, or a long run of letters.
_ODD_SEGMENT = re.compile(r"(?<=/)(?=[^/?#]*(?:\d|[^\W_][A-Z]|[a-z]{16}))[^/?#]{6,}")
_NO_SECRET = re.compile(r"(?i:true|false|null|none|undefined)|[a-z]{2}[-_][A-Z]{2}|10{3,}")


@dataclass(frozen=True)
class Variables:
    stand_ins: Mapping[str, str] = field(default_factory=dict)  # These take the place of the environment.
    # For settings such as a rate, which no page holds and which are left to the environment if it has them.
    fallbacks: Mapping[str, str] = field(default_factory=dict)


class Environment(dict[str, str]):
    """Has every name, since a test must run where none of the secrets is set."""

    def __init__(self, variables: Variables) -> None:
        super().__init__({**variables.fallbacks, **os.environ, **variables.stand_ins})
        self.made_up: set[str] = set()

    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> str:
        self.made_up.add(name)
        return stand_in(name)


def stand_in(*names: object) -> str:
    return re.sub(r"[^a-z0-9]+", "_", " ".join(map(str, ("hidden", *names))).lower())


def can_be_hidden(value: str) -> bool:
    return len(value) >= SHORTEST_SECRET and not _NO_SECRET.fullmatch(value)


def is_vocabulary(word: str, rules: RuleSet, own_mentions: int = 0) -> bool:
    """A word that the rule set spells out for another purpose, such as the user "admin" and the path /admin/.

    Its stand-in would break the rule, and show the secret to anyone who compared the two.
    """
    return is_plain_word(word) and _mentions(word, rules) > own_mentions


def _mentions(word: str, rules: RuleSet) -> int:
    if rules.path is None:
        return 0
    text = re.sub(rb"\$\{\w+\}", b"", rules.path.read_bytes())
    return len(re.findall(rb"(?<![a-z0-9])%s(?![a-z0-9])" % re.escape(word.encode()), text, re.I))


def hidden_parts(name: str, value: str, rules: RuleSet) -> dict[str, str]:
    """The stand-in for each secret part of a value. A URL keeps its form, since its parts turn up separately."""
    found = _URL.fullmatch(value)
    if found is None:
        is_number = value.isdecimal() and is_plain_word(value)
        digits = f"1{zlib.crc32(name.encode()):010}"[: len(value)]
        return {value: (digits if digits != value else f"2{digits[1:]}") if is_number else stand_in(name)}
    segments = [one for one in _ODD_SEGMENT.findall(found["rest"].partition("?")[0]) if not _mentions(one, rules)]
    tokens = [(found["login"] or "").rpartition(":")[2], *segments, *_QUERY_VALUE.findall(found["rest"])]
    parts = {unquote(token): stand_in(name, number) for number, token in enumerate(tokens, 1) if token}
    if (url := urls.resolve(value)) is None:
        return {value: f"{found['scheme']}://{_host(name)}", **parts}
    return {found["host"]: _host(name), urls.split(url).host: _host(name), **parts}


def choose(rules: RuleSet) -> tuple[Variables, dict[str, str]]:
    """What to store about the rule set's variables, and the stand-in for each secret in them."""
    stand_ins: dict[str, str] = {}
    fallbacks: dict[str, str] = {}
    secrets: dict[str, str] = {}
    for name, value in rules.variables.items():
        parts = hidden_parts(name, value, rules) | secrets  # Two variables may hold one host.
        hidden = re.sub(r"(?<=://)[^/@]*@", "", Scrubber(parts).text(value))
        can_hide = can_be_hidden(value) and not is_vocabulary(value, rules)
        if can_hide and _loads(rules, stand_ins | {name: hidden}):
            stand_ins[name], secrets = hidden, parts
        elif re.fullmatch(r"\d[\d.]* ?/?[a-z]{0,7}", value):
            fallbacks[name] = re.sub(r"[\d.]+", "9", value)
        elif can_hide and not is_plain_word(value):
            secrets = parts
    return Variables(stand_ins, fallbacks), secrets


def reloaded(rules: RuleSet, stand_ins: Mapping[str, str]) -> RuleSet:
    if rules.path is None or not stand_ins:
        return rules
    return load(os.path.relpath(rules.path), rules.overrides, {**rules.variables, **stand_ins})


def revealed(text: str, rules: RuleSet, variables: Variables) -> str:
    """A fixture's URL with today's values in it."""
    parts = {
        hidden: secret
        for name, value in rules.variables.items()
        if name in variables.stand_ins
        for secret, hidden in hidden_parts(name, value, rules).items()
    }
    whole = {old.rstrip("/"): rules.variables.get(name, old).rstrip("/") for name, old in variables.stand_ins.items()}
    known = parts | whole
    pattern = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    return re.sub(pattern, lambda found: known[found[0]], text) if known else text


def _host(name: str) -> str:
    return f"{stand_in(name).replace('_', '-')}.invalid"


def _loads(rules: RuleSet, stand_ins: Mapping[str, str]) -> bool:
    try:
        reloaded(rules, stand_ins)
    except RuleSetError:
        return False
    return True
