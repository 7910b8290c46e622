"""Schedules, accepted findings, deleting and metrics."""

import re
from contextlib import closing
from dataclasses import replace

from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from spidey_project.notify import outbox
from spidey_project.store import open_store
from spidey_project.watching import watches
from tests.site import page
from tests.support import Client, wait_until
from tests.targets import SECRET
from tests.web.visiting import PHONE, button, crawls, figure, finished, fits, link, start


def latest_site(server):
    return re.search(r'href="(/sites/\w+)"', server.get("/").text)[1]


def test_a_site_is_scheduled_and_a_link_that_breaks_later_is_mailed(
    shared_chromium, start_server, serve, mailbox, tmp_path
):
    site = serve({"/": page("/prices"), "/prices": "Prices"})
    server = start_server("--notify", mailbox.url)
    with shared_chromium.new_context(viewport=PHONE, timezone_id="Asia/Tokyo") as context:
        tab = context.new_page()
        tab.goto(server.origin)
        start(tab, site.url())
        link(tab, "Schedule").click()
        expect(tab.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
        tab.get_by_label("Repeat").select_option("Every few hours")
        tab.get_by_label("Hours", exact=True).fill("none")
        button(tab, "Save").click()
        expect(tab.get_by_role("alert")).to_contain_text("Hours: expected a whole number")
        tab.get_by_label("Repeat").select_option("Every week")
        tab.get_by_label("Day", exact=True).select_option("Friday")
        assert fits(tab)
        button(tab, "Save").click()
        expect(tab.get_by_text("Checked every week on Friday at 03:00 (Asia/Tokyo).")).to_be_visible()
        assert SECRET not in tab.content()

        del site.routes["/prices"]
        with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
            [watch] = watches.all_watches(store)
            watches.save(store, replace(watch, due=store.now()))
        [mail] = wait_until(lambda: mailbox.mails)
        assert mail["Subject"] == f"{site.url()}: 1 new broken link"
        assert site.url("/prices") in mail.get_body("plain").get_content()
        tab.reload()
        expect(tab.locator(".rows li")).to_have_count(2)

        link(tab, "Delete this site").click()
        button(tab, "Delete").click()
        expect(tab.get_by_label("URL", exact=True)).to_be_visible()
    assert (crawls(server), Client(tmp_path)("watch", "list", "--json").out) == ([], "[]\n")
    assert not list((tmp_path / "spidey-out/web").iterdir())


def test_a_finding_is_accepted_for_every_run_and_a_run_is_deleted(tab, server, serve, spidey_process):
    site = serve({"/": page("/gone")})
    start(tab, site.url())
    tab.get_by_text("Accept", exact=True).click()
    tab.get_by_label("Why it may stay").fill("<b>Ticket</b> 7")
    button(tab, "Accept for every run").click()
    expect(figure(tab, "Broken links")).to_have_text("0")
    expect(tab.get_by_text("<b>Ticket</b> 7")).to_be_visible()
    wait_until(lambda: "0 broken links" in server.get("/").text)
    run = spidey_process.check(site.url())
    assert run.code == 0 and "1 accepted" in run.out

    button(tab, "Take back").click()
    expect(figure(tab, "Broken links")).to_have_text("1")
    link(tab, "Delete this run").click()
    button(tab, "Delete").click()
    expect(tab.locator(".rows li")).to_have_count(1)
    expect(tab.locator(".rows li")).to_contain_text("1 broken link")


def test_a_schedule_takes_an_edit_and_keeps_what_a_visitor_cannot_give(tab, server, serve, spidey_process, tmp_path):
    site, own = serve({"/": page()}), ("--output-dir", "reports", "--keep", 3, "--notify", "env:TEAM")
    assert spidey_process("watch", "add", site.url(), *own).code == 0
    [run] = wait_until(lambda: [each for each in crawls(server) if each["exit_code"] is not None])
    tab.goto(f"{server.origin}/crawls/{run['crawl_id']}/delete")
    expect(tab.locator("form")).to_contain_text("This is the site's last run. The check every day")
    tab.goto(f"{server.origin}{latest_site(server)}/schedule")
    link(tab, "Edit").click()
    expect(tab.get_by_text("takes these options too")).to_be_visible()
    tab.locator("#delay").fill("0.25")
    tab.locator("#exclude").fill("/drafts/")
    button(tab, "Start").click()
    button(tab, "Start anyway").click()
    expect(figure(tab, "Broken links")).to_have_text("0")
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        [watch] = watches.all_watches(store)
    options = [watch.crawl.options[name] for name in ("delay", "exclude", "keep", "output_dir")]
    assert (*options, watch.notify) == (0.25, ["/drafts/"], 3, str(tmp_path / "reports"), ["env:TEAM"])
    assert latest_site(server) == f"/sites/{watch.crawl.series}"


def test_an_edit_leaves_a_watch_its_header(tab, server, serve, spidey_process, tmp_path):
    site = serve({"/": page()})
    spidey_process.check(site.url())
    spidey_process("watch", "add", site.url(), "--header", "X-Key: 1", "--every", "52w", "--at", "03:00")
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        [before] = watches.all_watches(store)
        assert latest_site(server) == f"/sites/{before.crawl.series}"
        tab.goto(server.origin + latest_site(server))
        link(tab, "Edit").click()
        tab.locator("#delay").fill("0.25")
        expect(tab.get_by_text("takes these options too")).to_have_count(0)
        button(tab, "Start").click()
        expect(figure(tab, "Broken links")).to_have_text("0")
        assert [watch.crawl for watch in watches.all_watches(store)] == [before.crawl]


def test_an_accepted_link_leaves_every_count_at_once_and_keeps_its_note_and_the_filter(tab, server, serve):
    site = serve({"/": page("/gone", "/lost")})
    *_, path = (finished(server, url=site.url()) for _ in range(3))
    tab.goto(f"{server.origin}{path}?q=gone")
    server.post(f"{path}/accept", params={"url": site.url("/gone")}, data={"note": "From another tab"})
    tab.get_by_text("Accept", exact=True).click()
    button(tab, "Accept for every run").click()
    expect(tab.get_by_text("From another tab")).to_be_visible()
    expect(tab.get_by_label("Filter")).to_have_value("gone")
    expect(tab.get_by_text("Still broken (1)")).to_be_visible()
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


def test_metrics_are_behind_the_token(start_server, serve):
    server, site = start_server("--token", "word"), serve({"/": page("/gone", delay=0.1), "/slow": page(delay=60)})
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
        return found.get(("feed_failures", site.url("/no-feed"))) and found["queue_jobs", "in_progress"] and found

    found = wait_until(gauges)
    assert (found["site_broken_links", site.url()], found["site_failing", site.url()]) == (1, 0)
    assert (
        0.1 < found["site_last_duration_seconds", site.url()] < found["site_last_success_timestamp_seconds", site.url()]
    )
    assert (found[("queue_crawls",)], found["workers", "worker"], found[("notices_waiting",)]) == (1, 1, 0)
    wait_until(lambda: any(running in each["crawls"] for each in server.get("/api/crawls").json()["workers"]))
    assert server.post(f"/crawls/{running}/delete").status_code == 409
    assert server.post("/api/crawls", json={"url": site.url(), "notify": "env:HOME"}).status_code == 422
