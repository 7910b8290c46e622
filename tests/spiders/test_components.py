"""Users' middlewares, pipelines and extensions around Spidey's spider."""

import asyncio
import copy
import json
from itertools import pairwise

import pytest
from itemadapter import ItemAdapter
from scrapy import Request, signals

from tests.news.feeds.documents import article, prose, rss
from tests.own_processors import CUSTOM
from tests.site import Raw, Reply, in_turn, page


class Component:
    """What a component saw is kept on its class, since Scrapy makes the instances."""

    def __init__(self, crawler):
        self.crawler = crawler
        type(self).seen = []

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)


def using(role, component, order=500):
    return "-s", f"{role}={json.dumps({f'{__name__}.{component.__name__}': order})}"


def exported(spidey):
    return [json.loads(line) for line in (spidey.folder / "items.jsonl").read_text().splitlines()]


class AsDict(Component):
    async def process_item(self, item):
        await asyncio.sleep(0.01)
        return ItemAdapter(item).asdict() | {"extra": 1}

    async def process_spider_output(self, response, result):
        async for item in result:
            yield await self.process_item(item)


class AsCopy(Component):
    def process_item(self, item):
        return copy.deepcopy(item)


@pytest.mark.parametrize(
    "component",
    [
        using("ITEM_PIPELINES", AsDict, 1),
        using("ITEM_PIPELINES", AsDict, 5000),
        using("ITEM_PIPELINES", AsCopy),
        using("SPIDER_MIDDLEWARES", AsDict),
    ],
)
def test_an_item_may_be_replaced(serve, spidey, component):
    site = serve({"/": page("/a", "/bad", text="word"), "/a": "word", "/bad": "word"})
    options = (site.url(), "--processors", "word-counter,fussy", *CUSTOM)
    run = spidey.crawl(*options, *component, "-O", "items.jsonl")
    assert run.report_bytes == spidey.crawl(*options).report_bytes
    assert {item["url"]: item["state"] for item in exported(spidey)} == {
        each["url"]: each["state"] for each in run.report["pages"]
    }


class Looking(Component):
    def process_response(self, request, response):
        if not request.url.endswith("robots.txt"):
            self.seen.append((response.css("b::text").get(), request.priority))
        return response


@pytest.mark.parametrize(("options", "step"), [((), -1), (("-s", "DEPTH_PRIORITY=-3"), 3), (("--offline",), -1)])
def test_a_middleware_sees_text_responses_and_depth_priority(serve, spidey, options, step):
    site = serve({"/": page("/a", text="<b>0</b>"), "/a": page("/b", text="<b>1</b>"), "/b": "<b>2</b>"})
    spidey.crawl(site.url())
    spidey.crawl(site.url(), *using("DOWNLOADER_MIDDLEWARES", Looking), *options)
    assert Looking.seen == [("0", 0), ("1", step), ("2", 2 * step)]


class Redirecting(Component):
    """It answers `/go?URL` with a request of its own for URL, and fetches `/side?URL`'s URL on the side."""

    async def process_request(self, request):
        path, _, target = request.url.partition("?")
        if path.endswith("/go"):
            return Request(target)
        if path.endswith("/side"):
            await self.crawler.engine.download_async(Request(target, dont_filter=True))
        return None


@pytest.mark.parametrize("way", ["/go", "/side"])
def test_a_fresh_request_keeps_its_crawls_rules(serve, spidey, way):
    outside = serve(host="127.0.0.2")
    site = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /private", content_type="text/plain")})
    links = [f"{way}?{url}" for url in (site.url("/1"), site.url("/2"), site.url("/private"), outside.url())]
    site.routes["/"] = page(*links)
    site.fallback = Reply("fine")
    options = ("--delay", 0.1, "--user-agent", "Ours/1", *using("DOWNLOADER_MIDDLEWARES", Redirecting))
    run = spidey.crawl(site.url(), *options)
    assert [run.pages[link].get("error") for link in links] == [None, None, "robots-txt", "dropped"]
    assert {"/1", "/2"} <= set(site.paths)
    assert "/private" not in site.paths
    assert outside.hits == []
    assert {hit.headers["User-Agent"] for hit in site.hits} == {"Ours/1"}
    assert min(later.started - earlier.started for earlier, later in pairwise(site.hits)) >= 0.095


@pytest.mark.parametrize("way", ["/go", "/side"])
def test_a_fresh_request_keeps_the_address_rule(serve, spidey, names, way):
    private = serve(host="127.0.0.2")
    link = f"{way}?{private.url()}"
    site = serve({"/": page(link)})
    # A start host that does not resolve counts as public.
    starts = (site.url(), "http://nowhere.test/", "--no-same-domain-only")
    run = spidey.crawl(*starts, *using("DOWNLOADER_MIDDLEWARES", Redirecting))
    assert run.pages[link]["error"] == "private-address"
    assert private.hits == []


class Faulty(Component):
    def process_response(self, request, response):
        if response.text == "trouble":
            raise OSError("ours")
        return response

    def process_item(self, item):
        raise KeyError("ours")


def test_an_exception_is_laid_at_the_components_door(serve, spidey):
    site = serve({"/": page("/a"), "/a": "trouble"})
    run = spidey.check(site.url(), *using("DOWNLOADER_MIDDLEWARES", Faulty))
    assert run.code == 3
    assert run.json("run.json")["errors"] == [
        {"url": site.url("/a"), "error": "component-error", "detail": "Faulty.process_response raised OSError: ours"}
    ]
    assert site.paths == ["/", "/a"]


