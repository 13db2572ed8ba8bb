"""One kind of page: how to fetch it, what to read, and where to go next."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from spa_crawler import urls
from spa_crawler.errors import Fault, FetchError
from spa_crawler.model import Link
from spa_crawler.rules import values as v
from spa_crawler.rules.fields import Field, Fields
from spa_crawler.rules.matchers import Matcher
from spa_crawler.rules.section import ONE_OR_MORE, Section, key
from spa_crawler.rules.selectors import Selector
from spa_crawler.rules.source import Mistake, shown, suggest
from spa_crawler.rules.steps import Steps, Waits, no_bare_attribute
from spa_crawler.rules.templates import body_placeholders, fill_body, fill_template, placeholders

_METHODS = ("GET", "POST", "PUT", "PATCH")


class Follow(Section):
    """A follow: true for all links, false for none, a selector, or a mapping."""

    shorthand = v.either(v.BOOLEAN, v.TEXT)

    css: v.Target | None = key("Follow the links that this CSS selector finds.")
    xpath: v.XPathTarget | None = key("Follow the links that this XPath finds.")
    click: v.Target | None = key("Click each match and follow where it would lead.")
    json_path: v.JmesPath | None = key("Follow the URLs, or fill the template with the values, here.", alias="json")
    template: v.Name | None = key("A URL with a {placeholder} for each value that json finds.")
    field: v.Name | None = key("Follow the URL in this field of each record.")
    carry: v.Names = key("Hand these fields to the page that is followed, to be read with from: parent.", ())

    @classmethod
    def expand(cls, value: Any) -> Any:
        if v.is_flag(value):
            if not v.flag(value):
                raise Mistake("false cannot be one of a list. Write follow: false alone")
            return {}
        if isinstance(value, str) and re.fullmatch(r"(/[\w.-]+)+/\*|https?://.*", value):
            raise Mistake(f'{shown(value)} is a URL pattern, not a selector. Use scope.allow, or a[href*="..."]')
        if value == {}:
            raise Mistake("the mapping is empty. Write true for all links, or false for none")
        return {"css": value} if isinstance(value, str | Selector) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.template and not self.json_path:
            raise Mistake('"template" is filled from "json". Add that key', "template")
        if self.template and not placeholders(self.template):
            raise Mistake("the template has no placeholder. Put {value} where the value goes", "template")
        if self.carry and not self.field:
            raise Mistake('"carry" goes with "field", which names the field that holds the URL. Add that key', "carry")
        if not self.all:
            self.one_of("css", "xpath", "click", "json", "field")
        return self

    @cached_property
    def all(self) -> bool:
        return not self.given(*self.keys_typed())

    @property
    def selector(self) -> Selector | None:
        return self.css or self.xpath

    @property
    def json(self) -> str | None:  # type: ignore[override]  # Hides a method that pydantic has deprecated.
        return self.json_path


class Expect(Section):
    """An expect: a number of records, {min: N}, or a field that reads the total off the page."""

    exactly: v.Count | None = key("The page must give this many records.")
    min: v.Count | None = key("The page must give at least this many records.")
    field: Field | None = key("The page must give as many records as this field says.")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, int | float) or (isinstance(value, str) and re.match(r"-?[0-9]", value)):
            return {"exactly": value}
        if isinstance(value, Mapping) and value.keys() & cls.keys_typed():
            return value
        return {"field": value}

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("exactly", "min", "field")
        return self


def _method(value: object) -> str:
    return v.choice(*_METHODS)(v.text(value).upper())


class Via(Section):
    """A via: the URL to request in place of the page, or a mapping."""

    shorthand = v.TEXT

    url: v.Name = key("The URL, absolute or relative to the page, with the {names} of the rule's match.", ...)
    method: Annotated[str, v.read_by(_method), v.typed_as({"enum": list(_METHODS)})] = key(
        "GET, or POST if there is a body.", "GET"
    )
    body: v.Json = key("The body to send as JSON. Its text may hold {names} too.", alias="json")

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and value.get("json") is not None:
            return {"method": "POST", **value}
        return {"url": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method == "GET" and self.body is not None:
            raise Mistake('a GET request has no body. Remove "method" or "json"', "method")
        sample = fill_template(self.url, dict.fromkeys(placeholders(self.url), "1"))
        if urls.resolve(sample, "https://shop.example/") is None:
            raise Mistake(f"{shown(self.url)} is not an http or https URL. Write it like /api/items/{{id}}", "url")
        return self

    @property
    def json(self) -> Any:
        return self.body


def _status(value: object) -> int:
    if not re.fullmatch(r"[2-5][0-9][0-9]", str(value)):
        raise Mistake(f"{shown(value)} is not an HTTP status. Write one such as 404")
    return int(str(value))


def _follows(value: object) -> object:
    return () if v.is_flag(value) and not v.flag(value) else no_bare_attribute(value)


_Statuses = Annotated[tuple[int, ...], v.read_by(v.each_of(_status)), v.typed_as(v.one_or_list({"type": "integer"}))]
_Callback = Annotated[
    str | Callable[..., Any],
    v.read_by(lambda value: value if callable(value) else v.reference(value)),
    v.typed_as(v.TEXT),
]


class Rule(Section):
    """A rule: one kind of page."""

    derived = ("parent_fields", "picking_follows")

    name: v.Name = key("Names the records' _rule, and their table in a database.", "page")
    match: v.Match | None = key("The URLs that the rule is for. All by default.")
    when: v.Target | None = key("The rule extracts only from pages that have this selector.")
    fetch: v.FetchMode | None = key("Overrides the top-level fetch.")
    timeout: v.Deadline | None = key("Overrides the top-level timeout.")
    rate: v.Rate = key("One budget for all the rule's URLs, on top of the host's.")
    statuses: _Statuses = key("Statuses other than 2xx to treat as pages.", ())
    not_found: v.Target | None = key("Marks a 'not found' page served as 200, which counts as a dead link.")
    blocked: v.Target | None = key("Marks a refusal served as 200, which counts as a 429.")
    wait: Waits = key("What to wait for, where the built-in readiness is not enough.", ())
    steps: Steps = key("What to do on the page before reading it.", ())
    frame: v.Target | None = key("Read fields and links from this iframe.")
    each: Field | None = key("One record for each match. Without it, one record a page.")
    empty: v.TargetOrFlag = key("Shows that a page rightly has no rows; true always allows that.", False)
    open: v.TargetOrFlag = key("Click this in each row (true: the row itself) before reading it.", False)
    expect: Expect | None = key("How many records a page must give.")
    fields: Fields = key("The values of a record, by name.", {})
    follow: Annotated[tuple[Follow, ...], ONE_OR_MORE, BeforeValidator(_follows)] | None = key(
        "The links to queue. All by default."
    )
    via: Via | None = key("With fetch: http, request this instead of the page.")
    callback: _Callback | None = key("module:name of a function that gets the page and yields records and URLs.")
    key: v.Names = key("The fields that identify a record, which is then written once.", ())

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("empty", "open"):
            if getattr(self, name) and self.each is None:
                raise Mistake(f'"{name}" is about rows, and the rule has none. Add "each"', name)
        if self.each and self.each.fields is not None:
            raise Mistake('the fields of a row go beside "each", not inside it. Indent them less', "each", "fields")
        if self.each and not self.fields and not self.callback:
            raise Mistake('"each" gives no records without "fields". Add them', "each")
        if not self.callback:
            self._check_names(self.key, "key")
        for number, follow in enumerate(self.follow or ()):
            self._check_names((follow.field,) if follow.field else (), "follow", number, "field")
            self._check_names(follow.carry, "follow", number, "carry")
        if self.via:
            self._check_via(self.via)
        return self

    def _check_names(self, names: tuple[str, ...], *keys: str | int) -> None:
        for number, name in enumerate(names):
            if name not in self.fields:
                advice = "Add a field with {from: url}, and name that" if name == "_url" else suggest(name, self.fields)
                raise Mistake(f"the rule has no field {shown(name)}. {advice}", *keys, number)

    def _check_via(self, via: Via) -> None:
        for name in (*placeholders(via.url), *body_placeholders(via.body)):
            if self.match is None or not all(name in pattern.names for pattern in self.match.patterns):
                raise Mistake(
                    f'{{{name}}} has no value. Name it in each pattern of "match", as in /product/{{{name}}}', "via"
                )

    def all_fields(self) -> Iterator[Field]:
        """Every field that reads the page: nested ones, and those of `each` and `expect`, too."""
        for field in (self.each, self.expect.field if self.expect else None, *self.fields.values()):
            if field is not None:
                yield from field.walk()

    @cached_property
    def parent_fields(self) -> dict[str, Field]:
        """The fields that read a carried value, by name."""
        groups = [self.fields, *(field.fields or {} for field in self.all_fields())]
        return {name: field for group in groups for name, field in group.items() if field.source == "parent"}

    @cached_property
    def picking_follows(self) -> dict[str, Follow]:
        """Those that pick links out of the page, each under a name that holds for the crawl."""
        numbered = enumerate(self.follow or ())
        return {f"{self.name} {number}": one for number, one in numbered if one.field or one.selector or one.json}

    @property
    def click_selectors(self) -> list[Selector]:
        return [follow.click for follow in self.follow or () if follow.click]

    @cached_property
    def response_matchers(self) -> tuple[Matcher, ...]:
        return tuple(dict.fromkeys(field.response for field in self.all_fields() if field.response))

    def browser_keys(self) -> list[str]:
        """The keys in use that only a browser can act on."""
        used = [name for name in ("wait", "steps", "frame", "open") if getattr(self, name)]
        used += ["click"] if self.click_selectors else []
        return used + (["response"] if self.response_matchers else [])

    def via_link(self, url: str) -> Link:
        """What to request in place of `url`."""
        if self.via is None:
            return Link(url)
        params = self.match.params(url) if self.match else {}
        # A segment of the page's URL must never be read as a whole URL.
        template = f"./{self.via.url}" if self.via.url.startswith("{") else self.via.url
        target = urls.resolve(fill_template(template, params), url)
        if target is None:
            raise FetchError("bad via URL", f"via ({self.via.where}) gives no valid URL for this page", Fault.LASTING)
        body = None if self.via.body is None else json.dumps(fill_body(self.via.body, params))
        return Link(target, self.via.method, body)
