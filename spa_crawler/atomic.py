"""Replacing a file in one step, so that a kill leaves the old content or the new."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

_PART = ".spa-crawler-{}.part"


@contextmanager
def replacing(path: Path, like: Path | None = None, durable: bool = True, private: bool = False) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block ends well.

    It has the permissions of `like` or of the old file. Only its owner can ever read a `private` one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(_PART.format(secrets.token_hex(8)))
    try:
        with open(part, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            _lock(file)
            if not private:
                with suppress(FileNotFoundError, PermissionError):
                    _copy_permissions(like or path, part)
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()  # There an open file cannot be moved; elsewhere it stays locked until it is in place.
            _move(part, path)
    finally:
        part.unlink(missing_ok=True)


def sweep(folder: Path) -> None:
    """Remove the half-written files of runs that were killed. A live run holds a lock on its own."""
    for part in folder.glob(_PART.format("[0-9a-f]" * 16)):
        with suppress(OSError):
            with part.open("rb") as file:
                abandoned = _lock(file)
            if abandoned:
                part.unlink()


def _lock(file: BinaryIO) -> bool:
    if sys.platform != "win32":  # Windows itself refuses to remove an open file.
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _copy_permissions(source: Path, part: Path) -> None:
    shutil.copymode(source, part)
    if sys.platform != "win32":
        status = source.stat()
        os.chown(part, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


def _move(part: Path, path: Path) -> None:
    try:
        part.replace(path)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(part, path)  # A file mounted on its own into a container can only be overwritten.
