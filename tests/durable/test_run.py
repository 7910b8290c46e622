"""`spidey run`: what it refuses, how it ends, and the commands around it."""

import json
import signal

import pytest

from tests.durable.shop import PASSWORD, SESSION
from tests.site import Reply, in_turn, page
from tests.support import SCRAPY, wait_until, write_files

BOOKS = ("run", "books.py", "--crawl-id", "c", "-O", "items.jsonl")
OWN = ("run", "own.py", "--crawl-id", "c", "-O", "items.jsonl")
ADDON = ("-s", 'ADDONS={"spidey_project.Durable": 0}')
LISTING = """
start_urls = [SITE + "/"]
def parse(self, response):
    yield {"path": response.url.removeprefix(SITE)}
    yield from response.follow_all(css="a")
"""
ONE_ITEM = """
start_urls = [SITE + "/book/1"]
def more(self, response): pass
def parse(self, response):
  yield {"a": 1}
"""


def paths(runner, name="items.jsonl"):
    return [item["path"] for item in runner.items(name)]


def status(runner, *more):
    return json.loads(runner("status", "c", "--json", *more).out)


def test_items_come_level_by_level_and_the_first_duplicate_wins(runner, shop):
    shop.routes |= {
        "/": page("/slow", "/quick"),
        "/slow": page("/both", "/a", delay=0.2),
        "/quick": page("/b", "/both"),
    }
    shop.routes |= dict.fromkeys(["/both", "/a", "/b"], "")
    runner.write(
        LISTING.replace('css="a")', 'css="a", meta={"from": response.url})').replace(")}", ")} | response.meta")
    )
    run = runner(*OWN)
    assert (run.code, run.out, run.err) == (0, "Crawl c has 6 items: 6 requests done\n", "")
    assert paths(runner) == ["/", "/slow", "/quick", "/both", "/a", "/b"]
    assert runner.items("items.jsonl")[3]["from"] == shop.url("/slow")
    slow = next(hit for hit in shop.hits if hit.path == "/slow")
    assert all(hit.started > slow.answered for hit in shop.hits[3:])
    assert status(runner)["jobs"] == {"open": 0, "in_progress": 0, "done": 6, "failed": 0}
    assert "spider own" in runner("status").out


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("Request(SITE, lambda response: None)", ["parse made", "callback is a lambda"]),
        ("Request(SITE, self.more, errback=print)", ["for more", "errback is the function print"]),
        (
            "Request(SITE, self.more, cb_kwargs={'all': {'it': response}})",
            ["for more", "cb_kwargs['all']['it'] is a value of the type HtmlResponse"],
        ),
        ("Request(SITE, meta={'links': [response.css('a')]})", ["for parse", "meta['links'] is", "SelectorList"]),
        ("Request(SITE, method='POST', body=b'x' * 9_000_000)", ["over 10,000,000 bytes"]),
    ],
)
def test_what_cannot_be_stored_stops_the_crawl_and_is_named(runner, request_, words):
    runner.write(f"{ONE_ITEM}  yield {request_}")
    runner(*OWN).assert_one_line(1, *words)


def test_a_crawl_that_could_not_store_a_request_goes_on_once_the_code_is_mended(runner):
    runner.write(f"{ONE_ITEM}  yield Request(SITE, lambda response: None)")
    assert runner(*OWN).code == 1
    runner.write(ONE_ITEM)
    assert (runner(*OWN).code, runner.items("items.jsonl")) == (0, [{"a": 1}])


