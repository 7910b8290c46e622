"""The product away from its checkout: installed by pip, and as an egg under scrapyd."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import pytest

from scripts.local_cluster import free_port
from tests.news.feeds.documents import rss
from tests.site import Reply, page
from tests.support import ROOT, server_process, wait_until

CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

PLAIN_SPIDER = """
import scrapy
class Plain(scrapy.Spider):
    name = "plain"
    custom_settings = {"ADDONS": {"spidey_project.Durable": 0}, "DOWNLOAD_DELAY": 0}
    async def start(self):
        yield scrapy.Request(self.url)
    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a")
"""


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=CLEAN, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_source(tmp_path):
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "spidey_project", copy / "spidey_project", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


def new_python(tmp_path):
    """An interpreter that has the dependencies, borrowed to save a download, but not Spidey."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = tmp_path / "venv/bin/python"
    assert (
        run(python, "-c", "import importlib.util as u; print(u.find_spec('spidey_project'))", cwd=tmp_path) == "None\n"
    )
    return python


def test_an_installed_spidey_crawls(tmp_path):
    source, python = copy_source(tmp_path), new_python(tmp_path)
    run(python, "-m", "pip", "install", "--no-deps", "--no-compile", "--ignore-installed", source, cwd=tmp_path)
    shutil.rmtree(source)
    assert "3 broken links" in run(python.with_name("spidey"), "demo", cwd=tmp_path)


class Scrapyd:
    def __init__(self, api, home):
        self.api = api
        self.home = home

    def schedule(self, spider, **arguments):
        return self.api.post("schedule.json", data={"project": "spidey", "spider": spider, **arguments}).json()["jobid"]

    def jobs(self, state):
        return {job["id"]: job for job in self.api.get("listjobs.json", params={"project": "spidey"}).json()[state]}

    def log(self, job):
        """It waits for the job to end."""
        wait_until(lambda: job in self.jobs("finished"))
        return next(self.home.glob(f"logs/spidey/*/{job}.log")).read_text()

    def output(self, job, name):
        self.log(job)
        return json.loads(Path(self.home, "spidey-out", job, name).read_text())

    def items(self, job):
        self.log(job)
        return [json.loads(line) for line in next(self.home.glob(f"items/spidey/*/{job}.jl")).read_text().splitlines()]


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("egg")
    source, python = copy_source(tmp_path), new_python(tmp_path)
    shutil.copy(ROOT / "tests/spiders/own_spiders.py", source / "spidey_project/spiders")
    (source / "spidey_project/spiders/plain.py").write_text(PLAIN_SPIDER)
    run(python, "setup.py", "bdist_egg", cwd=source)
    port, home = free_port(), tmp_path / "scrapyd"
    home.mkdir()
    (home / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.1\nitems_dir = items\n"
    )
    api = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60)
    with api, server_process([python, "-m", "scrapyd"], port, cwd=home, env=CLEAN, stdout=subprocess.DEVNULL):
        egg = next(source.glob("dist/*.egg")).read_bytes()
        added = api.post("addversion.json", data={"project": "spidey", "version": "1"}, files={"egg": egg}).json()
        assert added["status"] == "ok", added
        yield Scrapyd(api, home)


@pytest.mark.xdist_group("scrapyd")
def test_scrapyd_runs_spideys_spiders(scrapyd, serve, spidey_process):
    site = serve({"/": page("/gone", text="word"), "/rss": rss({"title": "News", "link": "/n", "content": "Silk"})})
    job = scrapyd.schedule("spidey", url=site.url(), max_depth="2")
    results = scrapyd.output(job, "report.json")["results"]
    assert results == {"word-counter": {"word": 1}, "broken-link-detector": [site.url("/gone")]}
    assert scrapyd.output(job, "run.json")["exit_code"] == 0
    told = (f"Crawl {job} begins", "depth 1", "/gone - broken", "1 broken link", "'finish_reason': 'finished'")
    assert [text for text in told if text not in scrapyd.log(job)] == []

    assert scrapyd.output(scrapyd.schedule("spidey", url=site.url(), _version="1"), "run.json")["exit_code"] == 0

    refused = scrapyd.schedule("spidey", url=site.url(), max_dept="2")
    assert scrapyd.output(refused, "run.json")["exit_code"] == 2
    assert "max_depth" in scrapyd.log(refused)

    (scrapyd.home / "feeds.txt").write_text(site.url("/rss"))
    assert [entry["title"] for entry in scrapyd.items(scrapyd.schedule("feeds", config="feeds.txt"))] == ["News"]

    store = f"sqlite:///{scrapyd.home}/queue.db"
    spidey_process("submit", site.url(), "--store", store, "--crawl-id", "c")
    assert "'finish_reason': 'finished'" in scrapyd.log(scrapyd.schedule("worker", store=store, idle_exit="0.5"))
    assert spidey_process.reporting("report", "c", "--store", store).report["results"] == results


@pytest.mark.xdist_group("scrapyd")
def test_a_subclass_or_a_spider_with_the_add_on_under_scrapyd_loses_no_item_to_sigkill(scrapyd, serve):
    leaves = [f"/{number}" for number in range(150)]
    site = serve({"/": page(*leaves)} | dict.fromkeys(leaves, Reply("leaf", delay=0.05)))
    first = scrapyd.schedule("titles", url=site.url())
    wait_until(lambda: len(site.paths) > 90)
    os.kill(scrapyd.jobs("running")[first]["pid"], signal.SIGKILL)
    killed = scrapyd.items(first)
    resumed = scrapyd.items(scrapyd.schedule("titles", url=site.url(), crawl_id=first))
    assert {item["url"] for item in killed + resumed} == set(map(site.url, site.routes))
    assert len(resumed) < len(leaves)

    site.routes["/"], site.routes["/9"] = page(*leaves[:20]), Reply(delay=600)
    site.hits.clear()
    first = scrapyd.schedule("plain", url=site.url())
    wait_until(lambda: "/9" in site.paths)
    os.kill(scrapyd.jobs("running")[first]["pid"], signal.SIGKILL)
    site.routes["/9"] = "leaf"
    resumed = scrapyd.schedule("plain", url=site.url(), setting=f"SPIDEY_CRAWL_ID={first}")
    assert [item["url"] for item in scrapyd.items(resumed)] == list(map(site.url, ["/", *leaves[:20]]))
    assert site.paths.count("/") == 1
    again = scrapyd.schedule("plain", url=site.url(), setting=f"SPIDEY_CRAWL_ID={first}", _version="1")
    assert scrapyd.items(again) == scrapyd.items(resumed)
