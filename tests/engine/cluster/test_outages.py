"""Outages that workers meet."""

from tests.outages import UNAVAILABLE, Shaky
from tests.site import Reply, in_turn


def test_workers_pause_for_an_outage_and_one_that_joins_later_waits_for_robots_txt(cluster, serve):
    shaky = Shaky(serve())
    unbroken = cluster.spidey.crawl(shaky.site.url(), "--store", "sqlite:///alone.db")
    cluster.workers(2)
    shaky.go_down(at="/5")
    crawl_id = cluster.submit(shaky.site.url(), "--outage-wait", 1)
    assert cluster.report(crawl_id).code == 4
    status = cluster.status(crawl_id)
    assert status["status"] == "paused"
    assert [each["kind"] for each in status["warnings"]] == ["outage"]

    shaky.come_back()
    shaky.site.routes["/robots.txt"] = in_turn(UNAVAILABLE, Reply(status=404))
    cluster("submit", shaky.site.url(), "--outage-wait", "1m", "--crawl-id", crawl_id)
    assert cluster.report(crawl_id).report_bytes == unbroken.report_bytes
    assert cluster.status(crawl_id)["warnings"] == []
