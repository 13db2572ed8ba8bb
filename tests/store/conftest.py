import pytest


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    return tmp_path / "state" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
