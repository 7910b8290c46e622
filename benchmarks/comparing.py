"""Spidey beside its peers, on two real sites and a generated one."""

import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.measuring import generated_site, measure, scratch, spidey_crawl
from tests.support import ROOT, SCRAPY, SPIDEY, manual, nginx

PEERS = Path(__file__).parent / "peers"
_NODE_PACKAGES = ROOT / "build/spider-rs"
_ROUNDS = 3
# They take minutes, and run once.
_SLOW = ("Crawlee", "stock Scrapy")
# These count words too, so they must cover the same pages.
_ALIKE = ("bare loop", *_SLOW)
_RATIOS = (
    ("crawl", "bare loop"),
    ("check", "bare loop"),
    ("re-check", "bare loop"),
    ("folder check", "lychee"),
    ("stock Scrapy", "crawl"),
    ("Crawlee", "crawl"),
)


def _commands(url, root):
    """Each name with its command. The re-check follows the check, in its folder."""
    reported = ("--no-check-external", "--fail-on", "never", "--output-dir", "out")
    check = [*SPIDEY, "check", url, "--concurrency", 16, *reported]
    lychee = [Path(sys.executable).with_name("lychee"), "--offline", "--include-fragments", "--no-progress"]
    commands = {
        "bare loop": [sys.executable, PEERS / "bare_loop.py", url],
        "crawl": spidey_crawl(url),
        "check": check,
        "re-check": check,
        "folder check": [*SPIDEY, "check", root, *reported],
        "lychee": [*lychee, "--root-dir", root, root],
        "Crawlee": [sys.executable, PEERS / "crawlee_crawler.py", url],
        "stock Scrapy": [*SCRAPY, "runspider", PEERS / "stock_spider.py", "-a", f"url={url}"],
    }
    if _has_spider_rs():
        commands["spider-rs"] = ["env", f"NODE_PATH={_NODE_PACKAGES}/node_modules", "node", PEERS / "spider_rs.js", url]
    return commands


def _has_spider_rs():
    """Its package for this platform is not always published, and not pulled in by itself."""
    packages = [f"@spider-rs/spider-rs{ending}" for ending in ("", "-linux-x64-gnu")]
    if not _NODE_PACKAGES.exists() and shutil.which("npm"):
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", _NODE_PACKAGES]
        subprocess.run([*install, *(f"{package}@0.0.157" for package in packages)], check=False)
    return (_NODE_PACKAGES / "node_modules" / packages[1]).exists()


def _measure_site(root):
    """Give each command's measurements, and the HTML pages that nginx says it gave to it."""
    runs, pages = defaultdict(list), {}
    with scratch() as server, nginx(root, server) as origin:
        log = server / "access.log"
        # By turns, since the machine's speed drifts.
        for turn in range(_ROUNDS):
            with scratch() as folders:
                for name, command in _commands(f"{origin}/index.html", root).items():
                    if turn and name in _SLOW:
                        continue
                    folder = folders / name.removeprefix("re-")
                    folder.mkdir(exist_ok=True)
                    log.write_text("")
                    runs[name].append(measure(command, folder, codes=(0, 2) if name == "lychee" else (0,)))
                    answers = (line.partition(" ") for line in log.read_text().splitlines())
                    good = "304" if name == "re-check" else "200"
                    pages[name] = {path for status, _, path in answers if status == good and path.endswith(".html")}
    return runs, pages


def peers():
    sites = {
        "Python manual": manual("python3.11-doc"),
        "PostgreSQL manual": manual("postgresql-doc-15"),
        "generated": generated_site(10_000),
    }
    for site, root in sites.items():
        runs, pages = _measure_site(root)
        for name in (*_ALIKE, "check", "re-check"):
            if pages[name] != pages["crawl"]:
                sys.exit(f"{name} covered other pages of the {site}: {sorted(pages[name] ^ pages['crawl'])[:5]}")
        seconds = {name: median(each.seconds for each in measured) for name, measured in runs.items()}
        print(f"| {site} | HTML pages served | seconds | peak MB |\n|---|---|---|---|")
        for name, measured in runs.items():
            memory = max(each.megabytes for each in measured)
            print(f"| {name} | {len(pages[name]):,} | {seconds[name]:.1f} | {memory:.0f} |")
        print("".join(f"\n{one} / {other}: {seconds[one] / seconds[other]:.2f}" for one, other in _RATIOS), end="\n\n")