def test_an_id_is_for_one_spider_with_its_arguments(runner, shop):
    runner.spider = "Details"
    assert runner(*BOOKS, "-a", "first=3").code == 0
    items, hits = runner.read("items.jsonl"), len(shop.hits)
    runner.write(LISTING)
    runner(*BOOKS, "-a", "first=2").assert_one_line(2, "other arguments")
    runner(*OWN).assert_one_line(2, "another spider")
    runner("resume", "c").assert_one_line(2, "books", "--crawl-id c")
    runner("report", "c").assert_one_line(2, "-O FILE")
    assert runner.read("items.jsonl") == items

    again = runner("run", "books.py", "--crawl-id", "c", "-a", "first=3", "-O", "items.csv", "-O", "-:jsonl")
    assert "complete already" in again.err and again.out.encode() == items and len(shop.hits) == hits
    assert runner.read("items.csv").decode().splitlines()[:2] == [
        "listed_as,title,price",
        'Book 18,"Book 18, “café”",£18.50',
    ]
    assert runner("prune", "--keep", 0).out == "Dropped 1 crawl; 0 left.\n"


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["gone.py"], 2, "does not exist"),
        (["books"], 2, "no Scrapy project"),
        (["json.py"], 2, "another Python module"),
        (["broken.py"], 2, "SyntaxError"),
        (["empty.py"], 2, "no spider"),
        (["books.py", "-a", "first"], 2, "NAME=VALUE"),
        (["books.py", "-O", "items.docx"], 2, "docx"),
        (["books.py", "-O", "empty.py/items.csv"], 1, "cannot write"),
        (["books.py", "-O", ".:csv"], 2, "a folder"),
        (["books.py", "-O", ".spidey/spidey.db:csv"], 2, "own files"),
        (["books.py", "--time-limit", "soon"], 2, "time_limit"),
        (["books.py", "-s", 'ITEM_PIPELINES={"gone.Pipeline": 1}'], 1, "gone"),
        (["books.py", "-s", 'FEEDS={"a.x": {"format": "x"}}', "-s", "LOG_ENABLED=0"], 2, "FEEDS"),
    ],
)
def test_bad_input_gets_one_line_and_makes_no_request(runner, shop, words, code, message):
    write_files(runner.folder, {"json.py": "", "broken.py": "def", "empty.py": ""})
    runner("run", *words).assert_one_line(code, message)
    assert shop.hits == []


@pytest.mark.parametrize("way", ["signal", "cancel", "time limit"])
def test_a_stop_cuts_downloads_short_and_appends_no_item_twice(runner, shop, way):
    shop.routes |= {"/": page("/a", "/hangs"), "/a": "", "/hangs": Reply(delay=600)}
    runner.write(LISTING)
    write_files(runner.folder, {"all.jsonl": '{"path": "before"}\n'})
    command = ("run", "own.py", "--crawl-id", "c", "-o", "all.jsonl")
    process = runner.start(*command, *(["--time-limit", 2] if way == "time limit" else []))
    wait_until(lambda: "/hangs" in shop.paths and status(runner)["jobs"]["done"] == 2)
    if way == "signal":
        process.send_signal(signal.SIGINT)
    elif way == "cancel":
        runner("cancel", "c")
    runner.finish(process).assert_one_line(4, "--crawl-id c")
    assert paths(runner, "all.jsonl") == ["before", "/", "/a"]

    write_files(runner.folder, {"all.jsonl": runner.read("all.jsonl") + b'{"path": "after"}\n'})
    shop.routes["/hangs"] = ""
    assert [runner(*command).code for _ in range(2)] == [0, 0]
    assert paths(runner, "all.jsonl") == ["before", "/", "/a", "/hangs", "after"]
    assert shop.paths.count("/a") == 1


def test_a_time_in_an_exports_name_is_the_crawls_so_a_second_run_doubles_nothing(runner, shop):
    runner.write(ONE_ITEM + "  yield {'a': 2}")
    feeds = {
        "%(time)s.all": {"format": "jl"},
        "%(batch_time)s.part": {"format": "jl", "batch_item_count": 1},
    }
    for _ in range(2):
        runner("run", "own.py", "--crawl-id", "c", "-s", f"FEEDS={json.dumps(feeds)}")
    assert [runner.items(path) for path in runner.folder.glob("*.all")] == [[{"a": 1}, {"a": 2}]]
    assert [runner.items(path) for path in sorted(runner.folder.glob("*.part"))] == [[{"a": 1}], [{"a": 2}]]


def test_an_export_goes_down_a_pipe(runner):
    runner.write(ONE_ITEM + "custom_settings = {'FEEDS': {'/dev/stdout': {'format': 'jl'}}}")
    run = runner("run", "own.py")
    assert (run.code, run.out) == (0, '{"a": 1}\n')


def test_a_spider_that_was_written_for_jobdir_has_its_state(runner):
    runner.write(ONE_ITEM + "  yield {'seen': self.state.get('seen', 0)}")
    assert "JOBDIR is ignored" in runner(*OWN, "-s", "JOBDIR=job").err
    assert runner.items("items.jsonl") == [{"a": 1}, {"seen": 0}]


def test_an_error_that_repeats_the_url_shows_no_password(runner):
    runner.write(f"start_urls = [SITE + '/echo?password={PASSWORD}']\ndef parse(self, r): raise ValueError(r.url)")
    runner.site.routes[f"/echo?password={PASSWORD}"] = ""
    run = runner(*OWN, "-s", "LOG_ENABLED=0")
    run.assert_one_line(1, f"ValueError: {runner.site.url('/echo?password=***')}")
    assert PASSWORD not in run.err


