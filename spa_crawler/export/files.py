"""Targets on this machine: files, which are replaced whole, and streams, which are written into."""

import errno
import os
import re
import shutil
import stat
import tempfile
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from spa_crawler.atomic import replacing, sweep
from spa_crawler.dataset import Dataset
from spa_crawler.errors import UsageError
from spa_crawler.export.target import Plan, Target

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
        """Copy what `write` would replace."""
        with self._explaining():
            if self.path.is_file() and not is_stream(self.path):
                beside = self.path.with_name(_ENDING.sub(r".previous\g<0>", self.path.name))
                with self.path.open("rb") as present, replacing(beside, like=self.path) as copy:
                    shutil.copyfileobj(present, copy)

    @abstractmethod
    def _fill(self, file: BinaryIO, dataset: Dataset) -> None: ...

    def _check(self) -> None:
        rules = self.plan.rules
        inputs = (rules.path, rules.login.state if rules.login else None, *(start.file for start in rules.start))
        if self.path.is_file() and any(file and file.exists() and file.samefile(self.path) for file in inputs):
            raise UsageError(f"{self.name}: the crawl reads this file, and would replace it. Name another output.")
        check_file(self.path)

    def _write(self, dataset: Dataset) -> None:
        if is_stream(self.path):
            with self.path.open("ab") as file:
                self._fill(file, dataset)
            return
        path = real(self.path)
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


def _os_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))
