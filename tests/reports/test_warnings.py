"""An all-clear says what it is worth."""

import json
import os
import signal
import socket
from contextlib import ExitStack

import pytest

from tests.own_processors import CUSTOM
from tests.site import Reply, page, redirect
from tests.support import wait_until

SHELL = "<div id=app></div><script src=app.js></script>"
LOGIN = "<form><input name=user><input type=PASSWORD name=secret></form>"
EVERY_FORMAT = ("--formats", "html,csv,junit,markdown")


def refresh(target, seconds=0):
    return f'<meta http-equiv=Refresh content="{seconds}; url={target}">'


@pytest.mark.parametrize(
    ("start", "kinds"),
    [
        (SHELL, ["needs-javascript"]),
        (f"<a href=#app>Skip</a><noscript><a href=/help>Turn on scripts</a></noscript>{SHELL}", ["needs-javascript"]),
        (f"<a href=/app.js>More</a>{SHELL}", []),
        (f"<p>{'A page that was made on the server. ' * 9}{SHELL}", []),
        ("A bare page", []),
        (Reply("%PDF", content_type="application/pdf"), ["nothing-to-check"]),
        (Reply("<a href=/gone>", content_type=None), ["nothing-to-check"]),
        ("", ["nothing-to-check"]),
        (Reply(status=204), ["nothing-to-check"]),
        ("<!doctype html><title>Shop</title><body>\n<div></div>", ["nothing-to-check"]),
        ("%PDF-1.4\n1 0 obj", ["nothing-to-check"]),
        (Reply(b"PK\x03\x04\x14\x00 site.zip"), ["nothing-to-check"]),
        (Reply("Ünï".encode("utf-16")), []),
        ("<img src=/help>", []),
        (refresh("/help"), []),
        (refresh("/shell"), ["needs-javascript"]),
        (refresh("/blank"), ["nothing-to-check"]),
        (Reply(headers={"Refresh": "0; url=/shell"}), ["needs-javascript"]),
    ],
    ids=range(18),
)
def test_a_start_page_that_leads_nowhere(serve, spidey, start, kinds):
    site = serve({"/": start, "/app.js": Reply(content_type="text/javascript"), "/help": "Help"})
    site.routes |= {"/shell": SHELL, "/blank": " "}
    run = spidey.check(site.url(), "--strict")
    assert (run.code, run.warnings) == (3 if kinds else 0, kinds)


@pytest.mark.parametrize(("start", "kind"), [(SHELL, "needs-javascript"), ("", "nothing-to-check")], ids=range(2))
def test_such_a_warning_fails_no_ordinary_check_and_is_not_given_at_depth_0(serve, spidey, start, kind):
    site = serve({"/": start, "/app.js": Reply(content_type="text/javascript")})
    run = spidey.check(site.url())
    assert (run.code, run.warnings) == (0, [kind])
    assert spidey.check(site.url(), "--max-depth", 0).warnings == []


def test_a_warning_shows_everywhere_and_cron_hears_of_it_once(serve, spidey):
    site = serve({"/": SHELL, "/app.js": ""})
    run = spidey.check(site.url(), *EVERY_FORMAT)
    texts = [(run.folder / f"report.{ending}").read_text() for ending in ("html", "csv", "junit.xml", "md")]
    assert [text for text in (run.out, *texts) if "needs-javascript" not in text] == []
    assert "No broken links\n" not in run.out
    assert "needs-javascript" in spidey.check(site.url(), "--quiet").out

    nightly = (site.url(), "--quiet", "--fail-on", "new", "--store", "sqlite:///nightly.db")
    assert "needs-javascript" in spidey.check(*nightly).out
    assert spidey.check(*nightly).out == ""


def test_every_reason_for_not_checking_is_counted(serve, spidey):
    outside = serve(host="127.0.0.2")
    links = ("/in/skip", "/out", "/in/private", "/in/large", "/in/a", "/in/logo", "/in/away", f"/in/{'x' * 9000}")
    site = serve({"/": page(*links, outside.url(), "/out", text="<a rel=nofollow href=/in/edit>Edit</a>")})
    site.routes |= {"/in/a": page("/in/b", "/out"), "/in/b": page("/in/c", "/in/d"), "/in/large": "x" * 99_000}
    site.routes |= {"/in/logo": Reply(content_type="image/png"), "/in/away": redirect(outside.url("/away"))}
    site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /in/private", content_type="text/plain")
    options = ("--include", "/in/", "--exclude", "skip", "--max-size", "50kB", "--header", "Cookie: a=b")
    run = spidey.check(site.url(), *options, "--no-check-external", "--max-depth", 2, *EVERY_FORMAT)
    others = dict.fromkeys(("excluded", "not_included", "robots_txt", "nofollow", "trap", "unread"), 1)
    assert run.skipped == {"external": 2, "depth": 2, **others}
    assert [run.json("run.json")["counts"][kind] for kind in ("html", "files", "errors")] == [3, 1, 1]
    assert "3 HTML pages, 1 other file" in run.out
    texts = [(run.folder / f"report.{ending}").read_text() for ending in ("html", "junit.xml", "md")]
    assert [text for text in (run.out, *texts) if "Not checked: 2 external links" not in text] == []
    assert spidey.check(site.url("/in/b"), "--max-pages", 2).skipped == {"page_limit": 1}


