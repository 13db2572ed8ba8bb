import json
import shutil
import subprocess
import sys

import pytest


def change(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_format_1_still_opens(sample):
    assert [record["name"] for record in sample.expected("teas")["records"]] == ["Oolong", "Sencha", "Assam"]
    assert sample.faults() == []


def test_a_newer_format_is_refused_and_never_updated(sample):
    change(sample.case / "fixture.json", b'"version": 1', b'"version": 2, "novelty": true')
    before = sample.everything()
    for result in (sample.test(), sample.test("--update")):
        assert result.exit_code == 1
        assert "format 2, which is newer" in result.output and "Upgrade" in result.output
    assert sample.everything() == before


def test_a_windows_checkout_gives_the_same_result(sample):
    for path in sample.root.rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    expected = sample.case / "expected.json"
    expected.write_bytes(b"\xef\xbb\xbf" + expected.read_bytes())
    assert sample.faults() == []
    assert sample.faults(render=True) == []


@pytest.mark.parametrize("name", ["fixture.json", "expected.json", "traffic.har", "rows.json"])
@pytest.mark.parametrize("content", [None, b"", b'{"log": ', b"[1]", b"{}", b"null", b"\xff\xfe\xfa", b"<<<<<<< HEAD"])
def test_a_damaged_file_is_named(sample, name, content):
    if (name, content) == ("rows.json", b"{}"):
        content = b'{"slot": 1}'
    path = sample.case / name
    path.unlink() if content is None else path.write_bytes(content)
    [fault] = sample.faults()
    assert name in fault and "record the fixture again" in fault


def test_a_cut_snapshot_is_named(sample):
    change(sample.case / "page.xml", b"</html>", b"")
    [fault] = sample.faults()
    assert "page.xml" in fault and "not well-formed" in fault


def test_a_fixture_reads_no_file_outside_the_fixtures(sample):
    change(sample.case / "fixture.json", b'"page.xml"', b'"../../../site.yaml"')
    assert "not its own" in sample.faults()[0]


def test_update_mends_a_damaged_expectation(sample):
    (sample.case / "expected.json").write_text("<<<<<<< HEAD")
    assert sample.test("--update").exit_code == 0
    assert sample.faults() == []


def test_one_lost_row_is_one_difference(sample):
    path = sample.case / "expected.json"
    expected = json.loads(path.read_bytes())
    expected["records"].insert(0, expected["records"][0] | {"name": "Matcha"})
    path.write_text(json.dumps(expected))
    count, lost = sample.faults()
    assert count == "records: expected 4, actual 3" and lost.startswith("record lost") and "Matcha" in lost


def test_gathered_rows_do_not_hide_a_broken_each(sample):
    sample.edit("each: li", "each: .gone")
    assert any('".gone" matched nothing' in fault for fault in sample.faults())


def test_many_fixtures_replay_without_playwright(sample):
    for number in range(199):
        shutil.copytree(sample.case, sample.case.with_name(f"copy-{number}"))
    command = [sys.executable, "-X", "importtime", "-m", "spa_crawler", "test", "site.yaml"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0 and "200 passed" in run.stderr
    assert "lxml" in run.stderr and "playwright" not in run.stderr
