import os
import re
import subprocess
import sys
from pathlib import Path

from spa_crawler import demo

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_ends_in_a_green_pytest_run(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    with demo.serving() as origin:
        script = script.replace(f"http://{demo.HOST}:{demo.PORT}", origin)
        run = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.findall(r"(\d+) passed", run.stdout)[-1]) > 5
    assert "Silver teapot" in (tmp_path / "shop" / "products.csv").read_text()
