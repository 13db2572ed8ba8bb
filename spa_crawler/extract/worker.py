"""A process that reads pages for another, and the messages between the two. It imports nothing that fetches."""

import gc
import pickle
import sys
from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter

from spa_crawler.extract.extractor import Extractor
from spa_crawler.model import Extraction, Link, Page, found_link

LENGTH_BYTES = 8

# Frozen classes are slow to pickle, so values travel as tuples, and links that are only a URL as that.
_page_values = attrgetter(*(field.name for field in fields(Page)))
_link_values = attrgetter(*(field.name for field in fields(Link)))
_extraction_values = attrgetter(*(field.name for field in fields(Extraction)))
_LINKS_AT = [field.name for field in fields(Extraction)].index("links")


def framed(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES) + data


def question(pages: Sequence[tuple[Page, Link]]) -> bytes:
    return framed([(_page_values(page), _link_values(link)) for page, link in pages])


def read_answer(message: bytes) -> list[Extraction]:
    answers = pickle.loads(message)
    for values in answers:
        values[_LINKS_AT] = tuple([found_link(one) if type(one) is str else Link(*one) for one in values[_LINKS_AT]])
    return [Extraction(*values) for values in answers]


def _answer(found: Extraction) -> list[object]:
    values = list(_extraction_values(found))
    values[_LINKS_AT] = [link.url if link is found_link(link.url) else _link_values(link) for link in found.links]
    return values


def serve() -> None:
    """The first message is the rule set, and is answered by one byte. Each later one is a `question`."""
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    messages = iter(lambda: source.read(int.from_bytes(source.read(LENGTH_BYTES))), b"")
    extractor = Extractor(pickle.loads(next(messages)))
    gc.freeze()
    gc.enable()
    sink.write(b"+")
    sink.flush()
    for message in messages:
        found = [extractor.extract(Page(*page), Link(*link)) for page, link in pickle.loads(message)]
        sink.write(framed(list(map(_answer, found))))
        sink.flush()
