"""Schedules, accepted findings, deleting and metrics."""

import re
from contextlib import closing
from dataclasses import replace

from prometheus_client.parser import text_string_to_metric_families

from spidey_project.notify import outbox
from spidey_project.store import open_store
from spidey_project.watching import watches
from tests.site import page
from tests.support import Client, wait_until
from tests.targets import SECRET
from tests.web.visiting import Visitor, crawls, finished


def latest_site(server):
    return re.search(r'href="(/sites/\w+)"', server.get("/").text)[1]


def test_a_site_is_scheduled_and_a_link_that_breaks_later_is_mailed(start_server, serve, mailbox, tmp_path):
    site = serve({"/": page("/prices"), "/prices": "Prices"})
    server = start_server("--notify", mailbox.url)
    visitor = Visitor(server)
    visitor.start(site.url())
    visitor.wait_for_results()
    visitor.follow("Schedule")
    visitor.fill("Time zone", "Asia/Tokyo")
    visitor.choose("Repeat", "Every few hours")
    visitor.fill("Hours", "none")
    visitor.press("Save")
    assert "Hours: expected a whole number" in visitor.texts("[role=alert]")[0]
    visitor.choose("Repeat", "Every week")
    visitor.choose("Day", "Friday")
    visitor.press("Save")
    assert "Checked every week on Friday at 03:00 (Asia/Tokyo)." in visitor.text
    assert SECRET not in server.get(visitor.url).text

    del site.routes["/prices"]
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        [watch] = watches.all_watches(store)
        watches.save(store, replace(watch, due=store.now()))
    [mail] = wait_until(lambda: mailbox.mails)
    assert mail["Subject"] == f"{site.url()}: 1 new broken link"
    assert site.url("/prices") in mail.get_body("plain").get_content()
    visitor.open(visitor.url)
    assert len(visitor.texts(".rows li")) == 2

    visitor.follow("Delete this site")
    visitor.press("Delete")
    assert "No sites yet" in visitor.text
    assert (crawls(server), Client(tmp_path)("watch", "list", "--json").out) == ([], "[]\n")
    assert not list((tmp_path / "spidey-out/web").iterdir())


def test_a_finding_is_accepted_for_every_run_and_a_run_is_deleted(visitor, server, serve, spidey_process):
    site = serve({"/": page("/gone")})
    visitor.start(site.url())
    visitor.wait_for_results()
    visitor.fill("Why it may stay", "<b>Ticket</b> 7")
    visitor.press("Accept for every run")
    assert visitor.figure("Broken links") == "0"
    assert "<b>Ticket</b> 7" in visitor.text
    wait_until(lambda: "0 broken links" in server.get("/").text)
    run = spidey_process.check(site.url())
    assert run.code == 0 and "1 accepted" in run.out

    visitor.press("Take back")
    assert visitor.figure("Broken links") == "1"
    visitor.follow("Delete this run")
    visitor.press("Delete")
    visitor.wait_for("1 broken link")
    [row] = visitor.texts(".rows li")
    assert "1 broken link" in row


def test_a_schedule_takes_an_edit_and_keeps_what_the_form_cannot_give(visitor, server, serve, spidey_process, tmp_path):
    site, own = serve({"/": page("/gone")}), ("--output-dir", "reports", "--keep", 3, "--notify", "env:TEAM")
    assert spidey_process("watch", "add", site.url(), *own).code == 0
    [run] = wait_until(lambda: [each for each in crawls(server) if each["exit_code"] is not None])
    visitor.open(f"/crawls/{run['crawl_id']}/delete")
    assert "This is the site's last run. The check every day" in visitor.text
    visitor.open(f"{latest_site(server)}/schedule")
    visitor.follow("Edit")
    assert "takes these options too" in visitor.text
    visitor.fill("Seconds between requests", "0.25")
    visitor.fill("Never URLs that match", "/drafts/")
    visitor.press("Start")
    visitor.press("Start anyway")
    visitor.wait_for_results()
    assert visitor.figure("Broken links") == "1"
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        [watch] = watches.all_watches(store)
    options = [watch.crawl.options[name] for name in ("delay", "exclude", "keep", "output_dir")]
    assert (*options, watch.notify) == (0.25, ["/drafts/"], 3, str(tmp_path / "reports"), ["env:TEAM"])
    assert latest_site(server) == f"/sites/{watch.crawl.series}"
    assert "Not delivered to env:TEAM" in server.process.stderr.readline()


