"""Each fault ends in the report of one unbroken process on SQLite."""

import signal
import sys

import pytest
from pymongo import MongoClient

from scripts.local_cluster import Member, ReplicaSet, eventually, free_port
from spidey_project.store import open_store
from tests.engine.cluster.conftest import EVERYTHING, Cluster
from tests.news.feeds.documents import rss
from tests.support import ROOT, is_listening, wait_until

pytestmark = pytest.mark.xdist_group("replica-sets")
FEW = ("-s", "CONCURRENT_REQUESTS=3")


@pytest.fixture
def members(mongod, tmp_path):
    with ReplicaSet(tmp_path / "mongo", 3) as replica_set:
        yield replica_set


@pytest.fixture
def cluster(spidey_process, members):
    return Cluster(spidey_process, members.url())


def under_way(site, more=20):
    target = len(site.hits) + more
    wait_until(lambda: len(site.hits) >= target)


def worker_record(cluster, process):
    store = open_store(cluster.url)
    found = [worker for worker in store.workers.all(live=True) if worker.pid == process.pid]
    store.close()
    return found[0] if found else None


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


def test_the_primary_is_killed(cluster, members, tangle):
    workers = cluster.workers(2, *FEW)
    crawl_id = cluster.submit(tangle.url("/0"), *EVERYTHING)
    store = open_store(cluster.url)
    under_way(tangle, 60)
    acknowledged = {
        job.url.removeprefix(tangle.origin) for job, outcome in store.jobs.pages(crawl_id) if outcome.status
    }
    members.primary().kill()
    store.close()
    assert cluster.report(crawl_id).report_bytes == tangle.alone.report_bytes
    assert {tangle.paths.count(path) for path in acknowledged} == {1}
    assert [worker.poll() for worker in workers] == [None, None]


def test_a_member_and_a_worker_join_mid_crawl(cluster, members, tangle):
    tangle.delay = 0.4
    cluster.workers(1, *FEW)
    crawl_id = cluster.submit(tangle.url("/0"), *EVERYTHING)
    under_way(tangle, 5)
    member = members.add_member()
    [newcomer] = cluster.workers(1, *FEW)
    wait_until(lambda: worker_record(cluster, newcomer).rate > 0)
    tangle.delay = 0
    run = cluster.report(crawl_id)
    assert run.report_bytes == tangle.alone.report_bytes
    with MongoClient(member.host, directConnection=True) as copy:
        eventually(lambda: copy.spidey.jobs.count_documents({}) == len(run.pages))


def test_two_of_three_members_are_gone(cluster, members, tangle, serve):
    cached = serve({"/": '<a href="/a">cached</a>', "/a": "words"}, host="127.0.0.2")
    [worker] = cluster.workers(1, *FEW)
    online = cluster.report(cluster.submit(cached.url()))
    crawl_id = cluster.submit(tangle.url("/0"), *EVERYTHING)
    under_way(tangle)
    primary = members.primary()
    gone = [primary, next(member for member in members.members if member is not primary)]
    for member in gone:
        member.kill()
    assert "majority" in worker.stderr.readline()

    cached.hits.clear()
    offline = cluster.spidey.crawl(cached.url(), "--offline", "--cache", cluster.url)
    assert (offline.report_bytes, cached.hits) == (online.report_bytes, [])

    tangle.delay = 0
    gone[1].start()
    assert cluster.report(crawl_id).report_bytes == tangle.alone.report_bytes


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
