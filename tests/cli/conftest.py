import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest


@pytest.fixture
def config(cli, server):
    """Saves a rule set that reads the heading of each of the server's items by plain HTTP."""

    def save(fields=None, **keys):
        rules = [{"name": "item", "match": "/item/*", "fields": fields or {"heading": "h1"}}]
        return cli.config(**{"start": f"{server.url}/", "fetch": "http", "retries": 0, "rules": rules} | keys)

    return save


@pytest.fixture
def on_terminal(cli):
    """Runs a command with all its streams on one terminal. Gives the exit status and all that was sent to it."""

    def run(*words, typed=""):
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
        process = subprocess.Popen(
            [sys.executable, "-m", "spa_crawler", *words], cwd=cli.folder, env=environment, **streams
        )
        cli.started.append(process)
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "r+b", buffering=0) as terminal:
            terminal.write(typed.encode())
            with suppress(OSError):  # How Linux says that the other end has closed.
                while chunk := terminal.read(65536):
                    shown += chunk
            return process.wait(), shown.decode()

    return run
