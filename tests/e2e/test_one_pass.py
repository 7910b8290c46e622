"""An audit, a mirror, a WARC and clean text come of one pass, and are the same however it is run."""

import signal
from collections import Counter

import pytest

from tests.engine.cluster.conftest import Cluster
from tests.processors.mirror.copies import records, tree
from tests.processors.site_audit.sites import FILES
from tests.site import Reply, page, redirect
from tests.support import Spidey, wait_until

TWINS = [f"/{name}{number}" for number in range(20) for name in ("p", "P", "p/")]


def outputs(folder, name):
    reports = tree(folder / f"{name}-out")
    files = {each: reports[each] for each in (*FILES, "pages.jsonl")}
    return tree(folder / name), records(folder / f"{name}.warc.gz"), files


def into(name):
    files = ("--mirror-dir", name, "--warc", f"{name}.warc.gz", "--output-dir", f"{name}-out")
    return "--processors", "site-audit,page-text", "--max-depth", "inf", "--trap-guard", *files


@pytest.fixture
def site(serve, spidey_process, tmp_path):
    site = serve({"/": page("/old", "/gone", *TWINS), "/old": redirect("/new"), "/gone": Reply("gone", 404)})
    site.routes |= {path: page("/", "/old", text=path, headers={"ETag": '"1"'}) for path in ("/new", *TWINS)}
    assert spidey_process("crawl", site.url(), *into("plain"), "--store", "sqlite:///plain.db").code == 0
    assert max(Counter(site.paths).values()) == 1
    site.expected = outputs(tmp_path, "plain")
    assert len(site.expected[1]) == len(site.routes)
    site.hits.clear()
    return site


def test_offline(site, spidey_process, tmp_path):
    spidey_process("crawl", site.url(), *into("again"), "--store", "sqlite:///plain.db", "--offline")
    assert outputs(tmp_path, "again") == site.expected
    assert site.hits == []


def test_paused_killed_and_resumed_from_another_folder(site, spidey_process, tmp_path):
    site.delay = 0.1
    command = ("crawl", site.url(), *into("again"), "--crawl-id", "c", "--concurrency", 2)
    for stop in (signal.SIGTERM, signal.SIGKILL):
        enough = len(site.paths) + 12
        process = spidey_process.start(*command)
        wait_until(lambda enough=enough: len(site.paths) >= enough)
        process.send_signal(stop)
        assert spidey_process.finish(process).code in (4, -signal.SIGKILL)
    site.delay = 0
    (tmp_path / "elsewhere").mkdir()
    assert Spidey(tmp_path / "elsewhere")("resume", "c", "--store", f"sqlite:///{tmp_path}/.spidey/spidey.db").code == 0
    assert outputs(tmp_path, "again") == site.expected


def test_on_mongodb_workers(site, spidey_process, mongo_url, tmp_path):
    cluster = Cluster(spidey_process, mongo_url)
    cluster.workers(2, "-s", "CONCURRENT_REQUESTS=2")
    crawl_id = cluster.submit(site.url(), *into("again"))
    assert spidey_process("report", crawl_id, "--wait", "--store", mongo_url).code == 0
    assert outputs(tmp_path, "again") == site.expected
