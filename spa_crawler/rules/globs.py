"""Patterns with `*` and `{name}` for one part of a URL."""

import re
from urllib.parse import unquote

from spa_crawler.rules.source import Mistake
from spa_crawler.rules.templates import PLACEHOLDER

# These mean something else when written out, so they stay escaped.
_KEPT_ESCAPES = re.compile(r"%(2[35Ff6Bb]|3[FfDd])")


def decoded(text: str) -> str:
    """One spelling for `é`, `%C3%A9` and `%c3%a9`."""
    if "%" not in text:
        return text
    return unquote(_KEPT_ESCAPES.sub(lambda found: f"%25{found[1].upper()}", text), errors="surrogateescape")


class Glob:
    """Each wildcard but the last commits to its first fit, so no pattern can backtrack exponentially.

    The text is read from its end, so that `{slug}-{id}` gives the slug its hyphens.
    """

    def __init__(self, pattern: str, separator: str = "/") -> None:
        self._is_query = separator == "&"
        chunks = [PLACEHOLDER.split(chunk)[::-1] for chunk in reversed(re.split(r"\*+", pattern))]
        self.names = [name for chunk in chunks for name in chunk[1::2]]
        if not all(self.names) or any(brace in PLACEHOLDER.sub("", pattern) for brace in "{}"):
            raise Mistake("braces in a pattern hold one name, as in {id}. For alternatives, use a list of patterns")
        expression = ""
        for number, chunk in enumerate(chunks):
            literals = [re.escape(self._plain(literal)[::-1]) for literal in chunk[::2]]
            literals[-1] += r"\Z" if number == len(chunks) - 1 else ""
            body = literals[0] + "".join(f"(?>([^{separator}]+?){literal})" for literal in literals[1:])
            expression += f"(?>.*?{body})" if number else body
        self._match = re.compile(expression, re.DOTALL).match

    def _plain(self, text: str) -> str:
        return decoded(text.replace("+", " ") if self._is_query else text)

    def read(self, text: str) -> dict[str, str] | None:
        """The named segments, or None if the text does not match."""
        found = self._match(self._plain(text)[::-1])
        if found is None:
            return None
        if not self.names:
            return {}
        return {name: unquote(value[::-1]) for name, value in zip(self.names, found.groups(), strict=True)}
