"""An ordinary spider under `spidey run`: its cost beside plain Scrapy, and what the other queues lose to a kill."""

import json
import os
import random
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.measuring import generated_site, measure, scratch
from scripts.local_cluster import free_port
from tests.support import SCRAPY, SPIDEY, environment, nginx, program, server_process

_SPIDER = Path(__file__).parent / "peers/titles_spider.py"
_PLAIN = [*SCRAPY, "runspider", _SPIDER, "-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0"]
_DURABLE = [*SPIDEY, "run", _SPIDER, "--crawl-id", "titles"]
_ROUNDS = int(os.environ.get("ROUNDS", "3"))
_KILLED_PAGES = 2000
_KILLS = 5


def _arguments(origin, links):
    return ["-a", f"url={origin}/p/0.html", "-a", f"links={links}", "-o", "items.jsonl", "-s", "LOG_LEVEL=WARNING"]


def _urls(folder):
    """A kill may have cut a line short, and the next run's first item then follows it."""
    urls = []
    for line in (folder / "items.jsonl").read_text().splitlines():
        with suppress(ValueError):
            urls.append(json.loads(line)["url"])
    return urls


def _run(command, origin, pages, links):
    with scratch() as folder:
        measured = measure([*command, *_arguments(origin, links)], folder)
        assert len(_urls(folder)) == pages
        return measured


def spiders():
    print("| 10,000 pages | plain Scrapy | spidey run | ratio |\n|---|---|---|---|")
    with scratch() as server, nginx(generated_site(10_000), server) as origin:
        for links in (10, 40):
            # By turns, since the machine's speed drifts.
            turns = [[_run(each, origin, 10_000, links) for each in (_PLAIN, _DURABLE)] for _ in range(_ROUNDS)]
            seconds = [median(each.seconds for each in runs) for runs in zip(*turns, strict=True)]
            cells = (f"{each:.1f} s, {run.megabytes:.0f} MB" for each, run in zip(seconds, turns[0], strict=True))
            print(f"| {links} Requests a page | {' | '.join(cells)} | {seconds[1] / seconds[0]:.2f} |")


def spider_scale():
    with scratch() as server, nginx(generated_site(100_000), server) as origin:
        measured = _run(_DURABLE, origin, 100_000, 10)
    print(f"100,000 pages, 10 Requests a page: {measured.seconds:.0f} s, {measured.megabytes:.0f} MB")


def _killed_and_resumed(command, folder, log):
    """Each kill comes after the same number of requests, whatever the command."""
    rng = random.Random(1)
    for _ in range(_KILLS):
        log.write_text("")
        requests = rng.randrange(100, _KILLED_PAGES // _KILLS - 50)
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment(), stderr=subprocess.DEVNULL)
        while process.poll() is None and log.read_text().count("\n") < requests:
            time.sleep(0.005)
        process.kill()
        process.wait()
    subprocess.run(list(map(str, command)), cwd=folder, env=environment(), capture_output=True, check=False)
    return _urls(folder)


def spider_kills():
    port = free_port()
    redis = [
        program("redis-server", "apt-get install redis-server"),
        "--bind",
        "127.0.0.1",
        "--port",
        port,
        "--save",
        "",
    ]
    shared = [
        "SCHEDULER=scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS=scrapy_redis.dupefilter.RFPDupeFilter",
        "SCHEDULER_PERSIST=1",
        f"REDIS_URL=redis://127.0.0.1:{port}",
    ]
    commands = {
        "spidey run": _DURABLE,
        "JOBDIR": [*_PLAIN, "-s", "JOBDIR=job"],
        "scrapy-redis": [*_PLAIN, *(word for each in shared for word in ("-s", each))],
    }
    print(f"| {_KILLED_PAGES:,} pages, {_KILLS} kills | items lost | items twice |\n|---|---|---|")
    with (
        scratch() as server,
        nginx(generated_site(_KILLED_PAGES), server) as origin,
        server_process(redis, port, cwd=server, stdout=subprocess.DEVNULL),
    ):
        for name, command in commands.items():
            with scratch() as folder:
                urls = _killed_and_resumed([*command, *_arguments(origin, 10)], folder, server / "access.log")
            print(f"| {name} | {_KILLED_PAGES - len(set(urls)):,} | {len(urls) - len(set(urls)):,} |")
