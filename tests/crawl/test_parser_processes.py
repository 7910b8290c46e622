import asyncio
import os

import psutil
import pytest

from spidey_project import SpideyConfig, crawl
from tests.processors import Paths
from tests.site import page
from tests.support import wait_until

LEAVES = [f"/{number}" for number in range(40)]


@pytest.fixture
def heavy_site(serve):
    site = serve({path: page(f"{path}/é", text=f"<p>wörd{path} " * 8000) for path in LEAVES})
    site.routes |= {"/": page(*LEAVES, "/deep"), "/deep": "<div>" * 200_000}
    return site


def parsers_of(process):
    return [child for child in process.children() if "parser_process" in " ".join(child.cmdline())]


def test_parser_processes_change_no_result(heavy_site, spidey):
    options = ("--processors", "word-counter,link-checker", "--cache", "off")
    runs = [spidey.crawl(heavy_site.url(), *options, "-s", f"SPIDEY_PARSERS={count}") for count in (0, 2)]
    assert runs[0].report_bytes == runs[1].report_bytes and runs[1].pages["/deep"]["error"] == "too-deep"


def test_a_small_crawl_starts_none_and_a_large_one_leaves_none(heavy_site, serve):
    seen = set()

    class Watching(Paths):
        async def apply(self, url, response):
            seen.update(parsers_of(psutil.Process()))
            return []

    asyncio.run(crawl(serve({"/": page(*LEAVES[:9])}).url(), SpideyConfig(), Watching()))
    assert not seen
    asyncio.run(crawl(heavy_site.url(), SpideyConfig(), Watching()))
    assert (bool(seen), parsers_of(psutil.Process())) == (os.cpu_count() > 1, [])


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
