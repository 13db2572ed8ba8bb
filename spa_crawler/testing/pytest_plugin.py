"""The pytest plugin. Every pytest run on the machine loads it, so the crawler is imported only when it is needed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from spa_crawler.testing import FORMAT, MANIFEST

if TYPE_CHECKING:
    from spa_crawler.extract import Document


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("spa-crawler")
    group.addoption("--spa-render", action="store_true", help="Replay the fixtures' traffic in a browser.")
    group.addoption("--spa-refetch", action="store_true", help="Make fetch_page ask the site, whatever is on disk.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "spa_fixture: a test that spa-crawler made from a saved page")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """A fixture that has lost its manifest is collected by its expected.json, so that it fails."""
    if file_path.name not in (MANIFEST, "expected.json") or not _is_ours(file_path.parent):
        return None
    if file_path.name != MANIFEST and file_path.with_name(MANIFEST).exists():
        return None
    from spa_crawler.testing.pytest_items import FixtureFile

    return FixtureFile.from_parent(parent, path=file_path)


def _is_ours(folder: Path) -> bool:
    for name, mark in ((MANIFEST, FORMAT), ("traffic.har", '"name": "spa-crawler"')):
        try:
            with (folder / name).open("rb") as file:
                if mark.encode() in file.read(4096):
                    return True
        except OSError:
            continue
    return False


@pytest.fixture(scope="session")
def fetch_page(pytestconfig: pytest.Config) -> Callable[..., "Document"]:
    """fetch_page(url, config=None, fetch="browser"): the page as a Document, reused from disk for a day."""
    from spa_crawler.testing.pytest_items import PageSource

    return PageSource(pytestconfig).fetch


@pytest.fixture(scope="session")
def saved_records(pytestconfig: pytest.Config) -> Callable[..., list[dict[str, Any]]]:
    """saved_records(config, fixtures=None): the records that a rule set gives for its fixtures, offline."""
    from spa_crawler.testing.pytest_items import PageSource

    return PageSource(pytestconfig).records
