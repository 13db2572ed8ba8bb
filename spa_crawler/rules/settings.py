"""The top-level sections of a rule set, other than `start` and `rules`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ValidationInfo, model_validator

from spa_crawler.rules import values as v
from spa_crawler.rules.section import ONE_OR_MORE, Section, key
from spa_crawler.rules.source import Mistake, shown
from spa_crawler.rules.steps import Steps

_TOKEN = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_BLOCKABLE = ("image", "media", "font", "stylesheet")
_TEXT_BY_NAME: v.Schema = {"type": "object", "additionalProperties": v.SCALAR}


def header_value(value: object) -> str:
    text = v.whole_text(value).strip()
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text):
        raise Mistake("the value has a line break or a control character. Keep it to one line")
    return text


def _text_by_name(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise Mistake('expected a mapping. Write a "name: value" line for each, with a space after the colon')
    read = {}
    for name, text in value.items():
        try:
            if not _TOKEN.fullmatch(str(name)):
                raise Mistake("the name has a character that HTTP does not allow. Use letters, digits and hyphens")
            read[str(name)] = header_value(text)
        except Mistake as mistake:
            raise Mistake(str(mistake), name if _TOKEN.fullmatch(str(name)) else "") from None
    return read


def _cookies(value: object) -> dict[str, str]:
    cookies = _text_by_name(value)
    for name, text in cookies.items():
        if ";" in text:
            raise Mistake('a cookie cannot hold ";". Give each cookie a line of its own', name)
    return cookies


def _address(value: object, schemes: tuple[str, ...]) -> str:
    """It may hold a password, so no message shows it."""
    text = v.filled(value).strip()
    try:
        parts = urlsplit(text)
        valid = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
        valid &= "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        valid = False
    if not valid:
        raise Mistake(
            f"that is not a URL with one of the schemes {', '.join(schemes)}. "
            f"Write it like {schemes[0]}://host:8080, and percent-encode / ? # in a password"
        )
    return text


def _proxy(value: object) -> str:
    return _address(value, ("http", "https", "socks5", "socks5h", "socks4"))


def _outputs(value: object, info: ValidationInfo) -> tuple[str, ...]:
    def target(item: object) -> str:
        text = str(item) if hasattr(item, "__fspath__") else v.filled(item)
        if text == "-" or "://" in text:
            return str(text)
        return str(v.path(text, info)) + ("/" if text.endswith(("/", "\\")) else "")

    return v.each_of(target)(value)


def _blocked_kinds(value: object) -> tuple[str, ...]:
    if v.is_flag(value) or value == "none":
        return _BLOCKABLE[:3] if value != "none" and v.flag(value) else ()
    return v.each_of(lambda kind: v.choice(*_BLOCKABLE)(v.text(kind).removesuffix("s")))(value)


def _executable(value: object, info: ValidationInfo) -> str:
    """A bare name is looked up on PATH."""
    return str(v.path(value, info)) if re.search(r"[/\\]", str(value)) else str(v.filled(value))


class ScopeSettings(Section):
    """The scope: which URLs may be queued."""

    allow: v.Match | None = key("Queue only these. Path patterns narrow the start hosts; others name their hosts.")
    deny: v.Match | None = key("Never request these.")
    max_depth: v.Count | None = key("The most link hops from a start URL; 0 is only those.")
    max_pages: v.Positive = key("The most pages.", 100_000)
    ignore_params: v.Names = key("Query parameters that do not make a different page.", ("utm_*", "gclid", "fbclid"))

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and value.get("deny") == []:
            return {**value, "deny": None}
        return value


class Limit(Section):
    """A limit: one budget shared by all the URLs that it matches."""

    match: v.Match | None = key("The URLs that share the budget. The whole crawl by default.")
    rate: v.Rate = key("The budget, such as 30/min.", ...)


class Headers(Section):
    """Headers: names and values for the hosts in scope, or {match, values} for others."""

    shorthand = _TEXT_BY_NAME

    match: v.Match | None = key("The URLs that get these headers. The hosts in scope by default.")
    values: Annotated[dict[str, str], v.read_by(_text_by_name), v.typed_as(_TEXT_BY_NAME)] = key(
        "The headers, by name.", ...
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        is_long_form = isinstance(value, Mapping) and ("values" in value or "match" in value)
        return value if is_long_form else {"values": value}


class Setup(Section):
    """The setup: steps run once before the crawl, whose resulting state every context gets."""

    url: v.Url = key("The page to open.", ...)
    steps: Steps = key("What to do there.", ())


class Login(Section):
    """The login: how to sign in, and how to tell that a page is signed in."""

    url: v.Url | None = key("The sign-in page.")
    steps: Steps = key("What to do there.", ())
    state: v.FilePath | None = key("A storage state that the login command saved.")
    check: v.Target = key("A selector that every signed-in page has.", ...)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.state and not self.url:
            raise Mistake('nothing says how to sign in. Add "url" and "steps", or "state"')
        if self.steps and not self.url:
            raise Mistake('the steps need a page to run on. Add "url"', "steps")
        return self


class Viewport(Section):
    """The viewport: 1280x800, or a mapping."""

    shorthand = v.TEXT

    width: v.Positive = key("In CSS pixels.", 1280)
    height: v.Positive = key("In CSS pixels.", 800)

    @classmethod
    def expand(cls, value: Any) -> Any:
        sides = re.split(r"\s*[x×]\s*", value) if isinstance(value, str) else value
        if isinstance(sides, list | tuple):
            if len(sides) != 2:
                raise Mistake(f"{shown(value)} is not a size. Write it like 1280x800")
            return {"width": sides[0], "height": sides[1]}
        return value


_Blocked = Annotated[
    tuple[str, ...],
    v.read_by(_blocked_kinds),
    v.typed_as(v.either(v.BOOLEAN, v.one_or_list({"enum": list(_BLOCKABLE)}))),
]
_Endpoint = Annotated[str, v.read_by(lambda value: _address(value, ("ws", "wss", "http", "https"))), v.typed_as(v.TEXT)]


class BrowserSettings(Section):
    """The browser section."""

    executable: Annotated[str, v.read_by(_executable), v.typed_as(v.TEXT)] | None = key(
        "The Chromium to start. One found on the machine by default."
    )
    endpoint: _Endpoint | None = key("The CDP address of a remote browser to use instead.")
    viewport: Viewport = key("The size of the window.", Viewport.model_construct())
    locale: v.LocaleCode | None = key("The language that the browser asks for.")
    block: _Blocked = key("The kinds of resource that are not loaded.", _BLOCKABLE[:3])
    headed: v.Flag = key("Show the browser's window.", False)


class HttpSettings(Section):
    """The http section."""

    impersonate: v.Name | None = key("Use this browser's TLS profile and HTTP/2, such as chrome.")


HeaderSets = Annotated[tuple[Headers, ...], ONE_OR_MORE, BeforeValidator(lambda value: value or ())]
Cookies = Annotated[dict[str, str], v.read_by(_cookies), v.typed_as(_TEXT_BY_NAME)]
UserAgent = Annotated[str, v.read_by(lambda value: v.filled(header_value(value))), v.typed_as(v.TEXT)]
Proxies = Annotated[tuple[str, ...], v.read_by(v.each_of(_proxy)), v.typed_as(v.one_or_list(v.TEXT))]
Outputs = Annotated[tuple[str, ...], v.read_by(_outputs), v.typed_as(v.one_or_list(v.TEXT))]
Plugins = Annotated[tuple[str, ...], v.read_by(v.each_of(v.reference)), v.typed_as(v.one_or_list(v.TEXT))]
Sitemaps = Annotated[
    bool | tuple[str, ...],
    v.read_by(lambda value: v.flag(value) if v.is_flag(value) else v.each_of(v.url)(value)),
    v.typed_as(v.either(v.BOOLEAN, v.one_or_list(v.TEXT))),
]
