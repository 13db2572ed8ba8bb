"""Records as the user's own classes."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from spa_crawler.model import Record


def converter(model: type[Any] | None) -> Callable[[Record], Any]:
    """A model may take `_url`, `_rule` and `_warnings` as `url`, `rule` and `warnings`, unless a field is so named."""
    if model is None:
        return lambda record: record
    validate = TypeAdapter(model).validate_python
    takes = getattr(model, "model_fields", None) or getattr(model, "__dataclass_fields__", {})
    aliases = {getattr(field, "alias", None) for field in takes.values()}

    def convert(record: Record) -> Any:
        ours = {name[1:]: value for name, value in record.items() if name.startswith("_") and name[1:] in takes}
        fields = {name: value for name, value in record.items() if name[0] != "_" or name in takes or name in aliases}
        return validate(ours | fields)

    return convert
