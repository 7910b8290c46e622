import json
import time
from itertools import pairwise

import pytest

from tests.site import Raw, Reply, in_turn, page, redirect
from tests.support import wait_until

MANY = [f"/{number}" for number in range(24)]


def robots(text, **reply):
    return Reply(text, content_type="text/plain", **reply)


def gaps(hits):
    return [later.started - earlier.started for earlier, later in pairwise(hits)]


@pytest.mark.parametrize("concurrency", [1, 2, 12])
def test_concurrency_is_used_and_never_exceeded(serve, spidey, concurrency):
    site = serve({"/": page(*MANY[: concurrency * 2 + 4])})
    site.fallback = page(delay=0.25 if concurrency > 2 else 0.05)
    spidey.crawl(site.url(), "--concurrency", concurrency)
    assert site.most_in_flight == concurrency


@pytest.mark.parametrize(("options", "rules"), [(["--delay", "0.1"], ""), ([], "User-agent: *\nCrawl-delay: 0.1")])
def test_delay_and_crawl_delay(serve, spidey, options, rules):
    site = serve({"/": page(*MANY[:4]), "/robots.txt": robots(rules)})
    spidey.crawl(site.url(), *options)
    assert len(site.hits) == 6 and min(gaps(site.hits)) >= 0.095


def test_robots_rules_behind_a_redirect(serve, spidey):
    rules = "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: spidey\nDisallow: /no\nAllow: /no/but\nDisallow: /*.pdf$"
    site = serve({"/": page("/no", "/no/but", "/a.pdf", "/r"), "/r": redirect("/no/2")})
    site.routes |= {"/robots.txt": redirect("/rules"), "/rules": robots(rules)}
    pages = spidey.crawl(site.url(), "--no-tolerate-errors").pages
    assert [path for path in pages if pages[path]["state"] == "blocked"] == ["/no", "/a.pdf", "/no/2"]
    assert sorted(site.paths) == ["/", "/no/but", "/r", "/rules"]
    assert site.hits[0].headers["User-Agent"].startswith("Spidey/")


def test_a_5xx_from_robots_txt_disallows_everything(serve, spidey):
    site = serve({"/": "home", "/robots.txt": robots("", status=503)})
    spidey.crawl(site.url()).assert_one_line(1, "robots.txt answered 503")
    assert site.paths == []
    assert spidey.crawl(site.url(), "--no-obey-robots").code == 0


def test_an_unreachable_robots_txt_fails_its_urls_with_that_cause(serve, spidey):
    site = serve({"/": "home", "/robots.txt": robots("", delay=60)})
    entry = spidey.crawl(site.url(), "--timeout", 0.2).pages["/"]
    assert (entry["state"], entry["error"]) == ("failed", "timeout")


def test_only_the_start_of_an_endless_robots_txt_is_read(serve, spidey):
    def endless():
        yield b"HTTP/1.1 200 OK\r\n\r\nUser-agent: *\nDisallow: /no\n"
        while True:
            yield b"#" * 9999 + b"\n"

    site = serve({"/": page("/no"), "/robots.txt": Raw(endless())})
    assert spidey.crawl(site.url()).pages["/no"]["state"] == "blocked"


def test_every_5xx_and_no_4xx_is_retried_and_the_last_attempt_stands(serve, spidey):
    now = {"Retry-After": "0"}
    site = serve({f"/{status}": Reply(status=status, headers=now) for status in (404, 408, 501, 505, 599)})
    site.routes["/"] = page(*site.routes, "/flaky")
    site.routes["/flaky"] = in_turn(Reply(status=500, headers=now), "recovered")
    run = spidey.crawl(site.url(), "--retries-on-error", 2)
    assert [site.paths.count(path) for path in run.pages] == [1, 1, 1, 3, 3, 3, 2]
    assert (run.pages["/599"]["state"], run.report["results"]["word-counter"]) == ("fetched", {"recovered": 1})


def test_retries_back_off_and_honour_retry_after(serve, spidey):
    site = serve({"/": in_turn(Raw([]), Reply(status=503, headers={"Retry-After": "1.2"}), "up")})
    assert spidey.crawl(site.url(), "--retries-on-error", 2, "--no-obey-robots").code == 0
    first, second = gaps(site.hits)
    assert first >= 0.49 and second >= 1.19


def test_nothing_is_retried_by_default(serve, spidey):
    site = serve({"/": Raw([]), "/5": Reply(status=503)})
    spidey.crawl(site.url(), site.url("/5"), "--no-obey-robots", "--concurrency", 1)
    assert site.paths == ["/", "/5"]


