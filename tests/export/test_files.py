import json
import os
import resource
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from spa_crawler.atomic import replacing
from spa_crawler.errors import OutputError
from spa_crawler.export import open_target
from tests.export.samples import Breaking, Crawl, items, rules, write

STALLED_WRITER = """
import sys
from pathlib import Path
from spa_crawler.atomic import replacing
with replacing(Path(sys.argv[1])) as file:
    file.write(b"half" * 10_000)
    print(flush=True)
    sys.stdin.read()
"""


def values(text):
    return [json.loads(line)["v"] for line in text.splitlines()]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_kill_leaves_the_old_file_and_the_next_run_tidies_up(tmp_path):
    out = write(tmp_path / "out.jsonl", items("old"))
    command = [sys.executable, "-c", STALLED_WRITER, out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.kill()
    assert values(out.read_text()) == ["old"]
    assert len(names(tmp_path)) == 2
    write(out, items("new"))
    assert (values(out.read_text()), names(tmp_path)) == (["new"], ["out.jsonl"])


def test_tidying_spares_a_write_in_progress(tmp_path):
    with replacing(tmp_path / "other"):
        write(tmp_path / "out.jsonl", items("a"))
    assert names(tmp_path) == ["other", "out.jsonl"]


@pytest.mark.parametrize(("name", "passes"), [("o.jsonl", 1), ("o.csv", 2), ("o.xlsx", 3), ("o.parquet", 2)])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, name, passes):
    before = write(tmp_path / name, items("old")).read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / name, Breaking(passes, item=[{"v": "new"}]))
    assert ((tmp_path / name).read_bytes(), names(tmp_path)) == (before, [name])


@pytest.mark.parametrize("name", ["o.jsonl", "o.json", "o.csv", "o.xlsx", "o.parquet", "o.sqlite"])
def test_running_out_of_room_is_explained_and_leaves_the_old_file(tmp_path, name):
    before = write(tmp_path / name, items("old")).read_bytes()
    big = Crawl(item=[{"v": os.urandom(10_000).hex()} for _ in range(500)])
    with pytest.raises(OutputError, match=f"{name}: cannot write"), files_limited_to(2_000_000):
        write(tmp_path / name, big)
    assert ((tmp_path / name).read_bytes(), names(tmp_path)) == (before, [name])


@pytest.mark.parametrize("name", ["o.jsonl", "o.xlsx", "o.parquet"])
def test_a_full_disk_says_what_to_do(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(OutputError, match=r"No space left on device\. Free some space"):
        write(tmp_path / name, items("a"))


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(tmp_path):
    (tmp_path / "plain").touch()
    out = write(tmp_path / "made" / "for" / "it.jsonl", items("a"))
    assert out.stat().st_mode == (tmp_path / "plain").stat().st_mode
    out.chmod(0o600)
    open_target(str(out), rules()).keep_previous()
    write(out, items("b"))
    assert [stat.S_IMODE(path.stat().st_mode) for path in out.parent.iterdir()] == [0o600, 0o600]


def test_a_link_stays_and_its_file_is_replaced(tmp_path):
    link = tmp_path / "out.jsonl"
    link.symlink_to("data/real")
    for value in "ab":
        write(link, items(value))
        assert link.is_symlink()
        assert values((tmp_path / "data/real").read_text()) == [value]


def test_a_pipe_is_written_into(tmp_path):
    pipe, read = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: read.append(pipe.read_text()), daemon=True)
    reader.start()
    write(pipe, items("a"))
    reader.join()
    assert values(read[0]) == ["a"]
    assert pipe.is_fifo()


def test_a_descriptor_is_added_to_as_the_shell_opened_it(tmp_path):
    log = write(tmp_path / "log.jsonl", items("earlier"))
    with log.open("ab") as file:
        target = open_target(f"/dev/fd/{file.fileno()}", rules())
        target.keep_previous()
        target.write(items("later"))
    assert (values(log.read_text()), names(tmp_path)) == (["earlier", "later"], ["log.jsonl"])


@pytest.mark.parametrize("target", ["-", "/dev/stdout"])
def test_standard_output(capfd, target):
    write(target, items("é", "b"))
    assert values(capfd.readouterr().out) == ["é", "b"]


@pytest.mark.parametrize(("name", "kept"), [("a.b.CSV", "a.b.previous.CSV"), ("o.warc.gz", "o.previous.warc.gz")])
def test_the_previous_content_is_kept_beside_the_file(tmp_path, name, kept):
    target = open_target(str(tmp_path / name), rules())
    target.keep_previous()
    assert names(tmp_path) == []
    (tmp_path / name).write_text("earlier")
    target.keep_previous()
    assert (tmp_path / name).read_text() == "earlier"
    target.write(items("a"))
    assert (tmp_path / kept).read_text() == "earlier"
