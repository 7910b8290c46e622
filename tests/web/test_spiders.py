"""The crawls of ordinary spiders."""

from tests.site import page
from tests.support import write_files

SPIDER = """
import scrapy
class Books(scrapy.Spider):
    name = "<b>books</b>"
    start_urls = [{start!r}]
    def parse(self, response):
        yield {{"url": response.url}}
        yield from response.follow_all(css="a")
"""


def test_a_spiders_crawl_is_listed_with_its_counts_and_failures(visitor, server, serve, spidey_process):
    site = serve({"/": page("/a", "/gone"), "/a": "A"})
    write_files(spidey_process.folder, {"books.py": SPIDER.format(start=site.url())})
    assert spidey_process("run", "books.py", "--crawl-id", "night").code == 0
    for path in ("/", "/spiders"):
        visitor.open(path)
        assert visitor.texts(".rows li .count") == ["2 items · 2 requests done, 1 failed"]
    visitor.follow("<b>books</b>")
    assert visitor.texts(".rows li") == [f"{site.url('/gone')}: status 404"]
    assert server.get("/api/crawls/night").json()["jobs"] == {"open": 0, "in_progress": 0, "done": 2, "failed": 1}
    for path in ("/crawls/night/pages", "/crawls/night/tree", "/crawls/night/page?url=x", "/api/crawls/night/report"):
        assert server.get(path).status_code < 500
