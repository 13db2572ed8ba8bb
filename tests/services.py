"""Throwaway database servers on loopback, started from the programs found on this machine."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.command import wait_until

_numbers = itertools.count()


def free_port():
    """Below the ports that the system hands out and apart from other workers', so that it stays free while unused."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    while True:
        port = 20_000 + worker % 60 * 200 + (os.getpid() + next(_numbers)) % 200
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def require(program, reason):
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return program


class Service:
    """A server process with a folder and a port of its own."""

    def __init__(self, user=None):
        # Not pytest's own folder, which another user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="spa-crawler-test-"))
        self.port = free_port()
        self.user = user
        self.command = []
        self.process = None
        if user:
            shutil.chown(self.folder, user)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command)), cwd=self.folder, user=self.user, stdout=log, stderr=log
            )
        wait_until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class PostgresServer(Service):
    def __init__(self, programs):
        super().__init__(user="postgres" if os.geteuid() == 0 else None)  # It refuses to run as root.
        self.programs = programs
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}"
        initdb = [programs / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, capture_output=True)
        self.command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]

    def answers(self):
        return subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url]).returncode == 0

    def stop(self):
        """Shut down and cut off every client. `start` brings it back with its data, on the same port."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def new_database(self):
        import psycopg

        name = f"test_{next(_numbers)}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return f"{self.url}/{name}"


@pytest.fixture(scope="session")
def postgres_server():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    initdb = shutil.which("initdb") or next(iter(debian), None)
    with PostgresServer(Path(require(initdb, "PostgreSQL is not installed (no initdb)")).resolve().parent) as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture(scope="session")
def mongodb_server():
    mongod = require(shutil.which("mongod"), "MongoDB is not installed (no mongod on PATH)")
    server = Service()
    server.command = [mongod, "--dbpath", ".", "--bind_ip", "127.0.0.1", "--port", server.port, "--nounixsocket"]
    with server:
        yield server


@pytest.fixture
def mongodb_url(mongodb_server):
    return f"mongodb://127.0.0.1:{mongodb_server.port}/test_{next(_numbers)}"
