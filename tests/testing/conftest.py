import asyncio
import json
import shutil
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from spa_crawler.cli import messages
from spa_crawler.cli.test import command as test_command
from spa_crawler.rules import load
from spa_crawler.testing import Suite, record


class Project:
    """A folder with site.yaml and its fixtures, worked on within this process."""

    def __init__(self, folder):
        self.folder, self.config, self.root = folder, folder / "site.yaml", folder / "fixtures"

    def write(self, start, *rules, **keys):
        keys = {"start": start, "rate": "none", "robots": False, **keys, "rules": list(rules)}
        self.config.write_text(yaml.safe_dump(keys, sort_keys=False))

    def edit(self, old, new):
        assert old in self.config.read_text()
        self.config.write_text(self.config.read_text().replace(old, new))

    def record(self, *urls, **options):
        results = asyncio.run(record(load(self.config), urls, self.root, **options))
        assert [result.problems for result in results] == [[]] * len(urls)
        return results[0].path

    def faults(self, render=False, update=False):
        suite = Suite(self.config, self.root)
        assert suite.cases
        results = [
            asyncio.run(suite.render(case, update)) if render else suite.replay(case, update) for case in suite.cases
        ]
        return [difference.text for result in results for difference in result.differences]

    def test(self, *arguments):
        return CliRunner().invoke(test_command, [str(self.config), *arguments], catch_exceptions=False)

    def expected(self, case):
        return json.loads((self.root / "site" / case / "expected.json").read_bytes())

    def everything(self):
        """Every name and every byte under fixtures/."""
        paths = sorted(self.root.rglob("*"))
        names = [str(path.relative_to(self.root)).encode() for path in paths]
        return b"\n".join([*names, *(path.read_bytes() for path in paths if path.is_file())])


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(messages, "settings", messages.Settings())
    return Project(tmp_path)


@pytest.fixture
def sample(project):
    """A copy of the fixture that format 1 wrote. The original must never be recorded again."""
    shutil.copytree(Path(__file__).with_name("format-1"), project.folder, dirs_exist_ok=True)
    project.case = project.root / "site" / "teas"
    return project
