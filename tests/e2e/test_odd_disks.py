"""Stores on a read-only disk and on a full one, each mounted in a namespace of the test's own."""

import random
import shlex
import subprocess

from tests.news.feeds.documents import rss
from tests.site import page
from tests.support import SPIDEY, environment


def in_namespace(folder, script):
    script = f'spidey() {{ {shlex.join(map(str, SPIDEY))} "$@"; }}\n{script}'
    command = ["unshare", "-rm", "sh", "-ec", script]
    return subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True, check=False)


def test_a_read_only_store_is_searched_and_exported(serve, spidey, tmp_path):
    site = serve({"/rss": rss({"title": "Talks", "link": "/a", "content": "Ships wait."})})
    spidey("feeds", "add", site.url("/rss"))
    spidey("feeds", "poll", "--once")
    (tmp_path / ".spidey/spidey.index.db").unlink()
    script = """mount --bind -o ro .spidey .spidey
        spidey search ships; spidey feeds export; spidey feeds list
        spidey feeds prune --older-than 1d || spidey feeds export > /dev/full"""
    done = in_namespace(tmp_path, script)
    assert (done.stdout.count(site.url("/a")), done.stdout.count(site.url("/rss"))) >= (2, 2)
    refused, full = done.stderr.splitlines()
    assert ("store" in refused, full, done.returncode) == (
        1,
        "spidey: cannot write the output: No space left on device",
        1,
    )


def test_a_check_whose_output_is_full_fails_and_tells_its_news_next_time(serve, spidey, tmp_path):
    command = ("check", serve({"/": page("/gone")}).url(), "--fail-on", "new")
    done = in_namespace(tmp_path, f"spidey {' '.join(command)} > /dev/full")
    assert (done.returncode, done.stderr) == (1, "spidey: cannot write the output: No space left on device\n")
    assert spidey(*command).code == 3


def test_pruning_frees_a_full_disk(serve, spidey, tmp_path):
    site = serve()
    for run in range(2):
        site.routes = {f"/{run}-{number}": random.Random(number).randbytes(50_000).hex(" ", 100) for number in range(9)}
        site.routes["/"] = page(*site.routes)
        spidey.crawl(site.url(), "--store", "sqlite:///whole.db", "--crawl-id", run)
    script = """mkdir .spidey; mount -t tmpfs -o size=9m disk .spidey; cp whole.db .spidey/spidey.db
        cat /dev/zero > .spidey/filler 2>/dev/null || true
        spidey prune --keep 1; spidey report 1 --output-dir again"""
    done = in_namespace(tmp_path, script)
    assert (done.returncode, done.stdout.splitlines()[:1]) == (0, ["Dropped 1 crawl; 1 left."]), done.stderr


def test_a_store_that_outgrew_its_disk_is_pruned(serve, tmp_path):
    texts = {f"/{number}": random.Random(number).randbytes(100_000).hex(" ", 100) for number in range(90)}
    site = serve({"/": page(*texts), "/small": page(), **texts})
    script = f"""mkdir .spidey; mount -t tmpfs -o size=9m disk .spidey
        for run in 1 2; do spidey crawl {site.url("/small")} -q; done
        spidey crawl {site.url()} -q || spidey prune --keep 1"""
    done = in_namespace(tmp_path, script)
    assert "disk is full" in done.stderr
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Dropped 1 crawl; 2 left."), done.stderr
