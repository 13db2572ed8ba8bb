"""One JSON array, with a record on each line."""

from typing import BinaryIO

from spa_crawler.dataset import Dataset
from spa_crawler.export.files import FileTarget
from spa_crawler.export.records import batches


class JsonArray(FileTarget):
    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        file.write(b"[")
        for number, batch in enumerate(batches(dataset.records())):
            file.write(b",\n" if number else b"\n")
            file.write(",\n".join([stored.json for stored in batch]).encode())
        file.write(b"\n]\n")
