"""Changes made to a rule set before it is checked: `--set KEY=VALUE` and `${NAME}`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from spa_crawler import limits
from spa_crawler.errors import RuleSetError
from spa_crawler.rules.fields import Field
from spa_crawler.rules.source import Items, Map, Text, closest, shown, suggest
from spa_crawler.rules.yaml_reader import read_text

_VARIABLE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")
_SCRIPT_ADVICE = "For a literal ${, as in JavaScript, write $${"


def located(value: Any, where: str, environment: Mapping[str, str], used: dict[str, str], depth: int = 0) -> Any:
    """A copy in which everything has a place, no alias is shared, and ${NAME} is filled in and noted in `used`."""
    where = getattr(value, "where", where)
    if depth > limits.MAX_RULE_SET_DEPTH:
        raise RuleSetError(f"{where}: nested more than {limits.MAX_RULE_SET_DEPTH} levels deep. Flatten it")
    if isinstance(value, str):
        return _expanded(value, where, environment, used)
    places = getattr(value, "places", {})
    copy: Any
    if isinstance(value, Mapping):
        copy = Map()
        copy.update(
            (key, located(item, places.get(key, where), environment, used, depth + 1)) for key, item in value.items()
        )
    elif isinstance(value, list | tuple):
        copy = Items()
        copy.bracketed = getattr(value, "bracketed", False)
        copy.extend(located(item, places.get(at, where), environment, used, depth + 1) for at, item in enumerate(value))
    else:
        return value
    copy.where, copy.places = where, places
    return copy


def _expanded(value: str, where: str, environment: Mapping[str, str], used: dict[str, str]) -> Text:
    def fill(found: re.Match[str]) -> str:
        if found[0] == "$${":
            return "${"
        if (name := found[1]) is None:
            raise RuleSetError(f"{where}: ${{ must be followed by a variable's name and }}. {_SCRIPT_ADVICE}")
        if name not in environment:
            near = closest(name, environment)
            advice = f"Did you mean ${{{near}}}?" if near else f"Set it. {_SCRIPT_ADVICE}"
            raise RuleSetError(f"{where}: the environment variable {name} is not set. {advice}")
        return used.setdefault(name, environment[name])

    text = Text(_VARIABLE.sub(fill, value))
    if re.search(r"[\ud800-\udfff]", text):
        raise RuleSetError(f"{where}: the value is not valid Unicode. Give it as UTF-8")
    text.where, text.comment = where, getattr(value, "comment", "")
    if text == value:
        text.plain = getattr(value, "plain", False)
    else:
        text.unexpanded = str(value)
    return text


def overridden(data: Mapping[str, Any], setting: str) -> Any:
    """`data` with one KEY=VALUE applied."""
    dotted, equals, text = setting.partition("=")
    keys = re.sub(r"\[(\d+)\]", r".\1", dotted.strip()).split(".")
    if not equals or not all(keys) or len(keys) > limits.MAX_RULE_SET_DEPTH:
        raise RuleSetError("--set: expected KEY=VALUE. Write it like rate=2/s or rules.product.timeout=1min")
    where = f"--set {dotted}"
    return _with(data, keys, _setting_value(text, where), where)


def _setting_value(text: str, where: str) -> Any:
    # The shell has done the quoting, so only what starts as a list, a mapping or a quotation is read as YAML.
    if text.startswith(("[", "{", "'", '"')):
        return read_text(text, lambda _: where)
    value = Text(text)
    value.where, value.plain = where, True
    return None if text == "null" else value


def _with(node: Any, keys: list[str], value: Any, where: str) -> Any:
    """Copies what it changes, since an alias may share it."""
    if not keys:
        return value
    copy: Any
    at: str | int = keys[0]
    if isinstance(node, list | tuple):
        copy, at = Items(), _index(node, keys[0], where)
        copy.extend(node)
        child = node[at]
    elif isinstance(node, str) and at in Field.keys_typed():
        return _with(_as_mapping(node), keys, value, where)
    elif isinstance(node, Mapping) or node is None:
        copy = Map()
        copy.update(node or {})
        child = copy.get(at)
    else:
        raise RuleSetError(f"{where}: what comes before {shown(at)} is a single value. Set it as a whole, as {{...}}")
    copy.where, copy.places = getattr(node, "where", where), dict(getattr(node, "places", {}))
    if child is None or len(keys) == 1:
        copy.places[at] = where
    copy[at] = _with(child, keys[1:], value, where)
    return copy


def _as_mapping(selector: str) -> Map:
    long_form = Map()
    long_form["css"], long_form.where = selector, getattr(selector, "where", "rules")
    return long_form


def _index(items: Sequence[Any], key: str, where: str) -> int:
    choices = {str(at): at for at in range(len(items))}
    named = {str(item["name"]): at for at, item in enumerate(items) if isinstance(item, Mapping) and "name" in item}
    if key not in (choices := choices | named):
        raise RuleSetError(f"{where}: the list has no item {shown(key)}. {suggest(key, named or list(choices)[:20])}")
    return choices[key]
