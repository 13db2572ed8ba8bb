"""Kill the crawler, its browser and its driver at random on a failing site, and compare with a calm run."""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil

from benchmarks import catalogue, ours, sites
from benchmarks.measure import kill, scratch_folder, tree

_VICTIMS = ("crawler", "browser", "driver")
_MOST_REQUESTS_BETWEEN_KILLS = 40
_PATIENCE_SECONDS = 120


class Fault(Exception):
    """The guarantee did not hold."""


class Crawl:
    """One command, started again whenever it is killed."""

    def __init__(self, folder: Path, url: str, fetch: str) -> None:
        self._folder = folder
        self._url = url
        self._command = [*ours.command(folder, ours.rule_set(url, fetch)), "-o", "out.sqlite"]
        self._start()

    def _start(self) -> None:
        with (self._folder / "log.txt").open("a") as log:
            self._process = subprocess.Popen(self._command, cwd=self._folder, stdout=log, stderr=log)

    def close(self) -> None:
        if self._process.poll() is None:
            kill(tree(self._process.pid))
            self._process.wait()

    def strike(self, victim: str, chance: random.Random) -> bool:
        """Kill one process after some progress. False if the crawl ended first."""
        self._await_requests(chance.randrange(_MOST_REQUESTS_BETWEEN_KILLS))
        time.sleep(chance.uniform(0, 0.3))
        if not (found := self._run_until(lambda: self._find(victim))):
            return False
        family = tree(self._process.pid)
        kill([found])
        if victim == "crawler":
            self._process.wait()
            _expect_gone(family)
            self._start()
        return True

    def finish(self) -> dict[str, Counter]:
        """Wait for the end, and give the records of each target."""
        while self._process.poll() is None:
            self._await_requests(1)
        if self._process.returncode:
            raise Fault(f"Exit status {self._process.returncode}:\n{(self._folder / 'log.txt').read_text()[-3000:]}")
        with closing(sqlite3.connect(self._folder / "out.sqlite")) as database:
            database.row_factory = sqlite3.Row
            rows = [dict(row) for row in database.execute("SELECT * FROM product")]
        return {"out.jsonl": _tally(ours.products(self._folder)), "out.sqlite": _tally(rows)}

    def _await_requests(self, count: int) -> None:
        """Progress is counted in requests, so that the kills spread over the crawl on any machine."""
        wanted = traffic(self._url)["requests"] + count
        self._run_until(lambda: traffic(self._url)["requests"] >= wanted)

    def _run_until(self, condition):
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while self._process.poll() is None:
            if result := condition():
                return result
            if time.monotonic() > give_up:
                raise Fault(f"The crawl made no progress for {_PATIENCE_SECONDS} s.")
            time.sleep(0.05)
        return None

    def _find(self, victim: str) -> psutil.Process | None:
        """Only among the processes that this crawl started. The last match is the browser, not its wrapper script."""
        family = tree(self._process.pid)
        if victim == "crawler":
            return family[0]
        for process in reversed(family):
            with suppress(psutil.Error):
                line = " ".join(process.cmdline())
                if ("run-driver" if victim == "driver" else "--remote-debugging") in line and "--type=" not in line:
                    return process
        return None


def traffic(url: str) -> dict:
    with build_opener(ProxyHandler({})).open(urljoin(url, "/traffic")) as reply:
        return json.load(reply)


def _tally(records: list[dict]) -> Counter:
    return Counter(map(json.dumps, records))


def _expect_gone(processes: list[psutil.Process]) -> None:
    give_up = time.monotonic() + 10
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > give_up:
                    name = process.name()
                    kill(processes)
                    raise Fault(f"{name} outlived the crawler.")
                time.sleep(0.05)


def _calm_records(site: str, size: int, fetch: str) -> tuple[dict[str, Counter], int]:
    """With the port, which later servers take too, since it is part of each record's URL."""
    with sites.serve(site, size) as url, scratch_folder() as folder, closing(Crawl(folder, url, fetch)) as crawl:
        records = crawl.finish()
        if catalogue.grade(ours.products(folder), size) != (size, 0):
            raise Fault("Even the calm run has wrong records.")
    return records, urlsplit(url).port


def run(site: str, size: int, kills: int, seed: int, fetch: str = "browser") -> Counter:
    """Crawl as often as it takes to spend the kills. Gives counts of what happened, or raises Fault."""
    chance = random.Random(seed)
    kinds = ("crawler",) if fetch == "http" else _VICTIMS
    victims = [kinds[number % len(kinds)] for number in range(kills)]
    chance.shuffle(victims)
    calm, port = _calm_records(site, size, fetch)
    counts = Counter()
    while victims:
        with (
            sites.serve(site, size, f"--port={port}", f"--flaky={seed + counts['crawls']}") as url,
            scratch_folder() as folder,
            closing(Crawl(folder, url, fetch)) as crawl,
        ):
            while victims and crawl.strike(victims[-1], chance):
                counts[f"{victims.pop()} kills"] += 1
            for target, records in crawl.finish().items():
                if records != calm[target]:
                    lost, extra = list(calm[target] - records), list(records - calm[target])
                    raise Fault(f"{target} lacks {len(lost)}, such as {lost[:1]}, and adds {len(extra)}: {extra[:1]}")
            counts.update(traffic(url), crawls=1)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--site", choices=("react", "vue", "bare", "plain"), default="react")
    parser.add_argument("--fetch", choices=("browser", "app", "auto", "http"), default="browser")
    parser.add_argument("--size", type=int, default=300, help="products")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    try:
        counts = run(**vars(parser.parse_args()))
    except Fault as fault:
        sys.exit(str(fault))
    print("Both targets equal the calm run's:", ", ".join(f"{count} {name}" for name, count in sorted(counts.items())))


if __name__ == "__main__":
    main()
