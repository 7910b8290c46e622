import json

from tests.site import Reply, page


def test_a_page_that_cannot_be_decoded_fails_alone(spidey, serve, tmp_path):
    site = serve({"/": page("/cut", "/whole"), "/cut": Reply("<meta", 200, {}, "text/html"), "/whole": page()})
    spidey("crawl", site.url(), "--output-dir", "out")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert [each["state"] for each in report["pages"]] == ["fetched", "failed", "fetched"]