def test_a_spider_that_closes_itself_is_complete_only_if_nothing_is_left(runner, shop):
    shop.routes |= {"/": page("/a"), "/a": page("/b"), "/b": ""}
    runner.write(LISTING + "    if not response.text: raise scrapy.exceptions.CloseSpider('done')")
    runner(*OWN, "-s", "CLOSESPIDER_ITEMCOUNT=1").assert_one_line(4, "not finished")
    assert (runner(*OWN).code, paths(runner)) == (0, ["/", "/a", "/b"])


def test_retry_reopens_what_failed_or_raised(runner, shop, store_url):
    shop.routes |= {"/": page("/down", "/odd", "/fine"), "/fine": "", "/below": page("/fine")}
    shop.routes |= {"/down": in_turn(Reply(status=503), page("/below")), "/odd": in_turn("odd", "")}
    runner.write(LISTING + "    assert response.text != 'odd'")
    store = ("--store", store_url)
    first = runner(*OWN, *store, "-s", "RETRY_ENABLED=0")
    assert (first.code, paths(runner)) == (0, ["/", "/odd", "/fine"])
    assert f"failed: {shop.url('/down')}: status 503" in first.out and "Own.parse raised AssertionError" in first.out
    retry = runner("retry", "c", *store)
    assert retry.out == "c\n" and "reopened 2 requests" in retry.err
    runner("retry", "c", *store).assert_one_line(2, "not finished")
    assert runner(*OWN, *store).out == "Crawl c has 5 items: 5 requests done\n"
    assert paths(runner) == ["/", "/down", "/odd", "/fine", "/below"] and len(shop.paths) == 7


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("start_urls = [SITE + '/gone']", "status 404; to try again, run `spidey retry c`"),
        (
            "class Down:\n  def open_spider(self): raise OSError\ncustom_settings = {'ITEM_PIPELINES': {Down: 1}}",
            "Down.open_spider raised OSError",
        ),
        ("async def start(self): yield 1 / 0", "Own.start raised ZeroDivisionError"),
        ("async def start(self):\n  yield {'a': b''}\n  yield {'a': 1}", "item 1 can't be exported"),
    ],
)
def test_a_crawl_that_fails_exits_1(runner, body, words):
    runner.write(body)
    runner(*OWN, "-s", "LOG_ENABLED=0").assert_one_line(1, words)


def test_no_cookie_or_password_outlasts_the_crawl(runner, shop):
    runner.spider, shop.routes["/order/3"] = "Login", Reply(status=500)
    assert runner(*BOOKS).code == 0
    stored = b"".join(path.read_bytes() for path in (runner.folder / ".spidey").iterdir())
    assert b"/order/3" in stored and PASSWORD.encode() not in stored and SESSION.encode() not in stored
    assert "cookies were deleted" in runner("retry", "c").err


def test_every_request_that_waits_for_robots_txt_obeys_it(runner, shop):
    runner.write("start_urls = [f'{SITE}/private/{number}' for number in range(9)]")
    run = runner(*OWN, "-s", "ROBOTSTXT_OBEY=1")
    assert shop.paths == [] and "9 ignored" in run.out


@pytest.mark.parametrize("limit", ["CONCURRENT_REQUESTS_PER_DOMAIN=2", "DOWNLOAD_DELAY=0.1"])
def test_a_hosts_limits_hold_over_all_workers(runner, shop, mongo_url, limit):
    leaves = [f"/{number}" for number in range(30)]
    shop.routes |= {"/": page(*leaves)} | dict.fromkeys(leaves, Reply(delay=0 if "DELAY" in limit else 0.15))
    runner.write(LISTING + "    with open(f'{os.getpid()}.pid', 'w'): pass")
    settings = ("-s", limit, "-s", "DOWNLOAD_DELAY_JITTER=0", "-s", "CONCURRENT_REQUESTS=3")
    workers = [runner.start(*OWN, "--store", mongo_url, *settings) for _ in range(3)]
    assert [runner.finish(each).code for each in workers] == [0, 0, 0]
    assert paths(runner) == ["/", *leaves] and len(list(runner.folder.glob("*.pid"))) > 1
    if "DELAY" in limit:
        assert all(later.started - hit.started > 0.3 for hit, later in zip(shop.hits, shop.hits[5:], strict=False))
    else:
        assert shop.most_in_flight == 2


