"""Where a crawl begins: URLs, templates and files."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Annotated, Any, Self

from pydantic import model_validator

from spa_crawler import limits, urls
from spa_crawler.errors import RuleSetError
from spa_crawler.model import Link
from spa_crawler.rules import values as v
from spa_crawler.rules.section import Section, key
from spa_crawler.rules.source import Mistake, shown, suggest
from spa_crawler.rules.start_file import read_start_file
from spa_crawler.rules.templates import fill_template, placeholders

_RANGE_KEYS = ("from", "to", "step")
_RANGE = {
    "type": "object",
    "properties": {name: v.either({"type": "integer"}, v.TEXT) for name in _RANGE_KEYS},
    "required": ["from", "to"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Numbers:
    numbers: range
    width: int  # `from: 001` asks for three digits.

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return (f"{number:0{self.width}}" for number in self.numbers)


def _values(value: object) -> Numbers | tuple[str, ...]:
    if isinstance(value, range):
        return Numbers(value, 0)
    if not isinstance(value, Mapping):
        return v.each_of(lambda item: str(v.whole_text(item)))(value)
    for name in value:
        if name not in _RANGE_KEYS:
            raise Mistake(f"unknown key {shown(name)}. {suggest(str(name), _RANGE_KEYS)}", name)
    if "from" not in value or "to" not in value:
        raise Mistake("a range needs both ends. Write it like {from: 1, to: 50}")
    first, last = (v.whole_number(-(10**17))(value[name]) for name in ("from", "to"))
    if last < first:
        raise Mistake('"to" is less than "from". Swap them', "to")
    typed = str(value["from"])
    step = v.whole_number(1)(value.get("step", 1))
    return Numbers(range(first, last + 1, step), len(typed) if typed.startswith("0") else 0)


_Values = Annotated[
    Numbers | tuple[str, ...], v.read_by(_values), v.typed_as(v.either(_RANGE, v.one_or_list(v.SCALAR)))
]


class Start(Section):
    """A start: a URL, {template, values} or {file}."""

    shorthand = v.TEXT

    url: v.Url | None = key("One URL.")
    template: v.Name | None = key("A URL with {placeholders}, filled with every combination of the values.")
    values: dict[str, _Values] = key("For each placeholder, a list or a range such as {from: 1, to: 50}.", {})
    file: v.FilePath | None = key("A file with one URL a line, or a CSV with a url column.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r"[^:/]+\.(txt|csv|tsv)", value):
            raise Mistake(f"{shown(value)} is not a URL. For a file of URLs, write {{file: PATH}}")
        if isinstance(value, str) and any(placeholders(value)):
            raise Mistake("the URL has a {placeholder} with no value. Write {template: URL, values: {...}}")
        return {"url": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("url", "template", "file")
        names = placeholders(self.template or "")
        for name in names:
            if not self.values.get(name):
                raise Mistake(f'{{{name}}} has no value. Give it a list or a range under "values"', "template")
        for name in self.values:
            if name not in names:
                raise Mistake(f"the template has no {{{name}}}. Add it there, or remove its values", "values", name)
        if prod(map(len, self.values.values())) > limits.MAX_TEMPLATE_URLS:
            raise Mistake(
                f"the template gives more than {limits.MAX_TEMPLATE_URLS:,} URLs. Narrow its values", "values"
            )
        if self.file and not self.file.is_file():
            raise Mistake(f"there is no file {self.file}. Its path counts from the rule set's folder", "file")
        return self

    def links(self, wanted: Collection[str] = ()) -> Iterator[Link]:
        if self.url:
            yield Link(urls.without_anchor(self.url))
        elif self.file:
            yield from read_start_file(self.file, wanted)
        else:
            yield from (Link(self._filled(values)) for values in self._combinations(list(self.values)))

    def samples(self) -> Iterator[Link]:
        """Enough links to show every origin and carried name, without writing out a long range."""
        if self.template is None:
            yield from self.links()
            return
        origin = re.match(r"([^/?#]*//)?[^/?#]*", self.template)
        varied = list(dict.fromkeys(placeholders(origin[0] if origin else "")))
        firsts = {name: next(iter(values)) for name, values in self.values.items()}
        yield from (Link(self._filled(firsts | values)) for values in self._combinations(varied))

    def _combinations(self, names: Sequence[str]) -> Iterator[dict[str, str]]:
        # Not itertools.product, which would hold every range in memory.
        if not names:
            yield {}
            return
        for before in self._combinations(names[:-1]):
            for value in self.values[names[-1]]:
                yield {**before, names[-1]: value}

    def _filled(self, values: Mapping[str, str]) -> str:
        try:
            return urls.without_anchor(v.url(fill_template(self.template or "", values)))
        except Mistake as mistake:
            raise RuleSetError(f"{self.where}: the start template: {mistake}") from None


@dataclass(frozen=True)
class Survey:
    """What the start URLs have, taken together."""

    count: int
    origins: tuple[str, ...]
    columns: tuple[str, ...]  # Of start files.
    credentials: Mapping[str, str]  # `user:password` by origin.


def survey(starts: Iterable[Start]) -> Survey:
    """This reads every line of the start files, so a bad one is found before any request."""
    origins: dict[str, None] = {}
    columns: dict[str, Any] = {}
    credentials = {}
    count, known = 0, "\n"
    for start in starts:
        count += prod(map(len, start.values.values())) if start.template else 0
        for link in start.samples():
            count += not start.template
            columns.update(link.carried)
            if link.url.startswith(known):  # Neighbours mostly share their origin.
                continue
            origin = urls.split(link.url).origin
            origins[origin], known = None, f"{origin}/"
            if found := re.match(r"\w+://([^/]*)@", link.url):
                credentials[origin] = found[1]
    return Survey(count, tuple(origins), tuple(columns), credentials)
