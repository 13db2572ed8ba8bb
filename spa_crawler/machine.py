"""What this machine, or the container that we run in, has to offer."""

import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_OWN_CGROUP = Path("/proc/self/cgroup")
_TABS_PER_CORE = 2  # One renders while the other waits for the network.
_MOST_TABS = 16  # One event loop and one driver serve them all.
_BASE_BYTES = 400_000_000
_TAB_BYTES = 300_000_000


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [_numbers(group / "cpu.max") for group in _groups()]
    quotas.append(_numbers(_CGROUP / "cpu/cpu.cfs_quota_us") + _numbers(_CGROUP / "cpu/cpu.cfs_period_us"))
    return min([usable, *(math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2)])


def memory() -> int:
    """In bytes."""
    import psutil

    files = [_CGROUP / "memory/memory.limit_in_bytes", *(group / "memory.max" for group in _groups())]
    return min([psutil.virtual_memory().total, *(limit for file in files for limit in _numbers(file))])


def default_tabs() -> int:
    return max(1, min(_TABS_PER_CORE * cores(), (memory() - _BASE_BYTES) // _TAB_BYTES, _MOST_TABS))


def _groups() -> list[Path]:
    """Our control group and those above it, each of which may set a limit."""
    lines = _read(_OWN_CGROUP).splitlines()
    own = Path(next((line.removeprefix("0::/") for line in lines if line.startswith("0::/")), ""))
    return [_CGROUP / group for group in (own, *own.parents)]


def _numbers(file: Path) -> list[int]:
    """No limit is spelled `max` or `-1`, and is left out."""
    return [int(word) for word in _read(file).split() if word.isdecimal()]


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
