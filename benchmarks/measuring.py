"""Timing whole processes, and the sites that they crawl."""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.make_site import write_site
from scripts.local_cluster import free_port
from tests.support import FRESH_SPIDEY, ROOT, environment, server_process


@dataclass
class Measured:
    seconds: float
    # The peak of the resident memory of the process and its children together.
    megabytes: float


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def resident_megabytes(process):
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            total += each.memory_info().rss
    return total / 1e6


def measure(command, folder, sample_seconds=0.2, codes=(0,)):
    began, peak = time.perf_counter(), 0
    with (folder / "output").open("w") as output:
        process = psutil.Popen(list(map(str, command)), cwd=folder, env=environment(), stdout=output, stderr=output)
    while process.poll() is None:
        peak = max(peak, resident_megabytes(process))
        with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            process.wait(sample_seconds)
    seconds = time.perf_counter() - began
    if process.returncode not in codes:
        sys.exit(f"{command} failed:\n{(folder / 'output').read_text()[-2000:]}")
    return Measured(seconds, peak)


def milliseconds(operation):
    """The median of 40 runs."""
    return median(timeit.repeat(operation, number=1, repeat=40)) * 1000


def spidey_crawl(url, *options):
    return [*FRESH_SPIDEY, "crawl", url, "--max-depth", "inf", "--concurrency", 16, "--output-dir", "out", *options]


def page_count(folder):
    return json.loads((folder / "out/run.json").read_text())["counts"]["pages"]


def generated_site(pages):
    """Written once, and kept under build/."""
    root = ROOT / "build" / f"site-{pages}"
    if not (root / "p" / f"{pages - 1}.html").exists():
        write_site(root, pages)
    return root


@contextmanager
def slow_server(delay, pages):
    """Gives the origin of benchmarks/slow_server.py."""
    port = free_port()
    with server_process([sys.executable, "-m", "benchmarks.slow_server", port, delay, pages], port, cwd=ROOT):
        yield f"http://127.0.0.1:{port}"
