import sys

import pytest

from spa_crawler.errors import OutputError, UsageError
from spa_crawler.export import open_target
from spa_crawler.rules import parse
from tests.export.samples import rules
from tests.services import free_port

LOCAL = ["out.jsonl", "out.JSON", "out.Csv", "out.xlsx", "out.parquet", "out.sqlite", "out.WARC.gz", "pages/"]


@pytest.mark.parametrize("name", LOCAL)
def test_opening_changes_nothing(tmp_path, name):
    target = open_target(f"{tmp_path}/new/{name}", rules())
    assert target.needs_pages == (name in ("out.WARC.gz", "pages/"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", LOCAL)
def test_a_place_that_cannot_be_written_is_found_first(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="Not a directory"):
        open_target(f"{tmp_path}/file/{name}", rules())


def test_a_folder_is_not_replaced_by_a_file_nor_a_file_by_a_folder(tmp_path):
    (tmp_path / "out.csv").mkdir()
    (tmp_path / "pages").touch()
    with pytest.raises(OutputError, match="Is a directory"):
        open_target(f"{tmp_path}/out.csv", rules())
    with pytest.raises(OutputError, match="Not a directory"):
        open_target(f"{tmp_path}/pages/", rules())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("out.xls", ".xlsx"),
        ("out.db", ".sqlite"),
        ("out.warc", ".warc.gz"),
        ("out.parqet", ".parquet"),
        ("mongo://host/db", "mongodb://"),
        ("gsheets://abc", "gsheet://"),
    ],
)
def test_an_unknown_kind_gets_a_suggestion(typed, meant):
    with pytest.raises(UsageError, match=f'Did you mean "{meant}"'):
        open_target(typed, rules())


@pytest.mark.parametrize("typed", ["", "out", "a\0.csv", "out.csv.gz", "mysql://me:hunter2@host/db"])
def test_an_unknown_kind_lists_the_known(typed):
    with pytest.raises(UsageError, match=r"\.jsonl, \.json, \.csv") as caught:
        open_target(typed, rules())
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("target", "module", "library", "extra"),
    [
        ("out.xlsx", "xlsx", "xlsxwriter", "xlsx"),
        ("out.parquet", "parquet", "pyarrow", "parquet"),
        ("postgresql://me:hunter2@127.0.0.1/db", "postgres", "psycopg", "postgres"),
    ],
)
def test_a_missing_extra_is_named_with_its_install_command(monkeypatch, target, module, library, extra):
    monkeypatch.delitem(sys.modules, f"spa_crawler.export.{module}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(UsageError) as caught:
        open_target(target, rules())
    assert f'pip install ".[{extra}]"' in str(caught.value)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "POSTGRES://me@127.0.0.1:{port}/db?password=hunter2",
        "postgresql://me:hunter2%zz@127.0.0.1:{port}/db",
        "postgresql://me:hunter2 x@127.0.0.1:{port}/db?nonsense=1",
        "mongodb://me:hunter2@127.0.0.1:{port}/db?serverSelectionTimeoutMS=50",
        "mongodb://me:x@hunter2@127.0.0.1:{port}/db",
        "mongodb://me:hunter2@127.0.0.1:port/db",
    ],
)
def test_a_database_out_of_reach_is_found_first_and_keeps_its_password(address):
    with pytest.raises(OutputError, match=r"://127\.0\.0\.1:") as caught:
        open_target(address.format(port=free_port()), rules())
    assert "hunter2" not in str(caught.value)
    assert caught.value.__cause__ is None


@pytest.mark.parametrize("target", ["gsheet://abc", "firestore://project"])
def test_google_targets_ask_for_a_key_file(monkeypatch, tmp_path, target):
    monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS", raising=False)
    monkeypatch.delenv("FIRESTORE_EMULATOR_HOST", raising=False)
    with pytest.raises(UsageError, match="Set GOOGLE_APPLICATION_CREDENTIALS"):
        open_target(target, rules())
    with pytest.raises(UsageError, match="No such file"):
        open_target(f"{target}?credentials={tmp_path}/key.json", rules())
    for content in ("{}", "[]", "text"):
        (tmp_path / "key.json").write_text(content)
        with pytest.raises(UsageError, match="not a service account's key"):
            open_target(f"{target}?credentials={tmp_path}/key.json", rules())


@pytest.mark.parametrize("name", ["urls.csv", "link.csv", "session.json"])
def test_a_file_that_the_crawl_reads_is_no_target(tmp_path, name):
    (tmp_path / "urls.csv").write_text("url\nhttps://shop.example/\n")
    (tmp_path / "link.csv").symlink_to("urls.csv")
    (tmp_path / "session.json").write_text("{}")
    reading = parse({"start": {"file": "urls.csv"}, "login": {"state": "session.json", "check": "a"}}, folder=tmp_path)
    with pytest.raises(UsageError, match="the crawl reads this file"):
        open_target(str(tmp_path / name), reading)
