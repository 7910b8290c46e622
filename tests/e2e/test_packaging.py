"""The product away from its checkout: as a wheel, from git, and as an egg under scrapyd."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import pytest

from scripts.local_cluster import free_port
from tests.site import page
from tests.support import ROOT, program, server_process, wait_until

CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=CLEAN, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "spidey_project", copy / "spidey_project", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture
def python(tmp_path):
    """An interpreter that has the dependencies, borrowed to save a download, but not Spidey."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = tmp_path / "venv/bin/python"
    assert (
        run(python, "-c", "import importlib.util as u; print(u.find_spec('spidey_project'))", cwd=tmp_path) == "None\n"
    )
    return python


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_spidey_crawls(origin, source, python, serve, tmp_path):
    if origin == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source, cwd=tmp_path)
        package = next(tmp_path.glob("spidey_project-*.whl"))
    else:
        git = [program("git", "apt-get install git"), "-c", "user.name=test", "-c", "user.email=test@site.test"]
        for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
            run(*git, *step, cwd=source)
        package = f"git+{source.as_uri()}"
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", package, cwd=tmp_path)
    shutil.rmtree(source)
    spidey = python.with_name("spidey")
    assert "1 broken link" in run(spidey, "crawl", serve({"/": page("/gone")}).url(), cwd=tmp_path)
    assert "3 broken links" in run(spidey, "demo", cwd=tmp_path)


def test_scrapyd_runs_the_egg(source, python, serve, tmp_path):
    run(python, "setup.py", "bdist_egg", cwd=source)
    site, port, home = serve({"/": page("/gone", text="word")}), free_port(), tmp_path / "scrapyd"
    home.mkdir()
    (home / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.1\n"
    )
    api = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60)

    def outcome(**arguments):
        job = api.post("schedule.json", data={"project": "spidey", "spider": "spidey", **arguments}).json()["jobid"]
        folder = Path(home, "spidey-out", job)
        wait_until((folder / "run.json").exists)
        return folder, json.loads((folder / "run.json").read_text())

    with api, server_process([python, "-m", "scrapyd"], port, cwd=home, env=CLEAN, stdout=subprocess.DEVNULL):
        egg = next(source.glob("dist/*.egg")).read_bytes()
        added = api.post("addversion.json", data={"project": "spidey", "version": "1"}, files={"egg": egg}).json()
        assert added["status"] == "ok", added
        folder, finished = outcome(url=site.url(), max_depth="2")
        _, refused = outcome(url=site.url(), max_dept="2")

    results = json.loads((folder / "report.json").read_text())["results"]
    assert results == {"word-counter": {"word": 1}, "broken-link-detector": [site.url("/gone")]}
    assert (folder / "report.html").exists() and finished["exit_code"] == 0
    assert refused["exit_code"] == 2 and "max_depth" in refused["error"]
