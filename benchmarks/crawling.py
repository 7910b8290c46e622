"""One crawl: against a slow server, beside a slow host, and from 10,000 pages to 100,000."""

from contextlib import closing
from statistics import median

import httpx

from benchmarks.measuring import generated_site, measure, page_count, scratch, slow_server, spidey_crawl
from tests.site import Reply, Site, page
from tests.support import Spidey, nginx, wait_until


def latency():
    with scratch() as folder, slow_server(0.1, 3200) as origin:
        whole = measure(spidey_crawl(origin), folder)
        span, allowed = httpx.get(f"{origin}/span").json(), 16 / 0.1
        print(f"100 ms a page: {span['pages'] / span['seconds'] / allowed:.1%} of the rate that 16 requests allow,")
        print(f"  or {span['pages'] / whole.seconds / allowed:.1%} with start-up and reports")
    with scratch() as folder, slow_server(0, 0) as origin:
        whole = measure(spidey_crawl(f"{origin}/chain/200"), folder)
        span = httpx.get(f"{origin}/span").json()
        print(f"A chain 200 deep: {span['seconds'] * 5:.1f} ms a level, or {whole.seconds * 5:.1f} with start-up")


def hosts():
    times = {has_slow: [] for has_slow in (False, True)}
    for _ in range(5):
        for has_slow, seconds in times.items():
            seconds.append(_time_of_fast_host(has_slow))
    alone, beside = map(median, times.values())
    print(f"300 pages of a fast host: {alone:.2f} s alone, {beside:.2f} s beside a slow one, {beside / alone:.2f}x")


def _time_of_fast_host(has_slow):
    """From the request for the start page to the last of the 300 that it links to."""
    paths = [f"/{number}" for number in range(300)]
    with (
        scratch() as folder,
        closing(Site(dict.fromkeys(paths, "quick"))) as fast,
        closing(Site({"/robots.txt": Reply("User-agent: *\nCrawl-delay: 1")}, host="127.0.0.2")) as slow,
        closing(Spidey(folder)) as spidey,
    ):
        fast.routes["/"] = page(*(map(slow.url, paths) if has_slow else ()), *paths)
        spidey.start("crawl", fast.url(), "--allowed-domain", "127.0.0.2")
        wait_until(lambda: len(fast.paths) > len(paths))
        return fast.hits[-1].started - fast.hits[1].started


def scale():
    runs = []
    for pages in (10_000, 100_000):
        with scratch() as folder, nginx(generated_site(pages), folder) as origin:
            runs.append(measure(spidey_crawl(f"{origin}/index.html"), folder))
            stored = sum(path.stat().st_size for path in (folder / ".spidey").iterdir()) / page_count(folder)
            print(f"{page_count(folder):,} pages: {runs[-1].seconds:.1f} s, {runs[-1].megabytes:.0f} MB,", end=" ")
            print(f"{stored:,.0f} bytes of store a page")
    small, large = runs
    print(f"Time grew {large.seconds / small.seconds:.1f}x and memory {large.megabytes / small.megabytes:.2f}x")
