"""Check that time grows linearly and memory levels off: each job runs at a tenth of its size, then in full."""

import argparse
import subprocess
import sys
from statistics import mean

from benchmarks import catalogue, ours, sites
from benchmarks.measure import Measurement, measure, scratch_folder
from benchmarks.table import markdown

SIZES = {"spa": 2_000, "plain": 100_000, "list": 10_000, "hosts": 1_000, "long": 5_000}
_SITES = {"spa": "react", "plain": "plain", "list": "list", "hosts": "plain", "long": "react"}
_PRODUCTS_ON_A_HOST = 10
_MOST_GROWTH = 0.15
_ROWS = {"name": "product", "each": ".row", "key": "name", "steps": [{"scroll": "end"}], "fields": {"name": "b"}}


def _crawl(job: str, size: int) -> Measurement:
    """Measure one job, and insist that its records are right."""
    site = _SITES[job]
    fetch = "http" if site == "plain" else "browser"
    hosts, products = (size, _PRODUCTS_ON_A_HOST) if job == "hosts" else (1, size)
    with sites.serve(site, products, f"--hosts={hosts}") as url, scratch_folder() as folder:
        rules = ours.rule_set([url.replace("127.0.0.1", host) for host in sites.loopback_hosts(hosts)], fetch)
        rules["scope"] = {"max_pages": 2 * hosts * products}
        if job == "list":
            rules["rules"] = [_ROWS]
        measured = measure(ours.command(folder, rules), folder)
        records = ours.products(folder)
    # Every host has the same products, so all but one copy of each count as repeats.
    right, others = catalogue.grade(records, products, tuple(rules["rules"][0]["fields"]))
    if (right, others) != (products, products * (hosts - 1)):
        sys.exit(f"{job} at {size:,}: {right:,} distinct right records, and {others:,} others.")
    print(f"{job} at {size:,}: {measured.seconds:.1f} s, {measured.peak:.0f} MB", file=sys.stderr)
    return measured


def _against_a_tenth(job: str, size: int) -> list:
    small, large = _crawl(job, size // 10), _crawl(job, size)
    times = [f"{small.seconds:.1f}", f"{large.seconds:.1f}", f"{large.seconds / small.seconds:.1f}x"]
    return [job, f"{size:,}", *times, f"{small.peak:.0f}", f"{large.peak:.0f}"]


def _levels_off(size: int) -> bool:
    samples = _crawl("long", size).anonymous
    fifths = [mean(samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5]) for n in range(5)]
    growth = fifths[4] / fifths[1] - 1
    print(
        f"Mean anonymous MB in each fifth of {size:,} rendered pages: {', '.join(f'{fifth:.0f}' for fifth in fifths)}."
    )
    print(f"The last fifth against the second: {growth:+.1%} (at most {_MOST_GROWTH:+.0%}).")
    return growth <= _MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=SIZES, default=list(SIZES), help="long runs once, in full")
    parser.add_argument("--share", type=float, default=1, help="scale every size by this")
    options = parser.parse_args()
    sizes = {job: max(100, round(SIZES[job] * options.share)) for job in options.jobs}
    try:
        if rows := [_against_a_tenth(job, size) for job, size in sizes.items() if job != "long"]:
            header = ["Job", "Size", "Seconds at a tenth", "Seconds", "Growth", "Peak MB at a tenth", "Peak MB"]
            print(markdown(header, rows), end="\n\n", flush=True)
        sys.exit("long" in sizes and not _levels_off(sizes["long"]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"The crawl failed:\n{error.output}")


if __name__ == "__main__":
    main()
