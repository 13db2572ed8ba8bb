"""The link map, as a line of `page [link link]` for each record."""

import re
from typing import BinaryIO
from urllib.parse import quote

from spa_crawler.dataset import Dataset
from spa_crawler.errors import UsageError
from spa_crawler.export.files import FileTarget
from spa_crawler.export.records import as_text, batches, decoded

_BREAKS_A_LINE = re.compile(r"[\s\0-\x1f\x7f-\x9f]")


class LinkMap(FileTarget):
    def _check(self) -> None:
        rules = self.plan.rules.rules
        if not any(rule.callback or "links" in (rule.fields or ()) for rule in rules):
            raise UsageError(
                f'{self.name}: a .txt output is a link map, but no rule has a "links" field. '
                "Add one, or write the records to .jsonl or .csv."
            )
        super()._check()

    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        for batch in batches(dataset.records()):
            for record in decoded(batch):
                if "links" in record:
                    links = record["links"] if isinstance(record["links"], list) else [record["links"]]
                    words = " ".join(map(_word, filter(None, links)))
                    file.write(f"{_word(record.get('_url'))} [{words}]\n".encode())


def _word(url: object) -> str:
    return _BREAKS_A_LINE.sub(lambda found: quote(found[0]), as_text(url) or "")