@pytest.mark.parametrize("role", ["DOWNLOADER_MIDDLEWARES", "ITEM_PIPELINES"])
def test_a_run_that_no_page_survives_fails(serve, spidey, role):
    run = spidey.crawl(serve({"/": "trouble"}).url(), *using(role, Faulty), "-s", "LOG_ENABLED=0")
    run.assert_one_line(1, "Faulty.process_", "ours")


def test_a_component_that_cannot_be_loaded_gives_one_line(serve, spidey):
    spidey.crawl(serve().url(), "-s", 'ITEM_PIPELINES={"absent.Thing": 1}').assert_one_line(1, "absent")


class Monitor(Component):
    """It reads the stats as the spider closes, as spidermon does."""

    def __init__(self, crawler):
        super().__init__(crawler)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    def spider_closed(self, reason):
        Monitor.seen = self.crawler.stats.get_stats() | {"reason": reason}


def test_the_usual_stats_exist_at_the_usual_log_level(serve, spidey):
    site = serve(
        {"/": page("/gone", "/flaky"), "/flaky": in_turn(Reply(status=503, headers={"Retry-After": "0"}), "ok")}
    )
    spidey.crawl(site.url(), "--retries-on-error", 1, "--no-obey-robots", *using("EXTENSIONS", Monitor, 0))
    expected = {
        "item_scraped_count": 3,
        "downloader/request_count": 4,
        "downloader/response_status_count/200": 2,
        "downloader/response_status_count/404": 1,
        "retry/count": 1,
        "retry/reason_count/503 Service Unavailable": 1,
        "log_count/ERROR": 0,
    }
    assert {name: Monitor.seen.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("start", "options", "reason"),
    [("home", (), "finished"), (Reply(delay=600), ("--time-limit", 0.5), "paused"), (Raw([]), (), "failed")],
)
def test_finish_reason(serve, spidey, start, options, reason):
    spidey.crawl(serve({"/": start}).url(), *options, *using("EXTENSIONS", Monitor, 0))
    assert Monitor.seen["finish_reason"] == reason
    assert Monitor.seen["reason"] == reason


def test_closespider_pauses_the_crawl(serve, spidey):
    site = serve({f"/{number}": page(f"/{number + 1}") for number in range(50)})
    run = spidey.crawl(site.url("/0"), "--max-depth", "inf", "-s", "CLOSESPIDER_ITEMCOUNT=3")
    run.assert_one_line(4, "spidey resume")


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("AUTOTHROTTLE_ENABLED=True", "delay"),
        ("COOKIES_ENABLED=1", "login_url"),
        ("HTTPCACHE_ENABLED=1", "cache_ttl"),
        ("REDIRECT_ENABLED=False", "exclude"),
        ("DUPEFILTER_CLASS=scrapy.dupefilters.RFPDupeFilter", "store"),
    ],
)
def test_a_setting_that_cannot_be_honoured_gets_one_warning(serve, spidey, setting, advice):
    spidey.crawl(serve({"/": page("/a")}).url(), "-s", setting).assert_one_line(0, setting.partition("=")[0], advice)


def test_settings_that_ask_for_what_spidey_does_get_none(serve, spidey, monkeypatch):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "spidey_project.settings")
    site = serve({"/": page(*(f"/{number}" for number in range(4)))})
    site.fallback = Reply(delay=0.3)
    run = spidey.crawl(site.url(), "-s", "COOKIES_ENABLED=False", "-s", "REDIRECT_ENABLED=True")
    assert run.err == ""
    # The project's limits for ordinary spiders are not Spidey's.
    assert site.most_in_flight == 4
    assert site.hits[0].headers["Accept-Language"] is None


@pytest.mark.parametrize(("setting", "tries"), [("RETRY_ENABLED=False", [1, 1]), ("RETRY_HTTP_CODES=408", [1, 2])])
def test_scrapys_retry_settings_are_honoured(serve, spidey, setting, tries):
    site = serve({f"/{status}": Reply(status=status, headers={"Retry-After": "0"}) for status in (503, 408)})
    site.routes["/"] = page(*site.routes)
    spidey.crawl(site.url(), "--retries-on-error", 1, "-s", setting)
    assert [site.paths.count(path) for path in ("/503", "/408")] == tries


def test_a_poll_exports_the_new_and_revised_entries_and_prints_nothing(serve, spidey_process):
    spidey = spidey_process
    site = serve({"/story": article(prose("ships")), "/empty": "<p></p>"})
    items = [{"title": "Teaser", "link": "/story"}, {"title": "Whole", "link": "/whole", "content": "All of it."}]
    items.append({"title": "Textless", "link": "/empty"})
    (spidey.folder / "feeds.txt").write_text(site.url("/rss"))

    def poll():
        site.routes["/rss"] = rss(*items)
        options = ("-s", 'FEEDS={"items.jsonl": {"format": "jsonl", "overwrite": true}}')
        done = spidey("feeds", "poll", "--once", "-q", "--config", "feeds.txt", *options)
        assert (done.code, done.out, done.err) == (0, "", "")
        return {entry["title"]: entry["content"] for entry in exported(spidey)}

    first = poll()
    assert first.keys() == {"Teaser", "Whole", "Textless"}
    assert "ships" in first["Teaser"]
    assert poll() == {}
    items[1]["content"] = "Corrected."
    assert poll() == {"Whole": "Corrected."}
