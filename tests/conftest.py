import asyncio
import inspect

import pytest
from hypothesis import settings

from spa_crawler.fetchers.browser.launch import find_browser
from tests.command import Command
from tests.server import Server
from tests.services import mongodb_server, mongodb_url, postgres_server, postgres_url  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.register_profile("thorough", derandomize=False, deadline=None, database=None, max_examples=3000)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Give each async test a loop of its own."""
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
    return True


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of test names: archives hold the time they were made, and all workers must collect equal names."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    # pytest-playwright leaves its loop running, and asyncio.run fails from then on.
    items.sort(key=lambda item: "playwright" in getattr(item, "fixturenames", ()))


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    """Have pytest-playwright use the browser that the crawler uses."""
    return browser_type_launch_args | {"executable_path": find_browser()}


@pytest.fixture
def new_server():
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(new_server):
    return new_server()


@pytest.fixture
def cli(tmp_path):
    command = Command(tmp_path)
    yield command
    for process in command.started:
        process.kill()
        process.communicate()
