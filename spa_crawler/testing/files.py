"""The files of one fixture, and the bodies that fixtures share."""

import json
import mimetypes
import os
import shutil
import tempfile
from hashlib import sha256
from pathlib import Path
from typing import Any

from spa_crawler.atomic import replacing
from spa_crawler.errors import CrawlerError, OutputError

SHARED = "_shared"
_ATTRIBUTES = "# Saved pages are kept byte for byte.\n* -text\n"


class FixtureError(CrawlerError):
    """A fixture cannot be read."""


class NewerFormat(FixtureError):
    """It is not damaged, so it must not be recorded over either."""


def ending(media_type: str) -> str:
    return ".js" if "javascript" in media_type else mimetypes.guess_extension(media_type) or ".bin"


def as_json(value: Any) -> bytes:
    return f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace")


def shared_name(body: bytes, media_type: str) -> str:
    return f"../../{SHARED}/{sha256(body).hexdigest()[:20]}{ending(media_type)}"


def read(folder: Path, name: str, size: int | None = None) -> bytes:
    """`size` is the length at recording, by which line ends that a checkout has changed are told from the site's."""
    path = Path(os.path.normpath(folder.absolute() / name))
    if path.parent != Path(os.path.normpath(folder.absolute())) and path.parent.name != SHARED:
        raise FixtureError(f'{folder}: it names the file "{name}", which is not its own. Record it again.')
    try:
        data = path.read_bytes()
    except OSError as error:
        message = f"{os.path.normpath(folder / name)}: {error.strerror}. Restore it, or record the fixture again."
        raise FixtureError(message) from None
    if size is not None and len(data) != size and len(unix := data.replace(b"\r\n", b"\n")) == size:
        return unix
    return data


def read_json(folder: Path, name: str) -> Any:
    try:
        return json.loads(read(folder, name))
    except json.JSONDecodeError as error:
        cause = f":{error.lineno}: not valid JSON: {error.msg}"
    except (ValueError, RecursionError):
        cause = ": not JSON in UTF-8"
    raise FixtureError(f"{folder / name}{cause}. Mend it, or record the fixture again.")


def write_folder(folder: Path, files: dict[str, bytes]) -> None:
    """Replace a fixture as a whole. Files that a person has added to it stay."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
            fresh = Path(scratch) / "new"
            own = shutil.ignore_patterns("page.*", "frame.*", "row-*.xml", "rows.json", "screenshot.png")
            if folder.exists():
                shutil.copytree(folder, fresh, ignore=own)
            fresh.mkdir(exist_ok=True)
            for name, data in files.items():
                if name.startswith(".."):
                    write_file(Path(os.path.normpath(folder / name)), data)
                else:
                    (fresh / name).write_bytes(data)
            if folder.exists():
                folder.rename(Path(scratch) / "old")
            fresh.rename(folder)
    except OSError as error:
        raise OutputError(f"{folder}: cannot save the fixture: {error.strerror}.") from error
    for place in (folder.parent, folder.parents[1] / SHARED):
        if place.is_dir() and not (place / ".gitattributes").exists():
            write_file(place / ".gitattributes", _ATTRIBUTES.encode())


def write_file(path: Path, data: bytes) -> None:
    try:
        with replacing(path, durable=False) as file:
            file.write(data)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror}.") from error
