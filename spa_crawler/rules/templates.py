"""Filling `{name}` placeholders in URLs and JSON bodies."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

PLACEHOLDER = re.compile(r"\{([\w-]*)\}")
_ONLY_AN_ORIGIN = re.compile(r"\w+://[^/?#]*")
_GRAPHQL_KEY = "query"
_INT_VARIABLE = re.compile(r"\$(\w+)\s*:\s*Int\b")


def placeholders(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def fill_template(template: str, values: Mapping[str, object]) -> str:
    """A value stays within its segment or parameter; only one that opens the URL or its path is taken as it is."""
    pieces = PLACEHOLDER.split(template)
    url = pieces[0]
    for name, literal in zip(pieces[1::2], pieces[2::2], strict=True):
        value = values[name]
        text = json.dumps(value) if isinstance(value, bool) else str(value)
        if "?" in url:
            text = quote(text, safe="", errors="surrogateescape")
        elif url and not _ONLY_AN_ORIGIN.fullmatch(url):
            text = quote(text, safe="@:,+=", errors="surrogateescape")
        elif url and (url.endswith("/") or not text.startswith("/")):
            text = quote(text, safe=":", errors="surrogateescape")
        url += text + literal
    return url


def body_placeholders(body: object, key: str = "") -> Iterator[str]:
    """The names that a JSON body needs. In a GraphQL query, `{name}` may be GraphQL's own."""
    if isinstance(body, dict):
        for name, value in body.items():
            yield from body_placeholders(value, name)
    elif isinstance(body, list):
        for value in body:
            yield from body_placeholders(value)
    elif isinstance(body, str) and not _is_graphql(key, body):
        yield from filter(None, placeholders(body))


def fill_body(body: Any, values: Mapping[str, str], key: str = "") -> Any:
    if isinstance(body, dict):
        filled = {name: fill_body(value, values, name) for name, value in body.items()}
        if isinstance(query := body.get(_GRAPHQL_KEY), str) and isinstance(filled.get("variables"), dict):
            _type_variables(query, filled["variables"])
        return filled
    if isinstance(body, list):
        return [fill_body(value, values) for value in body]
    if not isinstance(body, str):
        return body
    if _is_graphql(key, body):
        return _fill_graphql(body, values)
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), body)


def _type_variables(query: str, variables: dict[str, Any]) -> None:
    """A URL holds only text, which a GraphQL server refuses for a variable that the query declares an Int."""
    for name in _INT_VARIABLE.findall(query):
        if isinstance(text := variables.get(name), str) and re.fullmatch(r"-?[0-9]{1,18}", text):
            variables[name] = int(text)


def _is_graphql(key: str, text: str) -> bool:
    return key == _GRAPHQL_KEY and "{" in PLACEHOLDER.sub("", text)


def _fill_graphql(query: str, values: Mapping[str, str]) -> str:
    """Only arguments are filled: `{id}` elsewhere selects a field. A value can never become syntax."""

    def escaped(found: re.Match[str]) -> str:
        return json.dumps(values[found[1]])[1:-1] if found[1] in values else found[0]

    def argument(found: re.Match[str]) -> str:
        if found[1] is None:
            return PLACEHOLDER.sub(escaped, found[0])
        if found[2] not in values:
            return found[0]
        value = values[found[2]]
        return found[1] + (value if re.fullmatch(r"[A-Za-z0-9_]+", value) else json.dumps(value))

    return re.sub(r'"(?:[^"\\]|\\.)*"|([:\[]\s*)\{([\w-]+)\}', argument, query)
