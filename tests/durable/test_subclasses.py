"""A subclass of Spidey's spider has Requests of its own too."""

import pytest

from tests.durable.shop import PASSWORD, SESSION
from tests.support import wait_until

PARENT = "spidey_project.SpideySpider"
RUN = ("run", "own.py", "--crawl-id", "c", "-O", "items.jsonl", "-a", "output_dir=out")
LOGIN = f"""
async def start(self):
    yield Request(SITE + "/login", self.log_in)
def log_in(self, response):
    fields = {{"csrf": response.css("[name=csrf]").attrib["value"], "password": "{PASSWORD}"}}
    yield scrapy.FormRequest(response.url, formdata=fields, callback=self.orders)
def orders(self, response):
    yield from response.follow_all(css="a", callback=self.order, cb_kwargs={{"source": response.url}})
def order(self, response, source):
    yield {{"order": response.css("h1::text").get(), "source": source}}
"""


def finished(runner, *more):
    return runner.finish(runner.start(*RUN, *more), "out")


def test_a_second_callback_runs_beside_the_pages_and_leaves_the_report_alone(runner, shop):
    body = """
options = {"max_depth": 1, "processors": "link-checker"}
async def start(self):
    yield Request(SITE + "/list/0")
    yield {"from": "start"}
def parse(self, response):
    yield {"page": response.url}
    if response.url.endswith("/list/0") and self.settings.getbool("DETAILS"):
        for path in ("/old/4", "/book/2", "/gone", "/private", "http://other.test/"):
            yield response.follow(path, self.detail, errback=self.lost, cb_kwargs={"on": response.url})
def detail(self, response, on):
    yield {"detail": response.url, "on": on, "referer": response.request.headers["Referer"].decode()}
    yield from response.follow_all(["/list/0", "/list/3"])
def lost(self, failure):
    yield {"lost": failure.request.url}
"""
    runner.write(body, parent=PARENT)
    without = finished(runner, "--crawl-id", "without")
    report, pages = without.report_bytes, runner.items("items.jsonl")
    run = finished(runner, "-s", "DETAILS=1")
    assert (run.code, run.report_bytes) == (0, report) and {"from": "start"} in pages
    start = shop.url("/list/0")
    own = [item for item in runner.items("items.jsonl") if item not in pages]
    assert len(runner.items("items.jsonl")) == len(pages) + len(own)
    assert sorted(own, key=str) == [
        {"detail": shop.url("/book/2"), "on": start, "referer": start},
        *({"lost": url} for url in (shop.url("/gone"), shop.url("/private"), "http://other.test/")),
        {"page": shop.url("/list/3")},
    ]
    assert f"failed: {shop.url('/gone')}: status 404" in run.err and "blocked: http://other.test/" in run.err
    shop.routes["/gone"] = "back"
    assert "reopened 1 request" in runner("retry", "c").err
    assert finished(runner, "-s", "DETAILS=1").report_bytes == report
    assert runner.items("items.jsonl")[-1]["detail"] == shop.url("/gone")


def test_it_logs_in_by_a_form_and_stays_so_after_a_kill(runner, shop):
    runner.write(LOGIN, parent=PARENT)
    shop.delay = 0.02
    process = runner.start(*RUN, "-a", "concurrency=1")
    wait_until(lambda: "/order/9" in shop.paths)
    process.kill()
    process.wait()
    shop.delay = 0
    run = finished(runner, "-a", "formats=json,html,csv,markdown,junit")
    assert (run.code, run.err, shop.paths.count("/login")) == (0, "", 2)
    assert {item["order"] for item in runner.items("items.jsonl")} == {f"Order {each}" for each in range(24)}
    stored = b"".join(path.read_bytes() for path in (runner.folder / ".spidey").iterdir())
    assert PASSWORD.encode() not in stored and SESSION.encode() not in stored


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("start_urls = [SITE + '/book/1']\ndef parse(self, r): yield r.follow('/x', lambda r: 0)", 1, "lambda"),
        ("def start_requests(self): yield Request(SITE)", 2, "async def start"),
        ("async def start(self): yield 1 / 0", 1, "Own.start raised ZeroDivisionError"),
    ],
)
def test_what_it_cannot_do_gets_one_line(runner, body, code, words):
    runner.write(body, parent=PARENT)
    finished(runner).assert_one_line(code, words)


@pytest.mark.parametrize(
    ("command", "name"), [("crawl", "report.json"), ("crawl", "../out/run.json"), ("audit", "pages.csv")]
)
def test_an_export_onto_a_report_is_refused_before_any_request(spidey, shop, command, name):
    spidey(command, shop.url("/book/1"), "--output-dir", "out", "-O", f"out/{name}").assert_one_line(2, name, "own")
    assert shop.hits == []


def test_an_export_onto_a_formats_second_file_is_refused_too(spidey, shop):
    feeds = 'FEEDS={"out/redirects.nginx.conf": {"format": "csv"}}'
    options = ("--formats", "redirects", "--output-dir", "out", "-s", feeds)
    spidey("check", shop.url("/book/1"), *options).assert_one_line(2, "redirects.nginx.conf", "own")
