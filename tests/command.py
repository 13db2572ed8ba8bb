"""Running the command line as a user does."""

import json
import subprocess
import sys
import time

import yaml


class Command:
    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def __call__(self, *arguments, timeout=90):
        process = self.start(*arguments)
        stdout, stderr = process.communicate(timeout=timeout)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def start(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "spa_crawler", *map(str, arguments)],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.started.append(process)
        return process

    def config(self, name="site.yaml", **keys):
        """Save a rule set, with no rate limit unless one is given."""
        (self.folder / name).write_text(yaml.safe_dump({"rate": "none", **keys}, sort_keys=False))
        return name

    def records(self, name="out.jsonl"):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.02)
