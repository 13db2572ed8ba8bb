"""Runs in, Markdown out: medians for each tool, and our ratios against the best peer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

# What each of our ways must reach, as a multiple of the fastest peer.
TARGETS = {"browser": 2.5, "app": 5, "auto": 5, "via": 15, "http": 2}


class Run(NamedTuple):
    site: str
    size: int
    tool: str  # A peer, or one of TARGETS.
    seconds: float
    megabytes: float
    right: int
    wrong: int

    @property
    def speed(self) -> float:
        return self.right / self.seconds


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def comparison(runs: Iterable[Run]) -> str:
    sites = defaultdict(lambda: defaultdict(list))
    for run in runs:
        sites[run.site, run.size][run.tool].append(run)
    header = ["Site", "Tool", "Runs", "Right", "Wrong", "Records/s", "Range", "Against the fastest peer"]
    header += ["Peak MB", "Against the leanest peer"]
    return markdown(header, (row for (site, size), tools in sites.items() for row in _rows(f"{site}, {size:,}", tools)))


def _rows(site: str, tools: dict[str, list[Run]]) -> Iterable[list]:
    speeds = {tool: median(run.speed for run in runs) for tool, runs in tools.items()}
    peaks = {tool: median(run.megabytes for run in runs) for tool, runs in tools.items()}
    peers = [tool for tool in tools if tool not in TARGETS and speeds[tool]]
    for tool in sorted(tools, key=lambda tool: (tool in TARGETS, speeds[tool])):
        runs = tools[tool]
        faster = leaner = ""
        if tool in TARGETS and peers:
            faster = f"{speeds[tool] / max(speeds[peer] for peer in peers):.1f}x (target {TARGETS[tool]}x)"
            leaner = f"{peaks[tool] / min(peaks[peer] for peer in peers):.2f}x"
        yield [
            site,
            f"spa-crawler, `{tool}`" if tool in TARGETS else tool,
            len(runs),
            min(run.right for run in runs),
            max(run.wrong for run in runs),
            f"{speeds[tool]:.1f}",
            f"{min(run.speed for run in runs):.1f} to {max(run.speed for run in runs):.1f}",
            faster,
            f"{peaks[tool]:.0f}",
            leaner,
        ]