def test_a_429_pauses_the_host_and_is_tried_three_more_times(serve, spidey):
    site = serve({"/": page("/once", "/next", "/always"), "/always": Reply(status=429, headers={"Retry-After": "0"})})
    site.routes["/once"] = in_turn(Reply(status=429, headers={"Retry-After": "1"}), "fine")
    pages = spidey.crawl(site.url(), "--concurrency", 1).pages
    assert site.paths[1] == "/once" and gaps(site.hits)[2] >= 0.99
    assert (pages["/once"]["status"], pages["/always"]["status"], site.paths.count("/always")) == (200, 429, 4)


def test_the_proxy_in_the_environment_is_used(serve, spidey, names, monkeypatch):
    proxy = serve({"http://site.test/": "through"})
    monkeypatch.setenv("http_proxy", proxy.origin)
    assert spidey.crawl("http://site.test/").report["results"]["word-counter"] == {"through": 1}


def test_concurrent_requests_limits_the_process_and_a_waiting_host_takes_none_of_it(serve, spidey):
    paused = serve({"/": Reply(status=429, headers={"Retry-After": "120"})}, host="127.0.0.2")
    site = serve()
    site.fallback = page(delay=0.05)
    urls = [*(paused.url(path) for path in ["/", *MANY[:6]]), *map(site.url, MANY[:6])]
    paused.fallback = paused.routes["/"]
    spidey.crawl(*urls, "--no-obey-robots", "--time-limit", 3, "-s", "CONCURRENT_REQUESTS=2")
    assert (len(site.paths), site.most_in_flight) == (6, 2) and len(paused.paths) <= 2


def test_robots_txt_is_matched_by_the_product_token(serve, spidey):
    rules = "User-agent: Mozilla\nUser-agent: Spi\nDisallow: /\n\nUser-agent: Spidey\nDisallow: /no"
    site = serve({"/": page("/no"), "/robots.txt": robots(rules)})
    pages = spidey.crawl(site.url(), "--user-agent", "Mozilla/5.0 (compatible; Spidey/1.0)").pages
    assert [each["state"] for each in pages.values()] == ["fetched", "blocked"]


def passing(seconds, reply, monkeypatch):
    """A route that moves the wall clock forward as it answers. It stands for a crawl that takes that long."""

    def answer(hit):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)
        return reply

    return answer


@pytest.mark.parametrize(("hours", "state"), [(23, "fetched"), (25, "blocked")])
def test_robots_txt_is_read_again_after_a_day(serve, spidey, monkeypatch, hours, state):
    site = serve({"/": passing(hours * 3600, page("/no"), monkeypatch)})
    site.routes["/robots.txt"] = in_turn(robots(""), robots("User-agent: *\nDisallow: /no"))
    assert spidey.crawl(site.url(), "-s", "SPIDEY_LEASE_SECONDS=1000000").pages["/no"]["state"] == state


def test_a_failure_of_robots_txt_is_soon_forgotten(serve, spidey, monkeypatch):
    other = serve({"/robots.txt": in_turn(robots("", status=503), robots(""))})
    site = serve({"/": page(other.url("/early"), "/1"), "/1": page("/2")})
    site.routes["/2"] = passing(600, page(other.url("/late")), monkeypatch)
    spidey.crawl(site.url(), "-s", "SPIDEY_LEASE_SECONDS=1000000")
    assert other.paths == ["/late"]


def test_a_long_crawl_delay_is_told_at_once_and_shows_in_status(serve, spidey_process, spidey):
    site = serve({"/robots.txt": robots("User-agent: *\nCrawl-delay: 30")})
    process = spidey_process.start("check", site.url(), "--crawl-id", "slow")
    line = process.stderr.readline()
    assert line.startswith("spidey: warning: robots.txt of 127.0.0.1 asks for 30 s")
    assert "100 URLs take 50 minutes" in line
    assert "--no-obey-robots" in line
    [warning] = json.loads(spidey("status", "slow", "--json").out)["warnings"]
    assert warning["kind"] == "slow-host"
    assert warning["message"] in spidey("status").out


@pytest.mark.parametrize(("delay", "options"), [(1, []), (30, ["--delay", 30])])
def test_a_short_or_a_chosen_delay_gives_no_warning(serve, spidey, delay, options):
    site = serve({"/robots.txt": robots(f"User-agent: *\nCrawl-delay: {delay}")})
    spidey.crawl(site.url(), *options, "--crawl-id", "c", "--time-limit", 0.7)
    assert json.loads(spidey("status", "c", "--json").out)["warnings"] == []


def test_a_slow_host_holds_up_no_other(serve, spidey_process, store_url):
    paths = [f"/{number}" for number in range(300)]
    slow = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 600"}, host="127.0.0.2")
    fast = serve(dict.fromkeys(paths, "quick"))
    fast.routes["/"] = page(*map(slow.url, paths), *paths)
    spidey_process.start("crawl", fast.url(), "--allowed-domain", "127.0.0.2", "--store", store_url)
    wait_until(lambda: len(fast.paths) == 301)
    assert slow.paths == []
