"""Run spa-crawler and its peers in turn on the same sites, check their records, and print the table."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks import catalogue, install, ours, sites
from benchmarks.measure import measure, scratch_folder
from benchmarks.table import TARGETS, Run, comparison
from spa_crawler.fetchers.browser.launch import find_browser
from spa_crawler.machine import cores

_ON_APPS = ("browser", "app", "auto", "via", "crawlee", "scrapy", "crawl4ai")
_ON_PLAIN = ("http", "crawlee", "scrapy")
_GROUPS = {"ours": list(TARGETS), "peers": list(install.PEERS)}


def _command(tool: str, site: str, url: str, folder: Path, options: argparse.Namespace) -> list:
    if tool in TARGETS:
        return ours.command(folder, ours.rule_set(url, tool))
    command = [install.peer_python(tool), Path(__file__).parent / "peers" / f"with_{tool}.py", url, "out.jsonl"]
    if site == "plain":
        return [*command, f"--concurrency={options.peer_connections}"]
    return [*command, f"--concurrency={options.peer_tabs}", f"--browser={find_browser()}"]


def _run(tool: str, site: str, size: int, url: str, options: argparse.Namespace) -> Run:
    with scratch_folder() as folder:
        measured = measure(_command(tool, site, url, folder, options), folder)
        right, wrong = catalogue.grade(ours.products(folder), size)
    return Run(site, size, tool, round(measured.seconds, 2), round(measured.peak), right, wrong)


def _wanted(tool: str, round_number: int, earlier: list[Run]) -> bool:
    """Peers take minutes, so one that is far from the fastest and not the leanest is run once: no ratio rests on it."""
    own = [run for run in earlier if run.tool == tool]
    if len(own) > round_number:
        return False
    if len(own) != 1 or tool in TARGETS:
        return True
    firsts = {run.tool: run for run in reversed(earlier) if run.tool not in TARGETS}.values()
    fast = own[0].speed >= 0.8 * max(run.speed for run in firsts)
    return fast or own[0].megabytes == min(run.megabytes for run in firsts)


def _run_all(options: argparse.Namespace, runs: list[Run]) -> bool:
    """Add the runs still wanted, round by round, so that a slow spell of the machine hits all tools alike."""
    faultless = True
    for round_number in range(options.runs):
        for site in options.sites:
            size, tools = (options.plain_size, _ON_PLAIN) if site == "plain" else (options.size, _ON_APPS)
            with sites.serve(site, size) as url:
                for tool in (tool for tool in tools if tool in options.tools):
                    if not _wanted(tool, round_number, [run for run in runs if (run.site, run.size) == (site, size)]):
                        continue
                    try:
                        run = _run(tool, site, size, url, options)
                    except subprocess.CalledProcessError as error:
                        print(f"{tool} failed on {site}:\n{error.output or error}", file=sys.stderr)
                        faultless = False
                        continue
                    print(run, file=sys.stderr)
                    runs.append(run)
                    options.results.write_text("".join(json.dumps(run._asdict()) + "\n" for run in runs))
                    faultless &= (run.right, run.wrong) == (size, 0)
    return faultless


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.compare", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    all_sites = [*install.APPS, "plain"]
    tools = [*_GROUPS, *TARGETS, *install.PEERS]
    parser.add_argument("--sites", "--apps", nargs="+", choices=all_sites, default=all_sites, help="what to crawl")
    parser.add_argument("--tools", nargs="+", choices=tools, default=list(_GROUPS), help="what to crawl with")
    parser.add_argument("--size", type=int, default=200, help="products in each app")
    parser.add_argument("--plain-size", type=int, default=3000, help="products on the plain site")
    parser.add_argument("--runs", type=int, default=3, help="runs of each tool on each site; 0 only prints the table")
    parser.add_argument("--peer-tabs", type=int, default=2 * cores(), help="the peers' concurrency in a browser")
    parser.add_argument("--peer-connections", type=int, default=32, help="the peers' concurrency over plain HTTP")
    parser.add_argument("--results", type=Path, default=install.CACHE / "results.jsonl", help="where runs are saved")
    parser.add_argument("--resume", action="store_true", help="count the saved runs of the chosen tools too")
    options = parser.parse_args()
    options.tools = {tool for name in options.tools for tool in _GROUPS.get(name, [name])}
    return options


def main() -> None:
    options = _options()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    options.results.touch()
    runs = [Run(**json.loads(line)) for line in options.results.read_text().splitlines()]
    if options.runs and not options.resume:
        runs = [run for run in runs if run.site not in options.sites or run.tool not in options.tools]
    try:
        faultless = _run_all(options, runs)
    except KeyboardInterrupt:
        faultless = False
    print(comparison(runs))
    sys.exit(not faultless)


if __name__ == "__main__":
    main()
