"""Giving records the identities by which the store writes each once and tells what changed."""

from collections.abc import Sequence
from hashlib import blake2b

import orjson

from spa_crawler.errors import Fault, FetchError
from spa_crawler.model import EMPTY, Record, is_empty
from spa_crawler.plugins import Processor
from spa_crawler.rules import RuleSet
from spa_crawler.store.values import Packed

_OURS = ("_url", "_rule", "_warnings")


class Packer:
    def __init__(self, rules: RuleSet, processors: Sequence[Processor] = ()) -> None:
        self._processors = processors
        self._rules = {rule.name: rule for rule in rules.rules}
        # The time of fetching is no part of what a page says.
        self._aside = {
            rule.name: {*_OURS, *(name for name, field in rule.fields.items() if field.source == "time")}
            for rule in rules.rules
        }

    def content(self, record: Record) -> Record:
        aside = self._aside.get(record.get("_rule", ""), _OURS)
        return {name: value for name, value in record.items() if name not in aside}

    def pack(self, rule_name: str, records: Sequence[Record], owner: bytes, page: bytes) -> list[Packed]:
        """`owner` is the key of the URL that keeps them, and `page` that of the URL at which they were read."""
        rule = self._rules[rule_name]
        alike: dict[str, int] = {}
        packed = []
        for position, extracted in enumerate(records):
            record = self.processed(extracted)
            if record is None:
                continue
            try:
                json = orjson.dumps(record, default=str).decode()
                digest = _hash(self.content(record))
            except TypeError as error:
                raise FetchError("record is not JSON", str(error), Fault.LASTING) from error
            key = [record.get(name, extracted.get(name)) for name in rule.key]
            if key and not all(map(is_empty, key)):
                name = twin = _hash([rule_name, key])
            else:
                alike[digest] = alike.get(digest, 0) + 1
                name, twin = _hash([owner.hex(), position]), _hash([page.hex(), digest, alike[digest]])
            gaps = orjson.dumps([field for field in rule.fields if record.get(field) in EMPTY]).decode()
            packed.append(Packed(name, twin, digest, rule_name, gaps, int("_warnings" in record), json))
        return packed

    def processed(self, extracted: Record) -> Record | None:
        record = extracted
        for processor in self._processors:
            try:
                result = processor.process(dict(record))
                if result is None:
                    return None
                record = {name: value for name, value in result.items() if name not in _OURS}
            except Exception as error:
                name = getattr(processor.process, "__qualname__", "a processor")
                raise FetchError(f"{name} raised {type(error).__name__}", str(error), Fault.LASTING) from error
            record |= {name: result.get(name, extracted.get(name)) for name in _OURS if name in extracted}
        return record


def _hash(value: object) -> str:
    return blake2b(orjson.dumps(value, default=str, option=orjson.OPT_SORT_KEYS), digest_size=12).hexdigest()