def test_the_add_on_does_the_same_in_any_project(runner, shop):
    shop.routes |= {"/": page("/a"), "/a": Reply(delay=600)}
    settings = "SPIDER_MODULES = ['own']\nADDONS = {'spidey_project.Durable': 0}\nLOG_LEVEL = 'ERROR'"
    write_files(runner.folder, {"scrapy.cfg": "[settings]\ndefault = shop_settings", "shop_settings.py": settings})
    runner.write(LISTING)
    command = ("crawl", "own", "-O", "items.jsonl", "-s", "SPIDEY_CRAWL_ID=c")
    process = runner.start(*command, "-a", "kind=poetry", program=SCRAPY)
    wait_until(lambda: "/a" in shop.paths)
    process.terminate()
    runner.finish(process).assert_one_line(4, "not finished")
    runner(*command, "-akind=prose", program=SCRAPY).assert_one_line(2, "other arguments")
    shop.routes["/a"] = ""
    assert runner("run", "own", "--crawl-id", "c", "-O", "items.jsonl", "-a", "kind=poetry").code == 0
    assert (paths(runner), shop.paths) == (["/", "/a"], ["/", "/a", "/a"])
    assert runner("fetch", "--spider", "own", shop.url("/book/1"), program=SCRAPY).out.startswith("<h1>Book 1")


def test_the_newest_cookie_wins_though_its_request_comes_first(runner, shop):
    def setting(value, delay):
        return page("/echo", headers={"Set-Cookie": f"sid={value}"}, delay=delay)

    shop.routes |= {"/": page("/late", "/early"), "/late": setting("new", 0.3), "/early": setting("old", 0)}
    runner.write(LISTING)
    assert runner(*OWN).code == 0
    assert shop.hits[-1].headers["Cookie"] == "sid=new"


def test_retry_neither_loses_nor_doubles_what_an_errback_has_asked_for(runner, shop):
    shop.routes |= {"/a": Reply(status=503), "/b": Reply(status=503), "/from-a": "", "/instead": ""}
    runner.write("""
custom_settings = {"RETRY_ENABLED": False}
async def start(self):
    yield Request(SITE + "/a", errback=self.instead)
    yield Request(SITE + "/b", errback=self.once_more)
def instead(self, failure):
    yield Request(SITE + "/instead", dont_filter=True)
def once_more(self, failure):
    yield failure.request.replace(dont_filter=True, errback=None)
def parse(self, response):
    yield {"path": response.url.removeprefix(SITE)}
    yield from response.follow_all(css="a", dont_filter=True)
""")
    assert "2 failed" in runner(*OWN).out
    shop.routes |= {"/a": page("/from-a"), "/b": ""}
    runner("retry", "c")
    assert (runner(*OWN).code, paths(runner)) == (0, ["/a", "/instead", "/b", "/from-a"])


def test_a_request_stays_as_its_class_and_a_middleware_have_made_it(runner, shop):
    shop.routes["/gateway?key=1"] = lambda hit: hit.headers["Authorization"]
    runner.write("""
class Keyed(Request):
    def __init__(self, url, wait=None, **arguments):
        super().__init__(url + "?key=1", **arguments)
        self.wait = wait
class Gateway:
    def process_request(self, request):
        if "sent" not in request.meta:
            meta = {"sent": [request.url, request.wait]}
            return Request(SITE + "/gateway?key=1", headers={"Authorization": "Bearer k"}, meta=meta)
custom_settings = {"DOWNLOADER_MIDDLEWARES": {Gateway: 1}}
async def start(self):
    yield self.Keyed(SITE + "/a", wait=5)
def parse(self, response):
    yield {"sent": response.meta["sent"], "got": response.text}
""")
    assert runner(*OWN).code == 0
    assert runner.items("items.jsonl") == [{"sent": [shop.url("/a?key=1"), 5], "got": "Bearer k"}]


@pytest.mark.parametrize("setting", ["FORCE_CRAWLER_PROCESS=1", "TWISTED_REACTOR_ENABLED=0"])
def test_the_add_on_runs_in_either_of_scrapys_processes(runner, setting):
    run = runner("runspider", "books.py", "-O", "items.jsonl", *ADDON, "-s", setting, "-L", "ERROR", program=SCRAPY)
    assert (run.code, run.err, len(runner.items("items.jsonl"))) == (0, "", 30)
