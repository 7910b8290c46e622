import json
import os
import pty
from contextlib import suppress
from pathlib import Path

import pytest

from scripts.local_cluster import free_port
from tests.site import page
from tests.support import SCRAPY, need, wait_until

PROJECT = {"SCRAPY_SETTINGS_MODULE": "spidey_project.settings"}


@pytest.fixture
def scrapy(spidey_process):
    def start(*arguments, **options):
        words = [f"-a{name}={value}" for name, value in ({"output_dir": "o"} | options).items()]
        return spidey_process.start("crawl", "spidey", *words, *arguments, program=SCRAPY, env=PROJECT)

    def run(*arguments, **options):
        return spidey_process.finish(start(*arguments, **options), "o")

    run.start = start
    return run


def test_scrapy_crawl_gives_the_same_report_and_exports_one_item_a_page(serve, scrapy, spidey_process, tmp_path):
    site = serve({"/": page("/a", "/gone", text="Word word"), "/a": page("/b")})
    extras = ("-O", "pages.jsonl", "-s", "JOBDIR=jobs", "-s", "DEPTH_LIMIT=1", "-aheader=A: 1", "-aheader=B: 2")
    run = scrapy(*extras, url=site.url(), fold_case="YES", _job="abc")
    run.assert_one_line(0, "JOBDIR", "crawl_id")
    assert run.json("run.json")["crawl_id"] == "abc"
    assert [site.hits[-1].headers[name] for name in "AB"] == ["1", "2"] and not (tmp_path / "jobs").exists()
    items = [json.loads(line) for line in (tmp_path / "pages.jsonl").read_text().splitlines()]
    assert {item["url"]: item["status"] for item in items} == {p["url"]: p["status"] for p in run.report["pages"]}
    piped = spidey_process.crawl("--targets", "-", "--max-depth", 1, "--fold-case", input=site.url())
    assert run.report_bytes == piped.report_bytes


def test_scrapy_crawl_has_real_exit_codes(serve, scrapy):
    site = serve({"/": page("/gone")})
    scrapy(url=site.url(), max_dept=1).assert_one_line(2, "max_dept", "max_depth")
    scrapy(url=f"127.0.0.1:{free_port()}").assert_one_line(1, "connection-refused")
    assert scrapy(url=site.url(), fail_on="broken").code == 3
    scrapy("-s", "LOG_LEVEL=debug", url=site.url()).assert_one_line(2, "LOG_LEVEL")
    assert scrapy("-s", "LOG_FILE=new/crawl.log", url=site.url()).code == 0


def test_no_port_is_opened_and_no_file_url_read(serve, scrapy, tmp_path):
    need(Path("/proc/net/tcp").exists(), "Linux")
    (tmp_path / "secret.txt").write_text("secret")
    site = serve({"/": page((tmp_path / "secret.txt").as_uri(), "/slow"), "/slow": page(delay=600)})
    process = scrapy.start(url=site.url(), same_domain_only="no")
    wait_until(lambda: "/slow" in site.paths)
    sockets = set()
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(OSError):
            sockets.add(descriptor.readlink().name)
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    assert [row for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets] == []
    site.closing.set()
    assert process.wait() == 0 and "secret" not in (tmp_path / "o/report.json").read_text()


def test_a_terminal_shows_a_progress_bar(serve, spidey_process):
    site = serve({"/": page("/slow"), "/slow": page(delay=600)})
    screen, terminal = pty.openpty()
    process = spidey_process.start("crawl", site.url(), stderr=terminal, env={"TERM": "xterm", "COLUMNS": "100"})
    shown = ""
    while not ("1 of 2" in shown and "depth 1" in shown):
        shown += os.read(screen, 4096).decode(errors="replace")
    site.closing.set()
    assert "\x1b" not in spidey_process.finish(process).out


@pytest.mark.parametrize("command", [["--help"], ["status"], ["crawl", "--help"]])
def test_light_commands_do_not_import_scrapy(spidey_process, command):
    run = spidey_process(*command, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in run.err.splitlines()}
    assert run.code == 0 and "argparse" in imported and not imported & {"scrapy", "twisted", "aiohttp"}


def test_a_signal_while_the_spider_opens_pauses_the_crawl(serve, scrapy, spidey_process, tmp_path):
    os.mkfifo(tmp_path / "targets")
    site = serve({"/": page(delay=600)})
    process = scrapy.start(targets="targets", timeout=600)
    with (tmp_path / "targets").open("w") as targets:
        process.terminate()
        targets.write(site.url())
    assert spidey_process.finish(process).code == 4
