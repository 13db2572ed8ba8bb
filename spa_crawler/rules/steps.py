"""What a rule has the browser wait for and do."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from spa_crawler.rules import values as v
from spa_crawler.rules.section import ONE_OR_MORE, Section, key
from spa_crawler.rules.selectors import Selector
from spa_crawler.rules.source import Mistake, shown

_ACTIONS = ("click", "fill", "select", "press", "hover", "scroll", "wait", "script")


class _Aimed(Section):
    """A step's target."""

    css: v.Target | None = key("The element, as a CSS selector.")
    xpath: v.XPathTarget | None = key("The element, as XPath.")

    @property
    def selector(self) -> Selector | None:
        return self.css or self.xpath


class Wait(_Aimed):
    """A wait: a selector that must appear, or a mapping with one key."""

    shorthand = v.TEXT

    gone: v.Target | None = key("Wait until nothing matches this selector.")
    response: v.Match | None = key("Wait for the reply to a request that this matches.")
    script: v.Script | None = key("Wait until this JavaScript gives a true value.")
    time: v.Duration | None = key("Wait this long.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, str) and value[:1].isdigit():
            raise Mistake(f"{shown(value)} is not a selector. To wait for a time, write {{time: 2s}}")
        return {"css": value} if isinstance(value, str | Selector) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("css", "xpath", "gone", "response", "script", "time")
        return self


def no_bare_attribute(value: object) -> object:
    v.refuse_bare_attribute(value)
    return value


Waits = Annotated[tuple[Wait, ...], ONE_OR_MORE, BeforeValidator(no_bare_attribute)]


class _Action(_Aimed):
    """A step's target."""

    optional: v.Flag = key("Pass over the step if its target is absent.", False)

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        if not isinstance(self, Scroll) or self.selector:
            self.one_of("css", "xpath")
        return self


class Hover(_Action):
    """A hover step: a selector, or a mapping."""

    shorthand = v.TEXT

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping) else {"css": value}


class Click(Hover):
    """A click step: a selector, or a mapping."""

    all: v.Flag = key("Click every match.", False)
    repeat: v.Positive | None = key("Click until it is gone, disabled or changes nothing, at most this often.")


class Fill(_Action):
    """A fill step."""

    text: v.FreeText = key("The text to type.", ...)


class Select(_Action):
    """A select step."""

    value: v.FreeText = key("The option to choose.", ...)


class Scroll(_Action):
    """A scroll step: end, or a mapping."""

    shorthand = {"const": "end"}  # noqa: RUF012

    times: v.Positive | None = key("Scroll this often, instead of to the end.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, str) and value != "end":
            raise Mistake(f'{shown(value)} is not known. Write "scroll: end", or a mapping with "css" or "times"')
        return {} if value == "end" else value


class Step(Section):
    """A step: one action."""

    click: Click | None = key("Click an element.")
    fill: Fill | None = key("Type into a field.")
    select: Select | None = key("Choose an option of a <select>.")
    press: v.Name | None = key("Press a key, such as Enter.")
    hover: Hover | None = key("Move the pointer over an element.")
    scroll: Scroll | None = key("Scroll the page, or the box that scrolls.")
    wait: Waits = key("Wait for something.", ())
    script: v.Script | None = key("Run JavaScript in the page.")
    may_be_absent: v.Flag = key("Pass over the step if its target is absent.", False, alias="optional")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of(*_ACTIONS)
        return self

    @cached_property
    def action(self) -> str:
        return self.one_of(*_ACTIONS)

    @property
    def _aimed(self) -> _Action | None:
        return self.click or self.fill or self.select or self.hover or self.scroll

    @property
    def target(self) -> Selector | None:
        return self._aimed.selector if self._aimed else None

    @property
    def optional(self) -> bool:
        return self.may_be_absent or bool(self._aimed and self._aimed.optional)

    @property
    def text(self) -> str | None:
        if self.fill:
            return self.fill.text
        return self.select.value if self.select else self.press or self.script

    @property
    def all(self) -> bool:
        return bool(self.click and self.click.all)

    @property
    def repeat(self) -> int | None:
        return self.click.repeat if self.click else None

    @property
    def times(self) -> int | None:
        return self.scroll.times if self.scroll else None


Steps = Annotated[tuple[Step, ...], ONE_OR_MORE]
