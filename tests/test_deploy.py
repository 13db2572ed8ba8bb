"""The parts of deploy/ that run without a container engine. deploy/check-image.sh tries the image itself."""

import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest
import yaml

DEPLOY = Path(__file__).parent.parent / "deploy"
DATABASE = "postgresql://crawler@postgres/crawler"
ITEMS = [{"name": "item", "match": "/item/*", "fields": {"name": "h1"}}]


def manifest(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def run_two_workers_and_a_late_one(cli, server, arguments):
    names = server.catalogue(20, delay=0.05)
    cli.config("rules.yaml", start=server.url, fetch="http", rules=ITEMS)
    for worker in [cli.start(*arguments), cli.start(*arguments)]:
        assert worker.wait(60) == 0, worker.stderr.read()
    assert cli(*arguments).returncode == 0
    assert len(server.under("/item/")) == len(names)
    return names


def test_compose_workers_share_one_crawl(cli, server, postgres_url):
    values = {"RULES": "rules.yaml", "CRAWL_ID": "first", "OUTPUT": "out.jsonl"}
    arguments = [
        re.sub(r"\$\{(\w+).*\}", lambda found: values[found[1]], argument).replace(DATABASE, postgres_url)
        for argument in manifest("compose.yaml")["services"]["worker"]["command"]
    ]
    names = run_two_workers_and_a_late_one(cli, server, arguments)
    assert sorted(record["name"] for record in cli.records()) == names


def test_job_workers_share_one_crawl(cli, server, postgres_url):
    [container] = manifest("job.yaml")["spec"]["template"]["spec"]["containers"]
    values = {"/rules/shop.yaml": "rules.yaml", "$(CRAWL_ID)": "first", DATABASE: postgres_url}
    names = run_two_workers_and_a_late_one(cli, server, [values.get(word, word) for word in container["args"]])
    with psycopg.connect(postgres_url) as database:
        assert [name for (name,) in database.execute("SELECT name FROM item ORDER BY name")] == names


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize(
    ("owner", "mode", "runs_as"),
    [((4242, 4243), 0o700, "4242:4243"), ((0, 0), 0o777, "10001:10001"), ((0, 0), 0o755, "0:0")],
)
def test_the_entrypoint_becomes_the_owner_of_the_folder(owner, mode, runs_as):
    with TemporaryDirectory() as name:  # Other users cannot enter tmp_path.
        folder = Path(name)
        init = folder / "tini"
        init.write_text('#!/bin/sh\necho "$(id -u):$(id -G) $4" >seen\ngrep CapEff /proc/self/status >>seen\n')
        init.chmod(0o755)
        os.chown(folder, *owner)
        folder.chmod(mode)
        environment = {"PATH": f"{folder}:{os.environ['PATH']}"}
        subprocess.run([DEPLOY / "entrypoint.sh", "two words"], cwd=folder, env=environment, check=True)
        assert (folder / "seen").read_text() == f"{runs_as} two words\nCapEff:\t{0:016}\n"
