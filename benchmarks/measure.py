"""Time a command from start to exit, and watch the memory of its whole process tree."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: list[float]  # PSS at even intervals.
    anonymous: list[float]  # Without files and shared pages, whose share shifts with what else is running.

    @property
    def peak(self) -> float:
        return max(self.megabytes, default=0)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="spa-crawler-benchmark-") as name:
        yield Path(name)


def tree(pid: int) -> list[psutil.Process]:
    """A process and all its descendants."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _megabytes(pid: int) -> tuple[float, float]:
    total = anonymous = 0
    for process in tree(pid):
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += memory.pss
            anonymous += memory.rss - memory.shared
    return total / 1e6, anonymous / 1e6


def measure(command: list, folder: Path) -> Measurement:
    """Run a command in a folder. If it fails, so does this, with what it printed."""
    samples = []
    ended = threading.Event()

    def sample(pid: int) -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            samples.append(_megabytes(pid))

    log = folder / "log.txt"
    with log.open("w") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        threading.Thread(target=sample, args=[process.pid], daemon=True).start()
        try:
            process.wait()
        except KeyboardInterrupt:
            kill(tree(process.pid))
            raise
        finally:
            ended.set()
        seconds = time.perf_counter() - started
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, log.read_text()[-2000:])
    return Measurement(seconds, [total for total, _ in samples], [anonymous for _, anonymous in samples])
