"""What all the mappings of a rule set share: known keys only, a shorthand, and a line."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetJsonSchemaHandler, model_validator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import CoreSchema

from spa_crawler.rules.source import Mistake, closest, shown, suggest
from spa_crawler.rules.values import Schema, either

# What people bring along from other crawlers.
_OTHER_WORDS = {
    "start_urls": "start",
    "url": "start",
    "urls": "start",
    "selector": "css",
    "attribute": "attr",
    "multiple": "many",
    "pattern": "match",
    "wait_for": "wait",
    "delay": "rate",
    "required": "optional",
    "depth": "max_depth",
}


def key(description: str, default: Any = None, **options: Any) -> Any:
    """A key that users may type. A default of `...` makes it required."""
    return Field(default, description=description, **options)


class _OneOrMore(BeforeValidator):
    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Schema:
        listed = handler(schema)
        return either(listed["items"], listed)


ONE_OR_MORE = _OneOrMore(lambda value: value if isinstance(value, list | tuple) else [value])


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)
    derived: ClassVar[tuple[str, ...]] = ()  # Cached properties that a copy with other values must not inherit.

    shorthand: ClassVar[Schema | None] = None  # What `expand` takes in place of a mapping.
    where: SkipJsonSchema[str] = Field("rules", repr=False)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """The mapping that a shorthand stands for."""
        return value

    @classmethod
    @cache
    def keys_typed(cls) -> dict[str, str]:
        """The attribute behind each key."""
        return {field.alias or name: name for name, field in cls.model_fields.items() if field.description}

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, value: Any) -> Any:
        if isinstance(value, cls):
            return value
        data = cls.expand(value)
        if not isinstance(data, Mapping):
            given = "text" if isinstance(value, str) else shown(value)
            raise Mistake(f"expected a mapping, not {given}. Its keys are: {', '.join(cls.keys_typed())}")
        for name in data:
            if name not in cls.keys_typed():
                raise UnknownKey(str(name), cls._advice(str(name)))
        given_keys = {name: item for name, item in data.items() if item is not None or name == "default"}
        return {**given_keys, "where": getattr(value, "where", "rules")}

    @classmethod
    def _advice(cls, name: str) -> str:
        known = cls.keys_typed()
        if _OTHER_WORDS.get(name) in known:
            return f'Did you mean "{_OTHER_WORDS[name]}"?'
        homes = [section.__doc__ or "" for section in _sections(Section) if name in section.keys_typed()]
        if homes and not closest(name, known):
            places = " or ".join(dict.fromkeys(home.partition(":")[0].rstrip(".").lower() for home in homes))
            return f"It belongs in {places}: check its place and indentation"
        return suggest(name, known)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> Schema:
        reference = handler(core_schema)
        schema = handler.resolve_ref_schema(reference)
        if "properties" in schema:
            schema["additionalProperties"] = False
            if cls.shorthand is not None:
                long_form = {name: schema.pop(name) for name in list(schema) if name not in ("title", "description")}
                schema.update(either(long_form, cls.shorthand))
        return reference

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        for name in self.derived:
            vars(copy).pop(name, None)
        return copy

    def given(self, *names: str) -> list[str]:
        """Those of these keys that were typed."""
        return [name for name in names if self.keys_typed()[name] in self.model_fields_set]

    def one_of(self, *names: str) -> str:
        given = self.given(*names)
        if len(given) > 1:
            raise Mistake(f'"{given[0]}" and "{given[1]}" do not go together. Keep one, or make two items', given[1])
        if not given:
            raise Mistake(f"a key is missing. Add one of: {', '.join(names)}")
        return given[0]

    def __hash__(self) -> int:
        return hash((type(self), self.where))


class UnknownKey(Mistake):
    def __init__(self, name: str, advice: str) -> None:
        super().__init__(f"unknown key {shown(name)}", name)
        self.advice = advice


def _sections(base: type[Section]) -> Iterator[type[Section]]:
    for section in base.__subclasses__():
        yield section
        yield from _sections(section)
