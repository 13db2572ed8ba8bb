"""Files that are replaced in one step, so that a kill leaves the old content or the new."""

import errno
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from spa_crawler.dataset import Dataset
from spa_crawler.export.target import Plan, Target

_PART = ".spa-crawler-{}.part"
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/[^/]+/fd/\d+")
_ENDING = re.compile(r"(\.warc)?\.[^.]*$", re.IGNORECASE)
_ADVICE = {
    errno.ENOSPC: "Free some space, then run the export command",
    errno.EDQUOT: "Free some space, then run the export command",
}


class LocalTarget(Target):
    def __init__(self, address: str, plan: Plan) -> None:
        super().__init__(address, plan)
        self.path = Path(os.path.expanduser(address)).absolute()  # noqa: PTH111 (Path's raises on "~name.csv")

    def _describe(self, fault: Exception) -> str:
        if isinstance(fault, OSError) and fault.errno and fault.strerror:
            return f"{fault.strerror}. {_ADVICE.get(fault.errno, 'Mend that, or choose another place')}."
        return super()._describe(fault)


class FileTarget(LocalTarget):
    def keep_previous(self) -> None:
        with self._explaining():
            if self.path.is_file() and not is_stream(self.path):
                beside = self.path.with_name(_ENDING.sub(r".previous\g<0>", self.path.name))
                with self.path.open("rb") as present, replacing(beside, like=self.path) as copy:
                    shutil.copyfileobj(present, copy)

    @abstractmethod
    def _fill(self, file: BinaryIO, dataset: Dataset) -> None: ...

    def _check(self) -> None:
        check_file(self.path)

    def _write(self, dataset: Dataset) -> None:
        if is_stream(self.path):
            with self.path.open("ab") as file:
                self._fill(file, dataset)
            return
        path = real(self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        sweep(path.parent)
        with replacing(path) as file:
            self._fill(file, dataset)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor: something to write into, never to replace."""
    with suppress(OSError):
        mode = path.stat().st_mode
        if _DESCRIPTOR.fullmatch(str(path.readlink() if path.is_symlink() else path)):
            return True
        return bool(_DESCRIPTOR.fullmatch(str(path))) or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    return False


def check_file(path: Path) -> None:
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(path.stat().st_mode):
            raise _os_error(errno.EISDIR)
        if not os.access(path, os.W_OK):
            raise _os_error(errno.EACCES)
    if not is_stream(path):
        check_folder(real(path).parent)


def check_folder(folder: Path) -> None:
    """Raise what making a file in it would, once it is made itself."""
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
        probe.write(b"\n")


@contextmanager
def replacing(path: Path, like: Path | None = None, durable: bool = True) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block ends well, with the permissions of `like` or its own."""
    part = path.with_name(_PART.format(secrets.token_hex(8)))
    try:
        with part.open("xb") as file:
            _lock(file)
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


def _os_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))
