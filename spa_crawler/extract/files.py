"""Where a downloaded file goes."""

import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from spa_crawler.urls import identity, split

_UNSAFE = re.compile(r"[^\w-]+")
_ENDING = re.compile(r"(?:\.tar)?\.[A-Za-z0-9]{1,8}\Z")
_LONGEST_STEM = 50  # At four bytes a character, the name still fits every file system.


def file_path(folder: Path, url: str) -> Path:
    """A path directly inside `folder` that is this URL's alone, and the same in every crawl."""
    name = unquote(split(url).path.rpartition("/")[2])
    ending = found[0] if (found := _ENDING.search(name)) else ""
    stem = _UNSAFE.sub("-", name.removesuffix(ending))[:_LONGEST_STEM].strip("-") or "file"
    return folder / f"{stem}-{sha256(identity(url).encode()).hexdigest()[:16]}{ending.lower()}"
