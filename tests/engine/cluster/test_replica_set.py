"""Members of a replica set come and go, and the report is still that of one unbroken process on SQLite."""

from uuid import uuid4

import pytest
from pymongo import MongoClient

from scripts.local_cluster import ReplicaSet, eventually
from spidey_project.store import open_store
from tests.engine.cluster.conftest import EVERYTHING, Cluster, under_way, worker_record
from tests.support import wait_until

pytestmark = pytest.mark.xdist_group("replica-sets")
FEW = ("-s", "CONCURRENT_REQUESTS=3")


@pytest.fixture(scope="module")
def replica_set(mongod, tmp_path_factory):
    with ReplicaSet(tmp_path_factory.mktemp("members"), 3) as started:
        yield started


@pytest.fixture
def members(replica_set):
    for member in replica_set.members:
        if member.process.poll() is not None:
            member.start()
    replica_set.wait_until_whole()
    return replica_set


@pytest.fixture
def database():
    return uuid4().hex


@pytest.fixture
def cluster(spidey_process, members, database):
    return Cluster(spidey_process, members.url(database))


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


def test_a_member_and_a_worker_join_mid_crawl(cluster, members, database, tangle):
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
        eventually(lambda: copy[database].jobs.count_documents({}) == len(run.pages))
