from contextlib import closing

from spidey_project import SpideyConfig
from spidey_project.crawls.control import submit_for_workers
from spidey_project.store import open_store


def test_any_worker_keeps_a_visitors_crawl_from_a_name_that_is_private(serve, spidey, names):
    site = serve({"/": "home"})
    names["site.test"] = "127.0.0.1"
    with closing(open_store("sqlite:///.spidey/spidey.db")) as store:
        config = SpideyConfig(url=f"http://site.test:{site.port}/", crawl_id="c")
        submit_for_workers(store, config, public_only=True)
    spidey("worker", "--idle-exit", 0.2)
    assert (spidey.reporting("report", "c").pages["/"]["error"], site.hits) == ("private-address", [])
