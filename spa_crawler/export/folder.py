"""A folder with a file for each page."""

import codecs
import errno
import os
import re
from urllib.parse import quote, unquote

from w3lib.encoding import html_to_unicode

from spa_crawler.atomic import replacing, sweep
from spa_crawler.dataset import Dataset
from spa_crawler.export.files import LocalTarget, check_folder, real
from spa_crawler.export.names import digest
from spa_crawler.export.ownership import MARK, Written
from spa_crawler.model import Page

_NAME = re.compile(r"([a-z0-9-]+-[0-9a-f]{16})([0-9a-f]{8})(\.\w+)")
_SLUG_LENGTH = 80


class Folder(LocalTarget):
    """A file's name ends in a check on the rest of it, so that ours are known without a list that a kill could lose."""

    needs_pages = True

    def _check(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        check_folder(real(self.path))

    def _write(self, dataset: Dataset) -> None:
        folder, owner = real(self.path), self.owner
        folder.mkdir(parents=True, exist_ok=True)
        sweep(folder)
        with Written() as written:
            for page in dataset.pages():
                copy = 0
                while (name := _name(page, copy, owner)) in written:  # One URL can answer several POSTs.
                    copy += 1
                written.update([name])
                with replacing(folder / name, durable=False) as file:
                    file.write(_content(page))
            if dataset.complete:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if _is_ours(entry.name, owner) and entry.name not in written:
                            (folder / entry.name).unlink()


def _is_html(page: Page) -> bool:
    return page.rendered or page.media_type in ("text/html", "")


def _name(page: Page, copy: int, owner: str) -> str:
    words = re.findall(r"[a-z0-9]+", unquote(page.url.partition("://")[2]).lower())
    stem = f"{'-'.join(words)[:_SLUG_LENGTH] or 'page'}-{digest(page.url, str(copy))[:16]}"
    ending = ".html" if _is_html(page) else _ending(page.media_type)
    return f"{stem}{_check(stem, ending, owner)}{ending}"


def _ending(media_type: str) -> str:
    # The site does not get to choose an ending that a double click would run.
    family = next((name for name in ("json", "xml", "pdf", "csv", "plain") if media_type.endswith(name)), None)
    return {None: ".bin", "plain": ".txt"}.get(family, f".{family}")


def _check(stem: str, ending: str, owner: str) -> str:
    return digest(MARK, owner, stem, ending)[:8]


def _is_ours(name: str, owner: str) -> bool:
    found = _NAME.fullmatch(name)
    return found is not None and found[2] == _check(found[1], found[3], owner)


def _content(page: Page) -> bytes:
    if not _is_html(page):
        return page.body
    body = page.body if page.rendered else html_to_unicode(page.headers.get("content-type"), page.body)[1].encode()
    # A file has no headers, and its <meta> may name another encoding. The byte order mark outranks that.
    mark = b"" if body.isascii() else codecs.BOM_UTF8
    source = quote(page.url, safe="%/:?#[]@!$&'()*+,;=")
    return mark + body + f"\n<!-- saved from {source} -->\n".encode()
