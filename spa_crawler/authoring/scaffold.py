"""`init --project`: a folder with a rule set, its fixtures and a test."""

import re
from collections.abc import Sequence
from pathlib import Path

from spa_crawler import urls
from spa_crawler.errors import UsageError
from spa_crawler.rules import load
from spa_crawler.testing import record

_TEST = '''"""pytest also replays every fixture under fixtures/ by itself, with one test for each field."""


def test_the_rules_give_records(saved_records):
    records = saved_records("{config}")
    assert records
    # Add what must hold for this site, such as: assert all(record["price"] > 0 for record in records)
'''


class Project:
    def __init__(self, folder: Path, url: str) -> None:
        host = urls.split(url).hostname.removeprefix("www.").partition(".")[0]
        name = re.sub(r"\W", "_", host) if host[0].isalpha() else "site"
        self.folder, self.config, self.test = folder, folder / f"{name}.yaml", folder / f"test_{name}.py"
        for path in (self.config, self.test):
            if path.exists():
                raise UsageError(f"{path} exists already, and is left as it is. Give --project another folder.")

    async def create(self, rule_set: str, samples: Sequence[str]) -> list[str]:
        """Gives what went wrong with the fixtures."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(rule_set, "utf-8")
        self.test.write_text(_TEST.format(config=self.config.name), "utf-8")
        if not (ignored := self.folder / ".gitignore").exists():
            ignored.write_text(".spa-crawler/\n", "utf-8")
        recorded = await record(load(self.config), samples, self.folder / "fixtures")
        return [f"{one.url}: {problem}" for one in recorded for problem in one.problems]
