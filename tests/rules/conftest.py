import pytest

from spa_crawler.errors import RuleSetError
from spa_crawler.rules import load


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Load YAML text, or bytes, from shop.yaml in the working folder."""
    monkeypatch.chdir(tmp_path)

    def read(content, *overrides):
        (tmp_path / "shop.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load("shop.yaml", overrides)

    return read


@pytest.fixture
def refusal(read):
    def refusal(content, *overrides):
        with pytest.raises(RuleSetError) as raised:
            read(content, *overrides)
        return str(raised.value)

    return refusal