def test_an_edit_leaves_a_watch_its_header(visitor, server, serve, spidey_process, tmp_path):
    site = serve({"/": page()})
    spidey_process.check(site.url())
    spidey_process("watch", "add", site.url(), "--header", "X-Key: 1", "--every", "52w", "--at", "03:00")
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        [before] = watches.all_watches(store)
        assert latest_site(server) == f"/sites/{before.crawl.series}"
        visitor.open(latest_site(server))
        visitor.follow("Edit")
        visitor.fill("Seconds between requests", "0.25")
        assert "takes these options too" not in visitor.text
        visitor.press("Start")
        visitor.wait_for_results()
        assert visitor.figure("Broken links") == "0"
        assert [watch.crawl for watch in watches.all_watches(store)] == [before.crawl]


def test_an_accepted_link_leaves_every_count_at_once_and_keeps_its_note_and_the_filter(visitor, server, serve):
    site = serve({"/": page("/gone", "/lost")})
    *_, path = (finished(server, url=site.url()) for _ in range(3))
    visitor.open(f"{path}?q=gone")
    server.post(f"{path}/accept", params={"url": site.url("/gone")}, data={"note": "From another tab"})
    visitor.press("Accept for every run")
    assert "From another tab" in visitor.text
    assert visitor.field("Filter").value == "gone"
    assert "Still broken (1)" in visitor.text
    visitor.open(f"{path}/page?url={site.url()}")
    assert visitor.texts("#links ~ .rows li > span")[-1] == f"accepted {site.url('/gone')} for every run"
    history = latest_site(server)
    assert "Oldest first: 1, 1, 1" in server.get(history).text
    server.post(f"{path}/unaccept", params={"url": site.url("/gone")})
    assert "Oldest first: 2, 2, 2" in server.get(history).text
    too_long = server.post(f"{history}/schedule", data={"repeat": "hours", "hours": 9000, "time": "03:00"})
    assert "Hours: give at most 8784" in too_long.text


def test_a_servers_targets_hear_of_a_run_that_a_worker_saw_to_its_end(
    start_server, serve, hook, mongo_url, spidey_process
):
    options = ("--store", mongo_url)
    server = start_server(*options, "--notify", hook.url)
    spidey_process("watch", "add", serve({"/": page("/gone")}).url(), *options)
    wait_until(lambda: crawls(server))
    server.process.kill()
    spidey_process("worker", "--idle-exit", 0, *options)
    assert hook.news == []
    server = start_server(*options, "--notify", hook.url)
    assert wait_until(lambda: hook.news) == ["1 new broken link"]
    server.process.kill()
    server.process.wait()
    start_server(*options)
    with closing(open_store(mongo_url)) as store:
        wait_until(lambda: not outbox.announced(store))


def test_metrics_are_behind_the_token(start_server, serve, tmp_path):
    server, site = start_server("--token", "word"), serve({"/": page("/gone", delay=0.1), "/slow": page(delay=60)})
    site.routes["/other"] = page("/gone")
    # Nobody writes the reports of these.
    Client(tmp_path)("submit", site.url("/gone"))
    Client(tmp_path)("submit", site.url("/other"), "--processors", "link-checker")
    assert server.get("/metrics").status_code == 401
    server.headers["Authorization"] = "Bearer word"
    server.post("/feeds/import", files={"file": site.url("/no-feed").encode()})
    finished(server, url=site.url())
    running = server.post("/api/crawls", json={"url": site.url("/slow")}).json()["crawl_id"]

    def gauges():
        samples = (
            each for family in text_string_to_metric_families(server.get("/metrics").text) for each in family.samples
        )
        found = {(each.name.removeprefix("spidey_"), *list(each.labels.values())[-1:]): each.value for each in samples}
        late = ("feed_failures", "/no-feed"), ("site_failing", "/gone"), ("site_broken_links", "/other")
        has_all = all(found.get((name, site.url(path))) for name, path in late)
        return has_all and found["queue_jobs", "in_progress"] and found

    found = wait_until(gauges)
    assert (found["site_broken_links", site.url()], found["site_failing", site.url()]) == (1, 0)
    assert (
        0.1 < found["site_last_duration_seconds", site.url()] < found["site_last_success_timestamp_seconds", site.url()]
    )
    assert (found[("queue_crawls",)], found["workers", "worker"], found[("notices_waiting",)]) == (1, 1, 0)
    wait_until(lambda: any(running in each["crawls"] for each in server.get("/api/crawls").json()["workers"]))
    assert server.post(f"/crawls/{running}/delete").status_code == 409
    assert server.post("/api/crawls", json={"url": site.url(), "notify": "env:HOME"}).status_code == 422
