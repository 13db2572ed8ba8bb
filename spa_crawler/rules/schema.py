"""The JSON Schema of what may be typed in a rule set, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from spa_crawler.rules.rule_set import RuleSet


class _AsTyped(GenerateJsonSchema):
    """Leaves out what describes the loaded values rather than the typed ones."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        typed = self.generate_inner(schema["schema"])
        default = schema.get("default")
        return {**typed, "default": default} if isinstance(default, int | str) else typed

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    schema = RuleSet.model_json_schema(schema_generator=_AsTyped)
    expect = schema["$defs"]["Expect"]
    schema["$defs"]["Expect"] = {"anyOf": [{"type": "integer"}, expect, {"$ref": "#/$defs/Field"}]}
    return {"$schema": _AsTyped.schema_dialect, **schema}
