"""A user's regular expression, which may run only so long."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING

from spa_crawler import limits
from spa_crawler.rules.source import Mistake, cause, shown

if TYPE_CHECKING:
    import regex

_MOST_REPEATS = 100_000


@dataclass(frozen=True)
class Regex:
    text: str

    @classmethod
    def parse(cls, text: str) -> "Regex":
        import regex

        if "\b" in text:
            raise Mistake(r"between double quotes \b is a backspace. Put the regex in single quotes")
        # The compiler writes out counted repeats, and those of groups can multiply.
        counts = regex.findall(r"(\)?)\{([0-9]{1,20})[,}]", text)
        single = max((int(count) for group, count in counts if not group), default=1)
        if max(single, 1) * prod(int(count) or 1 for group, count in counts if group) > _MOST_REPEATS:
            raise Mistake(f"the regex {shown(text)} repeats more than {_MOST_REPEATS:,} times. Use + or *")
        parsed = cls(str(text))
        try:
            parsed.compiled  # noqa: B018
        except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
            raise Mistake(
                f"bad regex {shown(text)}: {cause(text, error)}. Put \\ before a ( [ * + or ? that stands for itself"
            ) from None
        return parsed

    @cached_property
    def compiled(self) -> "regex.Pattern[str]":
        import regex

        return regex.compile(self.text)

    def search(self, text: str) -> "regex.Match[str] | None":
        """Raises TimeoutError past the limit."""
        return self.compiled.search(text, timeout=limits.MAX_REGEX_SECONDS)
