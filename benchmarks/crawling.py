"""One process: beside its peers, against a slow server, and from 10,000 pages to 100,000."""

import sys
from pathlib import Path
from statistics import median

import httpx

from benchmarks.measuring import generated_site, measure, page_count, scratch, slow_server, spidey_crawl
from tests.support import SCRAPY, manual, nginx

PEERS = Path(__file__).parent / "peers"
# Each command, and how often it runs. The slow ones run once.
CRAWLERS = {
    "Spidey": (spidey_crawl, 3),
    "bare loop": (lambda url: [sys.executable, PEERS / "bare_loop.py", url], 3),
    "Crawlee": (lambda url: [sys.executable, PEERS / "crawlee_crawler.py", url], 1),
    "stock Scrapy": (lambda url: [*SCRAPY, "runspider", PEERS / "stock_spider.py", "-a", f"url={url}"], 1),
}


def _run_on(root, command):
    """The measurement, and the HTML pages that the server says it gave."""
    with scratch() as folder:
        with nginx(root, folder) as origin:
            measured = measure(command(f"{origin}/index.html"), folder)
        lines = (folder / "access.log").read_text().splitlines()
    return measured, {line for line in lines if line.startswith("200 ") and line.endswith(".html")}


def peers():
    sites = {
        "Python manual": manual("python3.11-doc"),
        "PostgreSQL manual": manual("postgresql-doc-15"),
        "generated": generated_site(10_000),
    }
    print("| site | crawler | HTML pages | seconds | times Spidey's | peak MB |\n|---|---|---|---|---|---|")
    for site, root in sites.items():
        ours = None
        for name, (command, repeats) in CRAWLERS.items():
            runs = [_run_on(root, command) for _ in range(repeats)]
            seconds, pages = median(each.seconds for each, _ in runs), runs[0][1]
            ours = ours or (seconds, pages)
            if any(covered != ours[1] for _, covered in runs):
                sys.exit(f"{name} covered other pages of the {site}: {sorted(pages ^ ours[1])[:5]}")
            memory = max(each.megabytes for each, _ in runs)
            print(f"| {site} | {name} | {len(pages):,} | {seconds:.1f} | {seconds / ours[0]:.2f} | {memory:.0f} |")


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
