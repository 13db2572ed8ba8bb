"""YAML text to Text, Map and Items, with the traps of the format refused."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from spa_crawler import limits
from spa_crawler.errors import RuleSetError
from spa_crawler.rules.source import Items, Map, Text, shown

_LINE_BREAK = re.compile(r"\r\n|[\n\r\x85\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_TIGHT_COMMENT = re.compile(r"[ \t]+#[^\s#].*")
_NULLS = ("", "~", "null", "Null", "NULL")
_VALUE_START = r"(?:^\s*-|:|[\[,])\s*"
_QUOTE = "Put the value in single quotes"
_SYNTAX_HINTS = (
    (r"^[ -]*\t", "YAML does not allow tabs here. Indent with spaces"),
    (r"(^ *|[:-])[\xa0\u2000-\u200b\u3000]", "The line has a no-break space. Type an ordinary one"),
    (r"^```", "The line is a Markdown fence. Delete it"),
    (r'"[^"]*\\[^"]*"', "Between double quotes a backslash starts an escape. Use single quotes"),
    (_VALUE_START + r"\*", f"A value that starts with * is read as an alias. {_QUOTE}"),
    (r"[{\[][^'\"}\]]*\s#", f'" #" starts a comment. {_QUOTE}'),
    (r"[{\[].*\$\{", f"Inside {{...}} or [...], ${{NAME}} needs quotes. {_QUOTE}"),
    (r"^\s*(- )?\w+:[^\s/]", "Put a space after the key's colon"),
    (r":\s+[@`%>|&!]", f"YAML reserves the value's first character. {_QUOTE}"),
    (r":\s+\[.*\]\s*[^\s#]|\{.*\w[\[{]|\[.*[\w/][\[{]|/\{.*\}.*\}", f"YAML reads these brackets as its own. {_QUOTE}"),
    (r"^[^{'\"]*: [^{'\"]*: ", f'A value cannot hold ": " without quotes. {_QUOTE}'),
)


def read_file(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(limits.MAX_RULE_SET_BYTES + 1)
    except OSError as error:
        raise RuleSetError(f"{path}: cannot read the rule set: {error.strerror}. Check the path") from None
    if len(content) > limits.MAX_RULE_SET_BYTES:
        raise RuleSetError(
            f"{path}:1: a rule set may have {limits.MAX_RULE_SET_BYTES:,} bytes at most. "
            "Keep a long list of URLs apart, as start: {file: urls.txt}"
        )
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RuleSetError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8") from None
    return read_text(text, lambda line: f"{path}:{line + 1}")


def read_text(text: str, place: Callable[[int], str]) -> Any:
    """`place` names a line, counted from 0, for messages."""
    return _Reader(text, place).document()


class _Reader:
    def __init__(self, text: str, place: Callable[[int], str]) -> None:
        self._place = place
        self._lines = _LINE_BREAK.split(text)
        if found := _CONTROL.search(text):
            line = len(_LINE_BREAK.findall(text, 0, found.start()))
            raise self._error(line, f"YAML does not allow the character U+{ord(found[0]):04X}. Delete it")
        self._events = yaml.parse(text, yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # The value, its size and its height.
        self._size = 0
        self._deepest = 0

    def document(self) -> Any:
        documents = []
        try:
            for event in self._events:
                if isinstance(event, yaml.DocumentStartEvent):
                    value = self._value(next(self._events), _line(event), 0)
                    if value is not None:
                        documents.append(value)
                    if len(documents) > 1:
                        raise self._error(_line(event), '"---" starts a second document. Keep one rule set a file')
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        return documents[0] if documents else None

    def _error(self, line: int, message: str) -> RuleSetError:
        return RuleSetError(f"{self._place(line)}: {message}")

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> RuleSetError:
        found = min(error.problem_mark.line if error.problem_mark else 0, len(self._lines) - 1)
        begun = min(error.context_mark.line, found) if error.context_mark else found
        # An unclosed bracket or quote is noticed only on a later line.
        unclosed = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
        lines = (begun, found) if unclosed else (found,)
        for line in lines:
            for pattern, hint in _SYNTAX_HINTS:
                if re.search(pattern, self._lines[line][:300]):
                    return self._error(line, f"not valid YAML. {hint}")
        advice = "Check its colon, quotes and brackets" if unclosed else "Check the indentation and the line above"
        return self._error(lines[0], f"not valid YAML: {error.problem}. {advice}")

    def _value(self, event: Any, line: int, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(line, f"a value that starts with * is read as an alias, and names none. {_QUOTE}")
            value, size, height = self._anchors[event.anchor]
            self._count(line, size, depth + height)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(line, f"a value that starts with ! is read as a YAML tag. {_QUOTE}")
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._count(line, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, line)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._items(event, depth + 1)
        else:
            value = self._map(depth + 1)
        if value is not None:
            value.where = self._place(line)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _count(self, line: int, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > limits.MAX_RULE_SET_DEPTH:
            raise self._error(line, f"nested more than {limits.MAX_RULE_SET_DEPTH} levels deep. Flatten it")
        if self._size > limits.MAX_RULE_SET_VALUES:
            raise self._error(
                line,
                f"more than {limits.MAX_RULE_SET_VALUES:,} values, counting what each alias stands for. "
                "Use fewer aliases, and keep long lists of URLs in a start file",
            )

    def _scalar(self, event: Any, line: int) -> Text | None:
        self._count(line, len(event.value) // 100, 0)  # So that aliases cannot multiply a long text either.
        text = Text(event.value)
        text.plain = not event.style and event.tag is None
        if text.plain and event.end_mark.line < len(self._lines):
            comment = _TIGHT_COMMENT.match(self._lines[event.end_mark.line], event.end_mark.column)
            text.comment = comment[0].rstrip() if comment else ""
        if not text and text.comment:
            raise self._error(line, f"the value is missing, since \"#\" starts a comment. {_QUOTE}, as in '#id'")
        return None if text.plain and text in _NULLS else text

    def _items(self, start: Any, depth: int) -> Items:
        items = Items()
        items.bracketed = bool(start.flow_style)
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.places[len(items)] = self._place(_line(event))
            items.append(self._value(event, _line(event), depth))
        return items

    def _map(self, depth: int) -> Map:
        mapping = Map()
        merged = []
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            line = _line(key)
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(line, f"a key must be text, but YAML reads {{, [ and * as its own. {_QUOTE}")
            if key.value in mapping:
                first = mapping.places[key.value]
                raise self._error(line, f"duplicate key {shown(key.value)}, first at {first}. Rename or remove one")
            event = next(self._events)
            value = self._value(event, line, depth)
            if isinstance(event, yaml.ScalarEvent) and value is None and not event.value and depth > 1:
                raise self._no_value(key)
            if key.value == "<<" and not key.style:
                merged += value if isinstance(value, Items) else [value]
                if not all(isinstance(other, Map) for other in merged):
                    raise self._error(line, '"<<" merges mappings only. Give it the alias of one')
            else:
                mapping[key.value], mapping.places[key.value] = value, self._place(line)
        for other in merged:
            for name in [name for name in other if name not in mapping]:
                mapping[name], mapping.places[name] = other[name], other.places[name]
        return mapping

    def _no_value(self, key: Any) -> RuleSetError:
        if self._lines[key.end_mark.line][key.end_mark.column :].lstrip().startswith(":"):
            return self._error(
                _line(key), f"{shown(key.value)} has no value. Give it one, or indent what belongs to it"
            )
        # The stray key may be half of a password, so it is not named.
        return self._error(_line(key), f"a comma or brace inside {{...}} made a key that has no value. {_QUOTE}")


def _line(event: Any) -> int:
    return int(event.start_mark.line)