def test_an_all_clear_stands_alone_only_when_all_was_checked(serve, spidey):
    site = serve({"/": page("/a"), "/a": "fine"})
    assert "No broken links\n" in spidey.check(site.url()).out
    assert "No broken links among those checked\nNot checked: 1" in spidey.check(site.url(), "--exclude", "/a").out


def test_a_login_that_did_not_work_fails_the_check(serve, spidey):
    site = serve({"/": redirect("/login?next=/", 302), "/login?next=/": LOGIN, "/account": LOGIN})
    spidey.check(site.url(), "--header", "Cookie: expired").assert_one_line(1, "login did not work", "/login")
    assert spidey.check(site.url("/account"), "--header", "Cookie: expired").warnings == ["login-form"]
    assert spidey.crawl(site.url(), "--header", "Cookie: expired").warnings == ["login-form"]
    anonymous = spidey.check(site.url(), "--header", "Accept-Language: de")
    assert (anonymous.code, anonymous.warnings) == (0, [])


@pytest.mark.parametrize(
    "start",
    [refresh("/login"), refresh("/login", 5), refresh("/sso"), Reply(headers={"Refresh": "1;url=/login"})],
    ids=["at once", "soon", "by way of a redirect", "by a header"],
)
def test_a_refresh_to_the_password_form_fails_the_check_too(serve, spidey, start):
    site = serve({"/": start, "/sso": redirect("/login", 302), "/login": LOGIN})
    spidey.check(site.url(), "--header", "Cookie: expired").assert_one_line(1, "login did not work", "/login")


@pytest.mark.parametrize("head", [refresh("/login", 900), f"<noscript>{refresh('/login')}</noscript>"])
def test_a_refresh_that_no_visitor_meets_at_once_is_no_failed_login(serve, spidey, head):
    site = serve({"/": page("/a", text=head), "/a": "mine", "/login": LOGIN})
    run = spidey.check(site.url(), "--header", "Cookie: good")
    assert (run.code, run.warnings) == (0, [])


def test_pages_that_refresh_to_the_password_form_end_the_check(serve, spidey):
    site = serve({"/": page("/a", "/b"), "/a": refresh("/login"), "/b": refresh("/login"), "/login": LOGIN})
    spidey.check(site.url(), "--header", "Cookie: expired", "-q").assert_one_line(1, "not signed in")


def test_a_start_page_that_forwards_to_another_site_is_warned_of(serve, spidey):
    other = serve({"/": page("/gone")}, host="127.0.0.2")
    run = spidey.check(serve({"/": refresh(other.url())}).url())
    assert (run.code, run.warnings) == (0, ["nothing-to-check"])
    assert other.url() in run.out


def test_a_start_page_that_begins_a_download_from_another_site_is_checked_like_any(serve, spidey):
    mirror = serve({"/tool.zip": Reply(b"PK", content_type="application/zip")}, host="127.0.0.2")
    site = serve({"/": page("/help", text=refresh(mirror.url("/tool.zip"), 3)), "/help": "Help"})
    run = spidey.check(site.url())
    assert (run.code, run.warnings) == (0, [])


def test_a_site_that_shrank_has_fixed_nothing(serve, spidey):
    routes = {"/": page("/a", "/b", "/c", "/gone"), "/a": page("/lost"), "/b": "b", "/c": "c"}
    site = serve(routes)
    spidey.check(site.url(), "--fail-on", "new")
    site.routes = {"/": "<h1>Welcome to nginx!</h1>"}
    for _ in range(2):
        run = spidey.check(site.url(), "--keep", 1)
        assert (run.warnings, run.json("changes.json")["links"]["fixed"]) == (["site-shrank"], [])
    site.routes = routes
    back = spidey.check(site.url(), "--fail-on", "new")
    assert (back.code, back.warnings) == (0, [])


