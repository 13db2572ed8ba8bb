import os
import re
import shutil
import subprocess
import sys

from spa_crawler.fetchers.browser.launch import find_browser

OWN_TESTS = """
import pytest

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {{"executable_path": {browser!r}}}

def test_playwright_leaves_its_loop_running(page):
    assert page.evaluate("6 * 7") == 42

@pytest.mark.parametrize("turn", [1, 2])
def test_own_code(page, fetch_page, turn):
    assert fetch_page("{url}", fetch="http").css("h1::text").get() == "Oolong"

def test_records(saved_records):
    assert [record["price"] for record in saved_records("site.yaml")] == [4.5, 6, 3]
"""


def pytest_says(*arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    command = [sys.executable, "-m", "pytest", "-q", "-rA", *arguments]
    output = subprocess.run(command, capture_output=True, text=True, env=environment).stdout
    return output, dict(reversed(pair) for pair in re.findall(r"^(PASSED|FAILED|ERROR) (\S+)", output, re.MULTILINE))


def test_each_field_is_a_test_also_under_xdist(sample):
    sample.edit("name: b", "name: i")
    shutil.copytree(sample.case, sample.case.with_name("damaged"))
    (sample.case.with_name("damaged") / "fixture.json").write_text("{")
    (sample.root / "fixture.json").write_text('{"of": "another tool"}')
    output, outcomes = pytest_says("-n", "1")
    assert {name.removeprefix("fixtures/site/"): outcome for name, outcome in outcomes.items()} == {
        "damaged/fixture.json::_page": "FAILED",
        "teas/fixture.json::name": "FAILED",
        "teas/fixture.json::price": "PASSED",
        "teas/fixture.json::shop": "PASSED",
        "teas/fixture.json::_links": "PASSED",
        "teas/fixture.json::_page": "PASSED",
    }
    assert 'expected "Oolong", actual "$4.50"' in output and "not valid JSON" in output


def test_beside_pytest_playwright(sample, server):
    server.html("/tea", "<h1>Oolong</h1>")
    (sample.folder / "test_own.py").write_text(OWN_TESTS.format(url=f"{server.url}/tea", browser=find_browser()))
    output, outcomes = pytest_says("test_own.py", "fixtures", "--spa-render")
    assert list(outcomes.values()) == ["PASSED"] * 9, output
    assert len(server.asked("/tea")) == 1


def test_loading_the_plugin_imports_no_library():
    code = "import sys, pytest; known = set(sys.modules); import spa_crawler.testing.pytest_plugin; "
    run = subprocess.run([sys.executable, "-c", f"{code}print(*set(sys.modules) - known)"], capture_output=True)
    assert sorted(run.stdout.split()) == [b"spa_crawler", b"spa_crawler.testing", b"spa_crawler.testing.pytest_plugin"]
