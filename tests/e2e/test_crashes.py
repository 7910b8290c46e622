import random
import resource
import signal
import time
from collections import Counter

import pytest

from tests.reference import random_site, routes_for
from tests.site import page
from tests.support import SCRAPY, SPIDEY, wait_until

ALL = ("--processors", "word-counter,broken-link-detector,file-output", "--max-depth", "inf")


def files(run):
    return {path.name: path.read_bytes() for path in (run.folder / "files").iterdir()}


def test_three_kills_change_nothing(serve, spidey_process):
    spidey, rng = spidey_process, random.Random(1)
    site = serve(routes_for(random_site(11, size=900), 1))
    site.routes["/0"] = page(*(f"/{number}" for number in range(60)))
    site.delay = 0.04
    unbroken = spidey.crawl(site.url("/0"), *ALL, "--store", "sqlite:///other.db", "--concurrency", 32)
    total = len(site.paths)
    site.hits.clear()

    # Were the dead process's leases waited for, the test would time out.
    command = ("crawl", site.url("/0"), *ALL, "--crawl-id", "c", "--output-dir", "o", "-s", "SPIDEY_LEASE_SECONDS=999")
    for _ in range(3):
        target = len(site.hits) + rng.randrange(1, total // 4)
        process = spidey.start(*command)
        wait_until(lambda target=target: len(site.hits) >= target)
        time.sleep(rng.random() / 20)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    resumed = spidey.finish(spidey.start(*command), "o")

    assert resumed.code == 0 and resumed.report_bytes == unbroken.report_bytes
    assert files(resumed) == files(unbroken)
    # The server allows 200 requests a second, and a kill may cost about a second's work.
    assert sum(count - 1 for count in Counter(site.paths).values()) <= min(3 * 200, total // 2)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("program", [SPIDEY, SCRAPY], ids=["spidey", "scrapy"])
def test_a_signal_pauses_without_waiting_for_downloads(serve, spidey_process, program, number):
    site = serve({"/": page("/slow"), "/slow": page(delay=600)})
    options = {"url": site.url(), "timeout": 600, "output_dir": "o"}
    if program is SPIDEY:
        words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    else:
        words = ["spidey", *(f"-a{name}={value}" for name, value in options.items())]
    env = {"SCRAPY_SETTINGS_MODULE": "spidey_project.settings"}
    process = spidey_process.start("crawl", *words, program=program, env=env)
    wait_until(lambda: "/slow" in site.paths)
    process.send_signal(number)
    run = spidey_process.finish(process, "o")
    run.assert_one_line(4, "spidey resume")
    assert [entry["state"] for entry in run.report["pages"]] == ["fetched", "ready"] and not run.report["complete"]


def test_a_full_disk_gives_one_line_and_loses_nothing(serve, spidey_process):
    rng = random.Random(1)
    site = serve({f"/{number}": rng.randbytes(20_000).hex(" ", 100) for number in range(60)})
    site.routes["/"] = page(*site.routes)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    full = spidey_process.crawl(site.url(), "--crawl-id", "c", preexec_fn=limit_file_size)
    full.assert_one_line(1, "store", "disk")
    assert full.json("run.json")["exit_code"] == 1
    assert spidey_process("resume", "c").code == 0
    assert full.report_bytes == spidey_process.crawl(site.url(), "--store", "sqlite:///other.db").report_bytes
