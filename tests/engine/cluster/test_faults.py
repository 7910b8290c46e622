"""Each fault ends in the report of one unbroken process on SQLite."""

import signal
import sys

import pytest
from pymongo import MongoClient

from scripts.local_cluster import Member, eventually, free_port
from tests.engine.cluster.conftest import EVERYTHING, Cluster, under_way, worker_record
from tests.news.feeds.documents import rss
from tests.support import ROOT, is_listening, wait_until

pytestmark = pytest.mark.xdist_group("replica-sets")
FEW = ("-s", "CONCURRENT_REQUESTS=3")


def test_workers_are_killed_and_suspended(spidey_process, mongo_url, tangle):
    cluster = Cluster(spidey_process, mongo_url)
    killed, sleeper, _ = cluster.workers(3, *FEW, lease=3)
    crawl_id = cluster.submit(tangle.url("/0"), *EVERYTHING)
    under_way(tangle)
    killed.kill()
    sleeper.send_signal(signal.SIGSTOP)
    wait_until(lambda: not worker_record(cluster, sleeper))
    under_way(tangle, 40)
    sleeper.send_signal(signal.SIGCONT)
    assert cluster.report(crawl_id).report_bytes == tangle.alone.report_bytes and sleeper.poll() is None


def test_an_unreachable_store(spidey_process):
    run = spidey_process("worker", "--store", f"mongodb://me:hunter2@127.0.0.1:{free_port()}/spidey")
    run.assert_one_line(1, "cannot reach", "me:***@")
    assert "hunter2" not in run.err


def test_a_lone_server_with_a_password(mongod, spidey_process, tangle, tmp_path):
    server = Member(tmp_path / "mongo", "--auth")
    try:
        eventually(lambda: server.command("createUser", "me", pwd="right", roles=["readWriteAnyDatabase"]))
        url = f"mongodb://me:right@{server.host}/spidey?authSource=admin"
        wrong = spidey_process("status", "--store", url.replace("right", "hunter2"))
        wrong.assert_one_line(1, "refused", "me:***@")
        assert "hunter2" not in wrong.err
        spidey_process("status", "--store", f"{url}&replicaSet=rs0").assert_one_line(1, "--replSet rs0")
        tangle.delay = 0
        assert (
            spidey_process.crawl(tangle.url("/0"), *EVERYTHING, "--store", url).report_bytes
            == tangle.alone.report_bytes
        )
    finally:
        server.kill()


def test_a_newer_format_is_refused(mongo_url, spidey):
    with MongoClient(mongo_url) as client:
        client.get_database().meta.insert_one({"_id": "spidey", "format": 99})
        spidey("status", "--store", mongo_url).assert_one_line(1, "newer")
        assert client.get_database().list_collection_names() == ["meta"]


def test_without_the_driver_one_line_says_how_to_install_it(spidey, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymongo", None)
    spidey("status", "--store", "mongodb://127.0.0.1:9/x").assert_one_line(1, 'pip install ".[mongo]"')


def test_the_local_cluster_works_and_ctrl_c_stops_all_of_it(mongod, spidey_process, serve):
    script = spidey_process.start(program=[sys.executable, ROOT / "scripts/local_cluster.py"])
    url = next(line for line in script.stdout if "SPIDEY_STORE" in line).split("'")[1]
    cluster = Cluster(spidey_process, url)
    assert cluster.report(cluster.submit(serve({"/": "home"}).url())).code == 0
    script.send_signal(signal.SIGINT)
    assert spidey_process.finish(script).code == 0
    assert not any(is_listening(int(host.split(":")[1])) for host in url.split("/")[2].split(","))


def test_a_user_who_may_only_read_searches(mongod, spidey, serve, tmp_path):
    server = Member(tmp_path / "mongo", "--auth")
    try:
        eventually(lambda: server.command("createUser", "me", pwd="right", roles=["root"]))
        url = f"mongodb://me:right@{server.host}/spidey?authSource=admin"
        with MongoClient(url) as client:
            client.admin.command("createUser", "you", pwd="right", roles=["readAnyDatabase"])
        site = serve({"/rss": rss({"title": "Talks", "link": "/a", "content": "Ships wait."})})
        spidey("feeds", "add", site.url("/rss"), "--store", url)
        spidey("feeds", "poll", "--once", "--store", url)
        [index] = (tmp_path / ".spidey").glob("*.index.db")
        index.unlink()
        theirs = ("--store", url.replace("me:", "you:"))
        for command in (("search", "ships"), ("feeds", "export"), ("feeds", "list")):
            assert site.url() in spidey(*command, *theirs).out
        spidey("feeds", "remove", site.url("/rss"), *theirs).assert_one_line(1, "roles")
    finally:
        server.kill()
