"""The kinds of value that keys take. Each is a reader, with the JSON Schema of what may be typed for it."""

import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo
from pydantic.json_schema import WithJsonSchema

from spa_crawler import limits, urls
from spa_crawler.rules.css_tests import TAGS
from spa_crawler.rules.matchers import Matcher
from spa_crawler.rules.regexes import Regex
from spa_crawler.rules.selectors import Selector
from spa_crawler.rules.source import Items, Mistake, Text, as_json, shown, suggest
from spa_crawler.text import HIDDEN

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
BOOLEAN: Schema = {"type": "boolean"}
SCALAR: Schema = {"type": ["string", "number", "boolean"]}
VARIABLE: Schema = {"type": "string", "pattern": r"\$\{"}

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_UNITS = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
_UNITS |= {"d": 86400, "day": 86400, "w": 604800, "week": 604800}
_AMOUNT = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_UNIT = f"(?:{'|'.join(sorted(_UNITS, key=len, reverse=True))})s?"
_DURATION = rf"(?:{_AMOUNT} ?{_UNIT} ?)+"
_RATE = rf"({_AMOUNT}) ?/ ?({_AMOUNT})? ?({_UNIT})"
_BARE_HOST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+)(:[0-9]+)?([/?#]|$)")


def either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def one_or_list(schema: Schema) -> Schema:
    return either(schema, {"type": "array", "items": schema})


def text(value: object) -> str:
    """Any scalar, as typed. It may be a password, so no message shows it."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise Mistake(f"expected text, not {shown(value)}. Put the value in single quotes")
    return value if isinstance(value, str) else str(value)


def whole_text(value: object) -> str:
    """Text in which a # is so likely that a comment must not look like more of it."""
    if getattr(value, "comment", ""):
        raise Mistake(
            'the value is cut short, since " #" starts a comment. '
            'Put it in single quotes or, if that is a comment, put a space after the "#"'
        )
    return text(value)


def filled(value: object) -> str:
    if not text(value).strip():
        raise Mistake("the value is empty. Give one, or remove the key")
    return text(value)


def is_flag(value: object) -> bool:
    return isinstance(value, bool) or (isinstance(value, str) and value.lower() in _FLAGS)


def flag(value: object) -> bool:
    if not is_flag(value):
        raise Mistake(f"{shown(value)} is neither true nor false. Write one of them")
    return _FLAGS[str(value).lower()]


def whole_number(least: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        if not re.fullmatch(r"-?[0-9]{1,18}|[0-9]{1,3}([_,][0-9]{3}){1,5}", str(value)):
            raise Mistake(f"{shown(value)} is not a whole number. Write one in digits")
        if (number := int(str(value).replace(",", ""))) < least:
            raise Mistake(f"{shown(value)} is too small. The least is {least}")
        return number

    return read


def choice(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if value not in choices:
            raise Mistake(f"{shown(value)} is not known. {suggest(str(value), choices)}")
        return str(value)

    return read


def _seconds(amount: str, unit: str) -> float:
    return float(amount) * _UNITS[unit if unit in _UNITS else unit[:-1]]


def duration(value: object) -> float:
    if isinstance(value, timedelta):
        value = f"{value.total_seconds():f}s"
    if not re.fullmatch(_DURATION, str(value)):
        raise Mistake(f"{shown(value)} is not a duration. Write it with a unit, as in 500ms, 30s, 5min, 2h or 7d")
    return sum(_seconds(*part) for part in re.findall(f"({_AMOUNT}) ?({_UNIT})", str(value)))


def _deadline(value: object) -> float:
    if (seconds := duration(value)) == 0:
        raise Mistake("no page loads in no time. Give a longer deadline, such as 30s")
    return seconds


def _rate(value: object) -> float | None:
    if str(value).lower() == "none":
        return None
    found = re.fullmatch(_RATE, str(value))
    if found is None or not float(found[1]) or not float(found[2] or 1):
        raise Mistake(f"{shown(value)} is not a rate. Write it like 5/s, 30/min or 1/10s, or none for no limit")
    return float(found[1]) / _seconds(found[2] or "1", found[3])


def url(value: object) -> str:
    """An absolute http(s) URL."""
    typed = filled(value).strip()
    if re.search(r"[\s,;]https?://", typed) and re.search(r"\s", typed):
        raise Mistake(f"{shown(value)} is more than one URL. Give each on a line of its own")
    resolved = urls.resolve(typed)
    if resolved is None:
        if "@" in typed:
            value = f"{HIDDEN}@{typed.rpartition('@')[2]}"  # What comes before may be a password.
        if _BARE_HOST.match(typed):
            raise Mistake(f"{shown(value)} has no scheme. Put https:// or http:// before it")
        raise Mistake(f"{shown(value)} is not an http or https URL. Write it like https://shop.example/")
    if len(resolved) > limits.MAX_URL_LENGTH:
        raise Mistake(f"the URL is longer than {limits.MAX_URL_LENGTH:,} characters. Shorten it")
    return resolved


def path(value: object, info: ValidationInfo) -> Path:
    """Relative to the rule set."""
    typed = str(value) if isinstance(value, Path) else filled(value)
    if re.search(r"[\x00-\x1f]", typed):
        raise Mistake("the path has a control character. Put it in single quotes, where a backslash is itself")
    folder: Path = (info.context or {}).get("folder") or Path.cwd()
    return folder / (Path.home() / typed[2:] if typed.startswith("~/") else typed)


def selector(value: object) -> Selector:
    if isinstance(value, Selector):
        return value
    if isinstance(value, Mapping) and list(value) in (["css"], ["xpath"]):
        return selector(value["css"]) if "css" in value else xpath(value["xpath"])
    if isinstance(value, list | tuple):
        raise Mistake("expected one selector, not a list. Put [attribute] in quotes, and join several with commas")
    if isinstance(value, Text) and value.comment:
        whole = shown(value.unexpanded or value + value.comment)
        raise Mistake(
            f'the selector {whole} is cut short, since " #" starts a comment. '
            'Put it in single quotes or, if that is a comment, put a space after the "#"'
        )
    return Selector.parse(filled(value))


def xpath(value: object) -> Selector:
    return value if isinstance(value, Selector) else Selector.parse_xpath(filled(whole_text(value)))


def each_of(read: Callable[[Any], Any]) -> Callable[[object], tuple[Any, ...]]:
    """Read one value, or a list of them."""

    def read_all(value: object) -> tuple[Any, ...]:
        results = []
        for number, item in enumerate(value if isinstance(value, list | tuple) else [value]):
            try:
                results.append(read(item))
            except Mistake as mistake:
                raise Mistake(str(mistake), number, *mistake.keys) from None
        return tuple(results)

    return read_all


def refuse_bare_attribute(value: object) -> None:
    """`[data-id]` without quotes is a list that holds the tag name `data-id`."""
    name = value[0] if isinstance(value, Items) and value.bracketed and len(value) == 1 else None
    if isinstance(name, Text) and name.plain and re.fullmatch(r"[\w-]+", name) and not (name in TAGS or is_flag(name)):
        raise Mistake(f"YAML reads [{name}] as a list. Write '[{name}]' for the attribute, or {name} for the tag")


def _selectors(read: Callable[[object], Selector]) -> Callable[[object], tuple[Selector, ...]]:
    def read_all(value: object) -> tuple[Selector, ...]:
        refuse_bare_attribute(value)
        if not (selectors := each_of(read)(value)):
            raise Mistake("the list is empty. Add a selector")
        return selectors

    return read_all


def _jmespath(value: object) -> str:
    import jmespath
    from jmespath.functions import Functions

    def check_calls(node: Any) -> None:
        if node.get("type") == "function_expression":
            known = Functions.FUNCTION_TABLE
            if (name := node["value"]) not in known:
                raise Mistake(f"JMESPath has no function {name}(). {suggest(name, known)}")
            signature = known[name]["signature"]
            if len(node["children"]) != len(signature) and not signature[-1].get("variadic"):
                raise Mistake(f"JMESPath's {name}() takes {len(signature)} arguments. Give it that many")
        for child in node.get("children", ()):
            if isinstance(child, dict):
                check_calls(child)

    expression = filled(value)
    try:
        check_calls(jmespath.compile(str(expression)).parsed)
    except Mistake:
        raise
    except (ValueError, RecursionError):
        advice = 'Write it like items[0].name, with double quotes around a key such as "@type" or "first-name"'
        if expression.startswith("$"):
            advice = 'Leave out "$.", which is JSONPath; the whole value is @'
        raise Mistake(f"bad JMESPath {shown(value)}. {advice}") from None
    return str(expression)


def _locale(value: object) -> str:
    from babel import Locale, UnknownLocaleError

    code = filled(value).replace("_", "-")
    try:
        Locale.parse(code, sep="-")
    except (ValueError, UnknownLocaleError):
        raise Mistake(f"{shown(value)} is not a known locale. Write it like de, en-GB or pt-BR") from None
    return str(code)


def reference(value: object) -> str:
    if not re.fullmatch(r"[\w.-]+:\w+(\.\w+)*", filled(value)):
        raise Mistake(f"{shown(value)} does not name a Python object. Write module:name, with no space")
    return str(value)


def read_by(read: Callable[..., Any]) -> PlainValidator:
    return PlainValidator(read)


def typed_as(schema: Schema) -> WithJsonSchema:
    return WithJsonSchema(schema)


def at_least(least: int) -> Schema:
    return either({"type": "integer", "minimum": least}, VARIABLE)


def _with_key(name: str) -> Schema:
    return {"type": "object", "properties": {name: TEXT}, "required": [name], "additionalProperties": False}


def _matching(pattern: str) -> Schema:
    return either({"type": "string", "pattern": f"^(?:{pattern})$"}, VARIABLE)


SELECTOR = either(TEXT, _with_key("css"), _with_key("xpath"))
_MATCHER = one_or_list(either(TEXT, _with_key("host"), _with_key("regex")))
_MODES = ("browser", "http", "app", "auto")

Name = Annotated[str, read_by(lambda value: str(filled(value))), typed_as(TEXT)]
Names = Annotated[tuple[str, ...], read_by(each_of(lambda value: str(filled(value)))), typed_as(one_or_list(TEXT))]
FreeText = Annotated[str, read_by(lambda value: str(whole_text(value))), typed_as(SCALAR)]
Script = Annotated[str, read_by(lambda value: str(filled(whole_text(value)))), typed_as(TEXT)]
Flag = Annotated[bool, read_by(flag), typed_as(either(BOOLEAN, VARIABLE))]
Count = Annotated[int, read_by(whole_number(0)), typed_as(at_least(0))]
Positive = Annotated[int, read_by(whole_number(1)), typed_as(at_least(1))]
Duration = Annotated[float, read_by(duration), typed_as(_matching(_DURATION))]
Deadline = Annotated[float, read_by(_deadline), typed_as(_matching(_DURATION))]
Rate = Annotated[float | None, read_by(_rate), typed_as(_matching(f"none|{_RATE}"))]
FetchMode = Annotated[str, read_by(choice(*_MODES)), typed_as(either({"enum": list(_MODES)}, VARIABLE))]
Url = Annotated[str, read_by(url), typed_as(TEXT)]
FilePath = Annotated[Path, read_by(path), typed_as(TEXT)]
Json = Annotated[Any, read_by(as_json), typed_as({})]
JmesPath = Annotated[str, read_by(_jmespath), typed_as(TEXT)]
LocaleCode = Annotated[str, read_by(_locale), typed_as(TEXT)]
Expression = Annotated[Regex, read_by(lambda value: Regex.parse(filled(whole_text(value)))), typed_as(TEXT)]
Match = Annotated[Matcher, read_by(Matcher.parse), typed_as(_MATCHER)]
Target = Annotated[Selector, read_by(selector), typed_as(SELECTOR)]
XPathTarget = Annotated[Selector, read_by(xpath), typed_as(TEXT)]
Targets = Annotated[tuple[Selector, ...], read_by(_selectors(selector)), typed_as(one_or_list(TEXT))]
XPathTargets = Annotated[tuple[Selector, ...], read_by(_selectors(xpath)), typed_as(one_or_list(TEXT))]
TargetOrFlag = Annotated[
    Selector | bool,
    read_by(lambda value: flag(value) if is_flag(value) else selector(value)),
    typed_as(either(BOOLEAN, SELECTOR)),
]
