"""A folder is checked without Scrapy, to the same effect as with it."""

import signal
import sys

from tests.support import manual, wait_until, write_files

WITH_SCRAPY = ("-s", "LOG_LEVEL=WARNING")


def test_scrapy_is_loaded_only_for_a_link_that_needs_the_network(serve, spidey_process, tmp_path):
    other = serve()
    write_files(tmp_path, {"site/index.html": f'<a href="{other.url("/gone")}"></a><a href=lost.html></a>'})
    traced = [sys.executable, "-X", "importtime", "-m", "spidey_project"]
    alone = spidey_process.check("./site", "--no-check-external", program=traced)
    assert (alone.code, len(alone.findings)) == (3, 1)
    assert "| scrapy" not in " ".join(alone.err.split())
    both = spidey_process.check("./site", program=traced)
    assert len(both.findings) == 2
    assert "| scrapy" in " ".join(both.err.split())


def test_both_ways_give_the_same_report(spidey):
    arguments = (manual("git-doc"), "--no-check-external", "--processors", "word-counter")
    alone = spidey.check(*arguments)
    assert alone.findings
    assert spidey.check(*arguments, "--store", "sqlite:///other.db", *WITH_SCRAPY).report_bytes == alone.report_bytes


def test_it_is_paused_killed_and_resumed_like_any_crawl(spidey_process, tmp_path):
    write_files(tmp_path, {f"site/{number}.html": f"<a href={number + 1}.html>next</a>" for number in range(30)})
    processor = ("-s", 'SPIDEY_PROCESSORS={"held": "tests.own_processors.Held"}', "--processors", "held")
    command = ("check", "./site", *processor, "--crawl-id", "c", "--output-dir", "out")
    assert spidey_process(*command, "--time-limit", 0).code == 4
    for stop, code in ((signal.SIGTERM, 4), (signal.SIGKILL, -signal.SIGKILL)):
        process = spidey_process.start(*command)
        wait_until((tmp_path / "held").exists)
        process.send_signal(stop)
        assert spidey_process.finish(process).code == code
        (tmp_path / "held").unlink()
    (tmp_path / "go").touch()
    resumed = spidey_process.finish(spidey_process.start(*command), "out")
    assert resumed.code == 3
    assert resumed.report_bytes == spidey_process.check("./site", *processor, "--store", "sqlite:///b.db").report_bytes


def test_a_signal_is_heard_while_the_reports_are_written(spidey_process, tmp_path):
    write_files(tmp_path, {"site/index.html": "Home"})
    processor = ("-s", 'SPIDEY_PROCESSORS={"waiting": "tests.own_processors.Waiting"}', "--processors", "waiting")
    process = spidey_process.start("check", "./site", *processor, env={"WAIT_FOR": "never"})
    wait_until((tmp_path / "waiting").exists)
    process.send_signal(signal.SIGTERM)
    assert spidey_process.finish(process).code == -signal.SIGTERM
