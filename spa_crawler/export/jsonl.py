"""JSON Lines, to a file or to standard output."""

import sys
from collections.abc import Iterator
from typing import BinaryIO

from spa_crawler.dataset import Dataset
from spa_crawler.export.files import FileTarget
from spa_crawler.export.records import batches
from spa_crawler.export.target import Target


class JsonLines(FileTarget):
    def _fill(self, file: BinaryIO, dataset: Dataset) -> None:
        file.writelines(text.encode() for text in _lines(dataset))


class StandardOutput(Target):
    def _check(self) -> None:
        if sys.stdout is None or sys.stdout.closed:
            raise self._error("standard output is closed. Name a file to write to.")

    def _write(self, dataset: Dataset) -> None:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):  # JSON is UTF-8 whatever the locale; a notebook takes only text.
            sys.stdout.buffer.writelines(text.encode() for text in _lines(dataset))
        else:
            sys.stdout.writelines(_lines(dataset))
        sys.stdout.flush()


def _lines(dataset: Dataset) -> Iterator[str]:
    for batch in batches(dataset.records()):
        yield "\n".join([stored.json for stored in batch]) + "\n"
