"""From a file or a mapping to a checked RuleSet, or to messages that say where, what, and what to do."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from spa_crawler.errors import RuleSetError
from spa_crawler.rules.overrides import located, overridden
from spa_crawler.rules.rule_set import RuleSet
from spa_crawler.rules.section import UnknownKey
from spa_crawler.rules.source import Items, Map, shown
from spa_crawler.rules.yaml_reader import read_file
from spa_crawler.text import printable, redact

_MOST_MISTAKES_SHOWN = 10


def load(
    path: str | os.PathLike[str], overrides: Sequence[str] = (), environment: Mapping[str, str] = os.environ
) -> RuleSet:
    """Read a YAML rule set. `overrides` are KEY=VALUE, as for --set. Raises RuleSetError."""
    if str(path).startswith(("http://", "https://")):
        raise RuleSetError(f'{redact(str(path))}: that is a URL. Name a rule set\'s file, with the URL as its "start"')
    file = Path(path)
    try:
        data = read_file(file)
    except RuleSetError as error:
        raise RuleSetError(printable(str(error))) from None
    if not isinstance(data, Map):
        raise RuleSetError(f'{file}:1: this is not a rule set. Begin with a line like "start: https://shop.example/"')
    return _build(data, overrides, file.absolute().parent, file.stem, file.absolute(), environment)


def parse(
    data: Mapping[str, Any], *, folder: Path | None = None, name: str = "rules", overrides: Sequence[str] = ()
) -> RuleSet:
    """Build a rule set in code, from the same shapes as the YAML. Raises RuleSetError."""
    return _build(data, overrides, Path(folder or Path.cwd()).absolute(), name, None, os.environ)


def _build(
    data: Mapping[str, Any],
    overrides: Sequence[str],
    folder: Path,
    name: str,
    path: Path | None,
    environment: Mapping[str, str],
) -> RuleSet:
    variables: dict[str, str] = {}
    try:
        for setting in overrides:
            data = overridden(data, setting)
        data = located(data, name, environment, variables)
        rules = RuleSet.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        mistakes = list(dict.fromkeys(_message(details, data, name) for details in error.errors()))
        message = "\n".join(mistakes[:_MOST_MISTAKES_SHOWN])
    except RuleSetError as error:
        message = str(error)
    else:
        return rules.model_copy(
            update={"path": path, "folder": folder, "name": name, "overrides": tuple(overrides), "variables": variables}
        )
    # Raised out here, so that it does not carry the first error, which holds the values.
    raise RuleSetError(printable(redact(message, variables.values())))


def _message(details: ErrorDetails, data: Any, name: str) -> str:
    cause = details.get("ctx", {}).get("error")
    keys = (*details["loc"], *getattr(cause, "keys", ()))
    if isinstance(cause, UnknownKey):
        where, _ = _locate(data, keys, name)
        _, context = _locate(data, keys[:-1], name)
        return f"{where}: {cause}{f' in {context}' if context else ''}. {cause.advice}"
    where, context = _locate(data, keys, name)
    if details["type"] == "missing":
        problem = f'"{keys[-1]}" is missing. Add it'
    elif cause is None:
        problem = f"{shown(details['input'])} does not fit here. Give a mapping of names to values"
    else:
        problem = str(cause)
    return f"{where}: {context}: {problem}" if context else f"{where}: {problem}"


def _locate(node: Any, keys: Sequence[str | int], name: str) -> tuple[str, str]:
    """The line and the path in words. Keys that a shorthand implied were never typed, and are passed over."""
    where = getattr(node, "where", name)
    rule, path = "", ""
    for key in keys:
        if isinstance(node, Map) and key in node:
            path += f".{key}"
        elif isinstance(node, Items) and isinstance(key, int) and key < len(node):
            path += f"[{key}]"
        else:
            continue
        parent: Any = node
        where, node = parent.places.get(key, where), parent[key]
        if path.startswith(".rules[") and not rule and isinstance(node, Map) and isinstance(node.get("name"), str):
            rule, path = f"rule {shown(node['name'])}", ""
    return where, ", ".join(filter(None, (rule, path.removeprefix("."))))
