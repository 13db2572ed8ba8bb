"""Where a value is on a page, and what to make of it."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from spa_crawler.rules import values as v
from spa_crawler.rules.css_tests import safe_name
from spa_crawler.rules.section import Section, key
from spa_crawler.rules.selectors import Selector
from spa_crawler.rules.source import Mistake, Text, shown

_TYPES = ("text", "html", "markdown", "number", "integer", "boolean", "date", "url", "file")
_SOURCES = ("page", "url", "time", "parent")


def _named_fields(value: object) -> object:
    if not isinstance(value, Mapping):
        raise Mistake(
            f'expected a mapping, not {shown(value)}. Write a line such as "title: h1" for each, with no dash'
        )
    for name in value:
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise Mistake(f"{shown(name)} cannot name a field. Use printable text", name)
        if name.startswith("_"):
            raise Mistake("names that start with _ are kept for the crawler's own, such as _url. Rename it", name)
    return value


def _attribute(value: object) -> str:
    if not re.fullmatch(r"[^\s\"'<>/=]+", name := v.filled(value)):
        raise Mistake(f"{shown(value)} is not an attribute's name. Write it like href")
    return safe_name(name.removeprefix("@"))


class Field(Section):
    """A field: a selector, a list of selectors to try in order, or a mapping."""

    shorthand = v.one_or_list(v.TEXT)

    css: v.Targets = key("A CSS selector, or a list to try in order.", ())
    xpath: v.XPathTargets = key("An XPath 1.0 expression, or a list to try in order.", ())
    attr: Annotated[str, v.read_by(_attribute), v.typed_as(v.TEXT)] | None = key(
        "Read this attribute in place of the text. Alone, it reads the row's own."
    )
    source: Annotated[str, v.read_by(v.choice(*_SOURCES)), v.typed_as({"enum": list(_SOURCES)})] | None = key(
        "Read the whole page, its URL, the time it was fetched, or the value carried to it.", alias="from"
    )
    json_path: v.JmesPath | None = key("JMESPath over the element's text, the response, or a JSON page.", alias="json")
    response: v.Match | None = key("Read the reply to a request that the page itself made.")
    regex: v.Expression | None = key("Keep the first group, or the whole match.")
    type: Annotated[str, v.read_by(v.choice(*_TYPES)), v.typed_as({"enum": list(_TYPES)})] | None = key(
        "What to make of the value. Text by default; JSON values keep their type."
    )
    locale: v.LocaleCode | None = key("How numbers and dates are written. The page's language by default.")
    many: v.Flag = key("Give a list of all matches, which may be empty.", False)
    fields: "Fields | None" = key("Make a nested record of each match.")
    optional: v.Flag = key("Give null when the value is missing, instead of failing the page.", False)
    default: v.Json = key("Give this when the value is missing.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, str | list | tuple | Selector):
            return {"css": value}
        if isinstance(value, Mapping) and isinstance(default := value.get("default"), Text):
            return {**value, "default": _typed_default(default, value.get("type"))}
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.css and self.xpath:
            raise Mistake(
                '"css" and "xpath" do not go together. To try both, put them in one list under "css"', "xpath"
            )
        if not self.given("css", "xpath", "attr", "from", "json", "response", "regex", "fields", "type"):
            raise Mistake('nothing says where the value is. Add "css", "xpath", "attr", "json" or "from"')
        if self.source in ("url", "time", "parent") and (clash := self.given("css", "xpath", "attr", "response")):
            raise Mistake(f'"{clash[0]}" has nothing to read with "from: {self.source}". Remove one of them', clash[0])
        if self.fields is not None and self.type:
            raise Mistake('"type" does not go with "fields". Move it into one of the nested fields', "type")
        return self

    @cached_property
    def selectors(self) -> tuple[Selector, ...]:
        return self.css or self.xpath

    @property
    def json(self) -> str | None:  # type: ignore[override]  # Hides a method that pydantic has deprecated.
        return self.json_path

    @cached_property
    def required(self) -> bool:
        return not (self.optional or self.many or self.given("default"))

    def walk(self) -> Iterator["Field"]:
        """This field and all that are nested in it."""
        yield self
        for field in (self.fields or {}).values():
            yield from field.walk()


Fields = Annotated[dict[str, Field], BeforeValidator(_named_fields)]


def _typed_default(default: Text, kind: object) -> object:
    """A default has its field's type, so that a column has one type."""
    try:
        if kind == "boolean":
            return v.flag(default)
        if kind == "integer":
            return v.whole_number(-(10**18))(default)
        if kind == "number":
            if not re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", default):
                raise Mistake(f"{shown(default)} is not a number. Write one like 0 or 9.5, or null")
            return float(default) if "." in default else int(default)
        v.whole_text(default)
    except Mistake as mistake:
        raise Mistake(str(mistake), "default") from None
    return default if kind is None else str(default)
