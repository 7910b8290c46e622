import gzip
import json

from benchmarks.measuring import measure, spidey_crawl
from tests.processors import CUSTOM
from tests.site import Reply, page


def test_sixteen_bodies_that_expand_to_99_mb_stay_under_a_gigabyte(serve, tmp_path):
    bomb = Reply(gzip.compress(bytes(99_000_000)), 200, {"Content-Encoding": "gzip"}, "application/octet-stream")
    routes = {f"/{number}": bomb for number in range(16)}
    site = serve(routes | {"/": page(*routes)})
    measured = measure(spidey_crawl(site.url(), *CUSTOM, "--processors", "paths"), tmp_path, sample_seconds=0.02)
    assert json.loads((tmp_path / "out/report.json").read_text())["results"]["paths"] == ["/", *routes]
    # The lower bound shows that the bodies were loaded at all.
    assert 150 < measured.megabytes < 1000
