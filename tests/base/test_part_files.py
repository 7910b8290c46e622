import os
import signal
import sys
from pathlib import Path

import pytest

from spidey_project.base.files import write_atomically
from tests.site import page

LEFTOVER = ".report.json.0123abcd.part"
KILLED_WRITER = """
import os, pathlib, signal, sys
from spidey_project.base.files import write_atomically

def chunks():
    yield b"half" * 100_000
    os.kill(os.getpid(), signal.SIGKILL)

write_atomically(pathlib.Path(sys.argv[1]), chunks())
"""


def parts(folder):
    return list(folder.rglob(".*.part"))


@pytest.fixture(params=["unnamed", "named"])
def any_file_system(request, monkeypatch):
    """A kernel that has no unnamed files takes their flag for this one."""
    if request.param == "named":
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)


def test_a_kill_in_mid_write_leaves_the_old_file_and_nothing_else(spidey_process, tmp_path):
    write_atomically(tmp_path / "out/report", [b"old"])
    assert spidey_process("out/report", program=[sys.executable, "-c", KILLED_WRITER]).code == -signal.SIGKILL
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == {"report": b"old"}


@pytest.mark.parametrize("next_run", ["resume", "same folder", "default folder"])
def test_the_next_run_removes_what_an_unfinished_one_left(serve, spidey, tmp_path, next_run):
    site = serve({"/": page(delay=600)})
    options = ("--processors", "file-output", "--output-dir", "out", "--target-dir", "saved")
    assert spidey("crawl", site.url(), *options, "--crawl-id", "c", "--time-limit", 0.1).code == 4
    for folder in ("out", "saved"):
        Path(folder, LEFTOVER).touch()
    site.routes["/"] = page()
    commands = {
        "resume": ("resume", "c"),
        "same folder": ("crawl", site.url(), *options, "--store", "sqlite:///other.db"),
        "default folder": ("crawl", site.url()),
    }
    assert spidey(*commands[next_run]).code == 0
    assert parts(tmp_path) == []


def test_writing_reports_again_removes_leftovers(serve, spidey, tmp_path):
    spidey.crawl(serve({"/": page()}).url(), "--crawl-id", "c")
    Path("again").mkdir()
    Path("again", LEFTOVER).touch()
    assert spidey("report", "c", "--output-dir", "again").code == 0
    assert parts(tmp_path) == []


@pytest.mark.usefixtures("any_file_system")
def test_an_overlapping_run_spares_a_file_that_is_being_written(serve, spidey, tmp_path):
    def chunks():
        yield b"before, "
        assert spidey("crawl", serve({"/": page()}).url(), "--output-dir", "out").code == 0
        yield b"after"

    write_atomically(tmp_path / "out/report.json", chunks())
    assert (tmp_path / "out/report.json").read_bytes() == b"before, after"
    assert parts(tmp_path) == []
