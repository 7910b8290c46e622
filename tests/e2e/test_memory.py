"""Each run has a new interpreter. A copy of the fork server would count every library that the tests use."""

import gzip
import json
import random
import time
from contextlib import suppress

import psutil

from benchmarks.measuring import measure, spidey_crawl
from tests.own_processors import CUSTOM
from tests.site import Reply, page
from tests.support import FRESH_SPIDEY


def test_bodies_that_expand_to_99_mb_are_loaded_in_turn(serve, tmp_path):
    bomb = Reply(gzip.compress(bytes(99_000_000)), 200, {"Content-Encoding": "gzip"}, "application/octet-stream")
    routes = {f"/{number}": bomb for number in range(6)}
    site = serve(routes | {"/": page(*routes)})
    measured = measure(spidey_crawl(site.url(), *CUSTOM, "--processors", "paths"), tmp_path, sample_seconds=0.02)
    assert json.loads((tmp_path / "out/report.json").read_text())["results"]["paths"] == ["/", *routes]
    # All at once would take 740 MB. The lower bound shows that they were loaded at all.
    assert 200 < measured.megabytes < 450


def test_a_mirror_neither_loads_a_large_file_nor_stores_it_twice(serve, tmp_path):
    film = random.Random(1).randbytes(150_000_000)
    site = serve({"/": page("/film.mp4"), "/film.mp4": Reply(film, content_type="video/mp4")})
    command = [*FRESH_SPIDEY, "mirror", site.url(), "copy", "--max-size", "200MB"]
    for _ in range(2):
        assert measure(command, tmp_path, sample_seconds=0.02).megabytes < 280
        assert (tmp_path / "copy/film.mp4").read_bytes() == film
        assert sum(path.stat().st_size for path in (tmp_path / ".spidey").glob("*.db*")) < 1.2 * len(film)


def test_a_page_that_is_too_large_to_parse_lets_go_of_its_body(serve, spidey_process):
    html = b"<p>" + b"a spider spins its web " * 43
    bomb = Reply(gzip.compress(html * 99_000, 1), 200, {"Content-Encoding": "gzip"})
    routes = {f"/{number}": bomb for number in range(5)}
    site = serve(routes | {"/": page(*routes)})
    process = spidey_process.start("crawl", site.url(), "--output-dir", "out", program=FRESH_SPIDEY)
    sizes = []
    with suppress(psutil.NoSuchProcess):
        while process.poll() is None:
            sizes.append(psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.05)
    errors = spidey_process.finish(process, "out").json("run.json")["errors"]
    assert [each["error"] for each in errors] == ["too-deep"] * 5
    # Five bodies that stayed would take 590 MB.
    assert 100e6 < max(sizes) < 400e6
