"""Time and peak memory of exporting a large crawl, by the command line, to each local format.

python benchmarks/exports.py [--records N] [--folder DIR] [TARGET]...

It exits with 1 if a target needs 300 MB or more. Name targets, such as a postgresql:// URL, to time those instead.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LOCAL = ["out.jsonl", "out.json", "out.csv", "out.parquet", "out.sqlite", "out.xlsx"]
PAGE_RECORDS = 1000
MOST_MEGABYTES = 300
RULES = """
start: {{template: 'http://127.0.0.1:{port}/{{n}}', values: {{n: {{from: 1, to: {pages}}}}}}}
fetch: http
rate: none
robots: false
concurrency: 2
rules:
  - name: product
    each: {{json: items}}
    follow: false
    fields:
      name: {{json: name, type: text}}
      price: {{json: price, type: number}}
      stock: {{json: stock, type: integer}}
      sale: {{json: sale, type: boolean}}
      tags: {{json: tags, type: text, many: true}}
"""


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        first = int(self.path[1:]) * PAGE_RECORDS
        items = [
            {"name": f"Café chair no. {n}", "price": n % 9973 / 4, "stock": n % 50, "sale": n % 3 == 0, "tags": ["oak"]}
            for n in range(first, first + PAGE_RECORDS)
        ]
        body = json.dumps({"items": items}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def run(folder, *arguments):
    """Wall seconds, CPU seconds and peak megabytes of one command."""
    began = time.monotonic()
    command = [sys.executable, "-m", "spa_crawler", *arguments, "--state", "state"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, peak / 1e6


def crawl(folder, records):
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (folder / "shop.yaml").write_text(RULES.format(port=server.server_port, pages=-(-records // PAGE_RECORDS)))
        run(folder, "crawl", "shop.yaml", "-o", os.devnull)
        server.shutdown()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=LOCAL)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path, help="keep the crawl here, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "state").exists():
            crawl(folder, options.records)
        print("| Target | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
        peaks = []
        for target in options.targets:
            seconds, cpu, peak = run(folder, "export", "shop.yaml", "-o", target)
            print(f"| {target.partition('://')[0]} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} |", flush=True)
            peaks.append(peak)
    return int(max(peaks) >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
