from pathlib import Path

import pytest

from tests.news.feeds.documents import rss
from tests.site import Reply, page
from tests.targets import SECRET

QUICK = ("--retries-on-error", 0, "--outage-wait", 0)


def test_each_piece_of_news_is_sent_once(serve, spidey, hook):
    site = serve({"/": page("/a", "/b"), "/a": "a", "/b": "b"})

    def night(*options):
        hook.messages.clear()
        spidey.check(site.url(), "--notify", hook.url, *QUICK, *options)
        return hook.news

    assert night() == []
    del site.routes["/a"]
    # A check by hand takes nothing from the target.
    spidey.check(site.url())
    assert night() == ["1 new broken link"]
    lines = hook.messages[0]["message"].splitlines()
    assert (lines[1], lines[3]) == (f"{site.url('/a')} (not-found, 404)", f"  on {site.url()} (line 1)")
    assert night("--exclude", "elsewhere") == []

    home, site.routes["/"] = site.routes["/"], Reply(status=500)
    assert (night(), hook.messages[0]["type"], night()) == (["the check failed"], "failure", [])
    site.routes |= {"/": home, "/a": "back", "/b": Reply(status=410)}
    assert night() == ["the check works again, 1 new broken link, 1 link fixed"]
    assert night() == []


def test_a_link_is_told_after_fail_after_runs_and_not_if_it_is_in_the_baseline(serve, spidey, hook):
    site = serve({"/": page("/known", "/new")})
    Path("known.txt").write_text("/ -> /known")
    for expected in ([], ["1 new broken link"]):
        spidey("audit", site.url(), "--notify", hook.url, "--fail-after", 2, "--baseline", "known.txt")
        assert hook.news == expected
    assert "/known" not in hook.messages[0]["message"]


def test_an_outage_and_a_run_that_cannot_begin_are_failures(serve, spidey, hook):
    site = serve({"/": page("/a"), "/a": "a"})
    Path("file").touch()
    for store in ("sqlite:///spidey.db", "sqlite:///file/spidey.db"):
        assert spidey("check", site.url(), "--notify", hook.url, "--store", store, "--output-dir", "file/out").code == 1
    assert ["cannot write" in each["message"] for each in hook.messages] == [True, False]
    site.routes["/a"] = lambda hit: site.routes.update({"/": Reply(status=503)}) or Reply(status=503)
    assert spidey.check(site.url(), "--notify", hook.url, *QUICK, "--outage-wait", 0.1).code == 4
    assert hook.news == ["the check failed"] * 3


def test_what_is_not_delivered_is_kept_in_order_and_no_secret_is_shown(serve, spidey_process, hook, mailbox, tmp_path):
    site = serve({"/": page("/a")})
    options = (site.url(), "--notify", "env:HOOK", "--notify", mailbox.url, "-s", "LOG_LEVEL=DEBUG")
    runs = []
    for hook.status in (302, 503, 200):
        runs.append(spidey_process.check(*options, env={"HOOK": hook.url}))
        site.routes["/a"] = "back"
    assert [run.code for run in runs] == [3, 0, 0]
    assert "Not delivered to env:HOOK: it answered 503. 2 notices kept" in runs[1].err
    assert "Not delivered" not in runs[2].err
    assert hook.news == ["1 new broken link", "1 link fixed"]
    assert [mail["Subject"] for mail in mailbox.mails] == [each["title"] for each in hook.messages]
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in each for each in [*written, *((run.out + run.err).encode() for run in runs)])


def test_a_webhook_keeps_its_address_and_gets_the_title_of_what_it_refuses(serve, spidey, hook):
    hook.longest = 400
    url = f"{hook.url}/a%2Fb?x=1&x=2&t=a%2526b+c&format=xml"
    spidey.check(serve({"/": page(*(f"/gone/{number}" for number in range(25)))}).url(), f"--notify={url}")
    assert (hook.news, hook.site.url(hook.site.paths[-1])) == (["25 new broken links"], url)


def test_a_link_that_is_out_of_sight_is_not_told_as_fixed(serve, spidey, hook):
    site = serve({"/": page("/a"), "/a": page("/gone")})
    spidey.check(site.url(), "--notify", hook.url)
    spidey("prune", "--keep", 0)
    spidey.check(site.url(), "--notify", hook.url, "--exclude", "/a")
    assert hook.news == ["1 new broken link"]


def test_a_search_alert_is_sent_once_as_text(serve, spidey, hook, mailbox):
    title = "Silk &lt;img src=x&gt; for @channel"
    site = serve({"/rss": rss({"title": title, "link": "/@desk/1", "content": "Silk"})})
    spidey("feeds", "add", site.url("/rss"))
    spidey("feeds", "poll", "--once")
    for hook.status in (500, 200, 200):
        assert spidey("search", "silk", "--new", "mine", "--notify", hook.url, "--notify", mailbox.url).code == 0
    [message], [mail] = hook.messages, mailbox.mails
    assert message["title"] == "mine: 1 new story"
    assert "@channel" not in message["message"] and site.url("/@desk/1") in message["message"]
    assert (mail.get_content_type(), "<img" in mail.get_content()) == ("text/plain", True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("check", "http://site.test/", "--notify", SECRET), "expected a URL"),
        (("check", "http://site.test/", "--notify", f"nothing://{SECRET}"), "target 1 is no URL that Apprise takes"),
        (("check", "http://site.test/", "--notify", f"http://[{SECRET}"), "target 1 is no URL that Apprise takes"),
        (("check", "http://site.test/", "--notify", "env:UNSET"), "UNSET is not set"),
        (("check", "http://site.test/", "--notify", "env:A", f"http://hook.test/{SECRET}"), "takes one URL"),
        (("serve", "--notify=env:A", f"json://{SECRET}"), "takes one URL"),
        (("submit", "http://site.test/", "--notify", f"json://{SECRET}"), "never stored"),
        (("watch", "add", "http://site.test/", "--notify", f"json://{SECRET}"), "only env:NAME"),
        (("search", "silk", "--notify", f"json://{SECRET}"), "--new"),
    ],
)
def test_a_wrong_target_is_named_but_not_quoted(spidey, arguments, words):
    run = spidey(*arguments)
    run.assert_one_line(2, words)
    assert SECRET not in run.err


def test_a_file_that_nobody_named_has_no_target(spidey, hook):
    Path("spidey.toml").write_text(f"notify = ['{hook.url}']")
    spidey("check", "http://site.test/").assert_one_line(2, "--config spidey.toml")