def test_a_site_that_stays_small_is_accepted_after_a_week(serve, spidey):
    site = serve({"/": page("/a", "/b", "/gone"), "/a": "a", "/b": "b"})
    spidey.check(site.url())
    site.routes["/"] = "small"
    runs = [spidey.check(site.url()) for _ in range(8)]
    assert [bool(run.warnings) for run in runs] == [True] * 7 + [False]
    assert [run.json("changes.json")["links"]["fixed"] for run in runs] == [[]] * 7 + [[site.url("/gone")]]


@pytest.mark.parametrize(("last", "code", "broken"), [("/new", 0, []), ("/gone", 3, ["/2"])])
def test_a_list_of_urls_that_all_moved_to_another_host(serve, spidey, tmp_path, last, code, broken):
    other = serve({"/new": page("/deeper")}, host="127.0.0.2")
    site = serve({"/1": redirect(other.url("/new")), "/2": redirect(other.url(last))})
    (tmp_path / "old.txt").write_text(f"{site.url('/1')}\n{site.url('/2')}\n")
    run = spidey.check("--targets", "old.txt", "--max-depth", 0)
    assert (run.code, [each["url"] for each in run.findings]) == (code, list(map(site.url, broken)))
    assert "/deeper" not in other.paths
    assert spidey.check("--targets", "old.txt", "--max-depth", 0, "--no-check-external").code == 1


@pytest.mark.parametrize(("dead", "alive", "verdict"), [(5, 0, "unverified"), (4, 0, "broken"), (5, 1, "broken")])
def test_when_no_external_host_answers_the_network_is_blamed(serve, spidey, dead, alive, verdict):
    with ExitStack() as stack:
        closed = [stack.enter_context(socket.socket()) for _ in range(dead)]
        for number, each in enumerate(closed):
            each.bind((f"127.0.1.{number + 1}", 0))
        links = ["http://{}:{}/".format(*each.getsockname()) for each in closed]
        links += [serve({"/": "up"}, host="127.0.0.2").url() for _ in range(alive)]
        run = spidey.check(serve({"/": page(*links)}).url(), "--retries-on-error", 0)
    assert [each["verdict"] for each in run.findings] == [verdict] * dead
    assert run.warnings == (["network-down"] if verdict == "unverified" else [])


def test_news_that_was_never_printed_is_announced_by_the_next_run(serve, spidey_process):
    # More findings than a pipe holds, so that the run blocks in the midst of printing them.
    site = serve({"/": page(*(f"/{number}-{'x' * 900}" for number in range(150)))})
    nightly = ("check", site.url(), "--quiet", "--fail-on", "new", "--output-dir", "o")
    process = spidey_process.start(*nightly)
    os.read(process.stdout.fileno(), 1)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert spidey_process(*nightly).code == 3
    assert spidey_process(*nightly).code == 0


def test_a_later_run_does_not_prune_one_that_awaits_its_report(serve, spidey):
    site = serve({"/": page("/a", "/b"), "/a": "a", "/b": "b"})
    spidey("submit", site.url(), "--crawl-id", "first")
    spidey("worker", "--idle-exit", 0)
    second = spidey.crawl(site.url(), "--keep", 1)
    assert spidey.reporting("report", "first").report_bytes == second.report_bytes


def test_a_report_of_a_crawl_that_is_pruned_meanwhile_is_not_written(serve, spidey_process, tmp_path):
    spidey = spidey_process
    spidey.crawl(serve({"/": "home"}).url(), "--processors", "waiting", *CUSTOM, "--crawl-id", "c")
    reporting = spidey.start("report", "c", "--output-dir", "again", *CUSTOM, env={"WAIT_FOR": "go"})
    wait_until((tmp_path / "waiting").exists)
    spidey("prune", "--keep", 0)
    (tmp_path / "go").touch()
    spidey.finish(reporting).assert_one_line(1, "pruned")
    assert not (tmp_path / "again/report.json").exists()


def test_an_old_run_that_is_resumed_late_is_compared_with_earlier_ones_and_is_no_baseline(serve, spidey):
    def links(run):
        return {name: len(urls) for name, urls in run.json("changes.json")["links"].items() if urls}

    site = serve({"/": page("/old", "/slow"), "/slow": Reply()})
    spidey.check(site.url())
    site.routes["/slow"].delay = 600
    assert spidey.check(site.url(), "--crawl-id", "late", "--time-limit", 1).code == 4
    spidey("cancel", "late")
    site.routes |= {"/slow": "fine", "/": page("/new", "/slow")}
    assert links(spidey.check(site.url())) == {"new": 1, "fixed": 1}
    assert links(spidey.reporting("resume", "late")) == {"still_broken": 1}
    assert links(spidey.check(site.url())) == {"still_broken": 1}
    assert len(json.loads(spidey("status", "--json").out)["crawls"]) == 4
