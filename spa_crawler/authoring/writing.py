"""Rule sets as a person would type them: short forms, one field a line, and comments."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from spa_crawler.text import printable

_BARE = re.compile(r"[A-Za-z./][\w./* >-]*(?<! )")
_LONGEST_COMMENT = 110


@dataclass
class Draft:
    """One rule."""

    name: str
    about: str
    keys: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)  # For a key, or for "fields.<name>".

    def data(self) -> dict[str, Any]:
        return {"name": self.name, **self.keys, **({"fields": self.fields} if self.fields else {})}

    def lines(self) -> Iterator[str]:
        yield f"  {comment(self.about)}"
        yield f"  - name: {flow(self.name)}"
        for key, value in self.keys.items():
            yield f"    {key}: {flow(value)}{self._remark(key)}"
        if self.fields:
            yield "    fields:"
        for name, keys in self.fields.items():
            short = keys["css"] if list(keys) == ["css"] else keys
            yield f"      {flow(name)}: {flow(short)}{self._remark(f'fields.{name}')}"

    def _remark(self, key: str) -> str:
        return f"  {comment(self.remarks[key])}" if key in self.remarks else ""


def comment(text: str) -> str:
    """One line, whatever the site put in the text."""
    text = "".join(filter(str.isprintable, printable(" ".join(text.split()))))
    return f"# {text if len(text) <= _LONGEST_COMMENT else text[: _LONGEST_COMMENT - 1] + '…'}"


def flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    text = value.replace("${", "$${")
    if _BARE.fullmatch(text) and yaml.safe_load(text) == text:
        return text
    return (
        f"'{text}'"
        if text.isprintable() and "'" not in text
        else yaml.dump(text, default_style='"', width=10**9).strip()
    )
