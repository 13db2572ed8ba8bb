"""The JSON Schema, the loader and the reference page describe one language."""

import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from spa_crawler.rules import json_schema

PAGE = (Path(__file__).parents[2] / "docs/rules.md").read_text("utf-8")
EXAMPLES = [*re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL), Path(__file__).with_name("everything.yaml").read_text()]
SCHEMA = json_schema()
HEADINGS = {"RuleSet": "Top level", "ScopeSettings": "Scope", "BrowserSettings": "Browser", "HttpSettings": "HTTP"}
WITHIN_A_CELL = {"Viewport": "Browser", **dict.fromkeys(("Click", "Fill", "Select", "Hover", "Scroll"), "Step")}
SECTIONS = {"RuleSet": SCHEMA, **SCHEMA["$defs"]}


def properties(schema):
    return schema.get("properties") or next(filter(None, map(properties, schema.get("anyOf", []))), {})


@pytest.mark.parametrize("name", SECTIONS)
def test_the_reference_lists_exactly_the_keys_of_the_schema(name):
    keys = properties(SECTIONS[name])
    assert all(key["description"] for key in keys.values())
    text = re.search(
        rf"^#+ {(HEADINGS | WITHIN_A_CELL).get(name, name)}\n(.*?)(^#|\Z)", PAGE, re.DOTALL | re.MULTILINE
    )[1]
    if name in WITHIN_A_CELL:
        assert set(keys) <= set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", text))))
    else:
        assert set(re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)))) == set(keys)


@pytest.mark.parametrize("text", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_schema_accepts_what_loads(read, text):
    read(text)
    Draft202012Validator(SCHEMA).validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text", ["rate: fast", "where: x", "rules: [{feilds: {}}]", "rules: [{fields: {a: {type: nubmer}}}]", "retries: -1"]
)
def test_the_schema_refuses_what_does_not(refusal, text):
    text = f"start: https://shop.example/\n{text}"
    assert refusal(text)
    assert not Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(text))


def test_the_schema_is_one():
    assert Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(SCHEMA)
