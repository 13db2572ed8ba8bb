import pytest

from spa_crawler.politeness import pacing


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(pacing, "_MOST_BACKOFF", 0.05)
