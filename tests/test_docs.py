"""The manual's rule sets load, its commands run and its links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest
import yaml

from spa_crawler import demo, load
from spa_crawler.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need a container engine or a cluster, never end, or would run the tests themselves.
NOT_RUN = ("docker", "kubectl", "export", "make", "python3", ".", "pip", "spa-crawler demo --serve")


def blocks(doc, language):
    return re.findall(rf"^```{language}\n(.*?)^```", doc.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(doc):
    return [line for block in blocks(doc, "sh") for line in block.splitlines() if not line.startswith(NOT_RUN)]


@pytest.fixture
def checkout(tmp_path):
    """A copy of the rule sets and fixtures that points at a sample app of this test's own, and a shell in it."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    with demo.serving() as origin:

        def here(text):
            return text.replace(f"http://{demo.HOST}:{demo.PORT}", origin)

        for folder in ("configs", "fixtures"):
            for file in filter(Path.is_file, shutil.copytree(ROOT / folder, tmp_path / folder).rglob("*")):
                if file.suffix in (".yaml", ".json", ".har"):
                    file.write_text(here(file.read_text("utf-8")), "utf-8")

        def shell(script):
            run = subprocess.run(["bash", "-ec", here(script)], cwd=tmp_path, env=environment, capture_output=True)
            assert run.returncode == 0, (run.stdout + run.stderr).decode()
            return run.stdout.decode().replace(origin, f"http://{demo.HOST}:{demo.PORT}")

        yield shell


@pytest.mark.parametrize("doc", [doc for doc in PAGES if blocks(doc, "yaml")], ids=lambda doc: doc.name)
def test_rule_sets_load(doc, tmp_path, monkeypatch):
    for block in blocks(doc, "yaml"):
        for name in re.findall(r"\$\{(\w+)\}", block):
            monkeypatch.setenv(name, "http://example.com" if name.endswith(("URL", "PROXY")) else "value")
        for name in re.findall(r"file: ([\w.]+\.(?:csv|txt))", block):
            (tmp_path / name).write_text("url\nhttps://example.com/\n")
        (tmp_path / "rules.yaml").write_text(block, "utf-8")
        assert load(tmp_path / "rules.yaml").start


@pytest.mark.parametrize("name", ["commands", "fixtures", "recipes"])
def test_commands_run(name, checkout):
    script = commands(ROOT / "docs" / f"{name}.md")
    assert script
    checkout("\n".join(script))


def test_the_tutorial_ends_in_a_green_pytest_run(checkout, tmp_path):
    said = checkout("\n".join(commands(ROOT / "docs" / "tutorial.md")))
    assert int(re.findall(r"(\d+) passed", said)[-1]) > 5
    assert "Silver teapot" in (tmp_path / "shop" / "products.csv").read_text()


def test_the_readme_s_rule_set_gives_its_output(checkout):
    readme = ROOT / "README.md"
    checkout(f"cat > shop.yaml <<'END'\n{blocks(readme, 'yaml')[0]}END")
    written = checkout("\n".join([*commands(readme), "cat out.jsonl"]))
    shown = [json.loads(line) for line in blocks(readme, "json")[0].splitlines()]
    assert shown and all(record in map(json.loads, written.splitlines()) for record in shown)


def test_no_page_has_commands_that_are_left_unrun():
    assert {doc.stem for doc in PAGES if commands(doc)} == {"README", "commands", "fixtures", "recipes", "tutorial"}


def test_commands_for_containers_have_valid_arguments():
    lines = [line for block in blocks(ROOT / "docs" / "deployment.md", "sh") for line in block.splitlines()]
    runs = [shlex.split(line.partition(" spa-crawler ")[2]) for line in lines if line.startswith("docker run")]
    for name, *arguments in runs:
        assert main.get_command(click.Context(main), name).make_context(name, arguments).params["config"]
    assert runs


def test_the_commands_that_are_not_run_name_things_that_exist():
    script = "".join(block for doc in PAGES for block in blocks(doc, "sh"))
    targets, files = re.findall(r"^make (\w+)", script, re.MULTILINE), re.findall(r" -f (\S+)", script)
    assert targets and set(targets) <= set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    assert files and all((ROOT / file).is_file() for file in files)
    needed = re.findall(r"\$\{(\w+):\?", (ROOT / "deploy/compose.yaml").read_text())
    assert needed and set(needed) <= set(re.findall(r"(\w+)=", re.search(r"^export .*", script, re.MULTILINE)[0]))

    pod = yaml.safe_load((ROOT / "deploy/job.yaml").read_text())["spec"]["template"]["spec"]
    [container], [volume] = pod["containers"], pod["volumes"]
    secret = container["env"][-1]["valueFrom"]["secretKeyRef"]
    assert f"configmap {volume['configMap']['name']} --from-file={Path(container['args'][1]).name}\n" in script
    assert f"secret generic {secret['name']} --from-literal={secret['key']}=" in script


def test_the_extras_that_the_manual_names_exist():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    named = [names for doc in PAGES for names in re.findall(r'"\.\[([\w,]+)\]"', doc.read_text("utf-8"))]
    assert named and set(",".join(named).split(",")) <= extras.keys()


def test_the_architecture_page_names_every_part():
    table = "".join(re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE))
    package = ROOT / "spa_crawler"
    parts = {f"{init.parent.relative_to(package)}/" for init in package.glob("*/**/__init__.py")}
    assert set(re.findall(r"`(.*?)`", table)) == parts | {module.name for module in package.glob("[!_]*.py")}


@pytest.mark.parametrize("doc", PAGES, ids=lambda doc: doc.name)
def test_links_lead_somewhere(doc):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", doc.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = doc.parent / target if target else doc
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
