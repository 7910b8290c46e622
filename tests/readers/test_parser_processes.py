import asyncio
import os
import resource
import signal
from contextlib import suppress

import psutil
import pytest

from spidey_project import SpideyConfig, crawl
from tests.own_processors import Paths
from tests.pages import MEMORY_HOG, TIME_HOG
from tests.site import Reply, page
from tests.support import wait_until

pytestmark = pytest.mark.capped


LEAVES = [f"/{number}" for number in range(40)]
# It is large enough for a process of its own, with a cap of ten seconds.
STUCK = f"{TIME_HOG}<!--{' ' * 4_000_000}-->"


@pytest.fixture
def heavy_site(serve):
    site = serve({path: page(f"{path}/é", text=f"<p>wörd{path} " * 8000) for path in LEAVES})
    site.routes |= {"/": page(*LEAVES, "/deep"), "/deep": "Shallow for now."}
    return site


def parsers_of(process):
    """They alone run at a lower priority."""
    return [child for child in process.children() if child.nice() > process.nice()]


def stuck_parser_of(process):
    """Wait for a parser that is past its start and deep in a page."""

    def find():
        with suppress(psutil.NoSuchProcess):
            return [each for each in parsers_of(psutil.Process(process.pid)) if each.cpu_times().user > 0.6]

    return wait_until(find)[0]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def errors_of(run):
    return {"/" + each["url"].split("/", 3)[3]: each for each in run.json("run.json")["errors"]}


def test_parser_processes_change_no_result(heavy_site, spidey):
    heavy_site.routes["/deep"] = MEMORY_HOG
    options = ("--processors", "word-counter,link-checker", "--cache", "off")
    runs = [spidey.crawl(heavy_site.url(), *options, "-s", f"SPIDEY_PARSERS={count}") for count in (0, 2)]
    assert runs[0].report_bytes == runs[1].report_bytes and runs[1].pages["/deep"]["error"] == "too-deep"


def test_a_library_call_leaves_no_process(heavy_site):
    seen = set()

    class Watching(Paths):
        async def apply(self, url, response):
            seen.update(parsers_of(psutil.Process()))
            return []

    asyncio.run(crawl(heavy_site.url(), SpideyConfig(), Watching()))
    assert (bool(seen), parsers_of(psutil.Process())) == (True, [])


@pytest.mark.parametrize("victim", ["parser", "crawler"])
def test_a_killed_parser_loses_no_page_and_a_killed_crawler_leaves_no_parser(heavy_site, spidey_process, victim):
    heavy_site.delay = 0.1
    process = spidey_process.start(
        "crawl", heavy_site.url(), "--concurrency", 2, "--output-dir", "o", "-sSPIDEY_PARSERS=1"
    )
    [parser] = wait_until(lambda: parsers_of(psutil.Process(process.pid)))
    if victim == "parser":
        parser.kill()
        assert spidey_process.finish(process, "o").report["results"]["word-counter"]["wörd"] == 8000 * len(LEAVES)
    else:
        process.kill()
        wait_until(lambda: not parser.is_running() or parser.status() == psutil.STATUS_ZOMBIE)


def test_a_page_over_a_cap_fails_alone_on_one_core_with_few_files(serve, spidey_process):
    def confine():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    site = serve({"/memory": MEMORY_HOG, "/time": TIME_HOG})
    site.routes |= {path: page(text="<p>word " * 200, delay=0.1) for path in LEAVES}
    site.routes["/"] = page(*site.routes)
    run = spidey_process.crawl(site.url(), "--timeout", 2, "--retries-on-error", 0, preexec_fn=confine)
    errors = errors_of(run)
    assert {path: each["error"] for path, each in errors.items()} == {
        "/memory": "too-deep",
        "/time": "too-deep",
    }
    assert "MB of memory" in errors["/memory"]["detail"]
    assert "s of processor time" in errors["/time"]["detail"]
    assert run.report["results"]["word-counter"] == {"word": 200 * len(LEAVES)}
    assert run.code == 0
    assert run.err == ""


@pytest.mark.parametrize(
    "html",
    [
        "<table>" + "<tr><td><font>x</td></tr>" * 11_000 + "</table>",
        "<svg>" + "<g/>" * 11_000 + "</svg>",
        "<p>A paragraph of <em>a long standard</em>, with its usual share of markup.</p>\n" * 170_000,
        "<div>" * 100_000,
        "".join(f"<p><font color=#{number:06}>x</p>" for number in range(6000)),
    ],
    ids=["font", "svg", "13MB", "nested", "open fonts"],
)
def test_long_and_sloppy_pages_are_read_to_their_end(serve, spidey, html):
    run = spidey.crawl(serve({"/": page("/last", text=html), "/last": page()}).url())
    assert [entry["state"] for entry in run.report["pages"]] == ["fetched", "fetched"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stuck_parser_ends_with_its_crawler(serve, spidey_process, number):
    process = spidey_process.start("crawl", serve({"/": STUCK}).url(), "--output-dir", "o")
    parser = stuck_parser_of(process)
    # Stopped, it can't end by reaching its cap.
    parser.suspend()
    process.send_signal(number)
    assert spidey_process.finish(process).code == {signal.SIGINT: 4, signal.SIGKILL: -signal.SIGKILL}[number]
    wait_until(lambda: has_ended(parser))


def test_a_time_limit_leaves_a_slow_page_open_and_a_resume_gets_past_it(serve, spidey):
    site = serve({"/": page("/slow", "/next"), "/slow": STUCK, "/next": page("/last"), "/last": page()})
    paused = spidey.crawl(site.url(), "--crawl-id", "c", "--time-limit", 1, "--cache", "off")
    assert paused.code == 4
    assert paused.pages["/slow"]["state"] == "ready"
    assert parsers_of(psutil.Process()) == []

    site.routes["/slow"] = MEMORY_HOG
    assert spidey("resume", "c").code == 0
    assert paused.pages["/slow"]["error"] == "too-deep"
    assert paused.pages["/last"]["state"] == "fetched"


def test_a_page_that_crashes_its_parser_twice_fails_alone(serve, spidey_process):
    site = serve({"/": page("/crash", "/next"), "/crash": STUCK, "/next": Reply("word")})
    process = spidey_process.start("crawl", site.url(), "--output-dir", "o")
    for _ in range(2):
        parser = stuck_parser_of(process)
        parser.send_signal(signal.SIGSEGV)
        wait_until(lambda parser=parser: has_ended(parser))
    run = spidey_process.finish(process, "o")
    assert "crashed twice" in errors_of(run)["/crash"]["detail"]
    assert run.report["results"]["word-counter"] == {"word": 1}


class LateAnswer:
    """Holds the start page until the crawl has paused, which is after the parsers are closed."""

    def __init__(self, crawler):
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_response(self, request, response):
        session = self._crawler.spider.spidey_session
        session.stop()
        while session.run.crawl.status != "paused":
            await asyncio.sleep(0.02)
        return response


def test_an_answer_that_comes_after_a_pause_does_not_hang_the_run(serve, spidey_process):
    site = serve({"/": "<p>word " * 200})
    middlewares = f'-sDOWNLOADER_MIDDLEWARES={{"{__name__}.LateAnswer": 1}}'
    options = (site.url(), "--no-obey-robots", "--crawl-id", "c")
    process = spidey_process.start("crawl", *options, middlewares)
    wait_until(lambda: process.poll() is not None)
    assert process.returncode == 4
    assert spidey_process.crawl(*options).report["results"]["word-counter"] == {"word": 200}
