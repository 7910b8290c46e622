"""A session that ends is noticed with no --require-text."""

import pytest

from tests.middlewares.test_logins import NUMBERS, Members
from tests.site import Reply, page, redirect

FORM = "<input type=password>"


# A refusal is told by the answer alone, however the session was given.
@pytest.mark.parametrize(
    ("refusal", "way"), [("redirect", "header"), ("form", "cookies"), ("403", "header"), ("refresh", "cookies")]
)
def test_it_exits_1_and_goes_on_with_a_new_session(serve, spidey, tmp_path, refusal, way):
    members = Members(serve, refusal.replace("refresh", "form"))
    if refusal == "refresh":
        members.refuse = lambda hit: Reply('<meta http-equiv="refresh" content="0;url=/login">')

    def credentials():
        if way == "header":
            return "--header", f"Cookie: sid={members.new_session()}"
        return "--cookies", members.save_cookies(tmp_path / "cookies.txt")

    whole = spidey.check(members.url, *credentials())
    members.ending_at = {f"{NUMBERS[5]}/more"}
    spidey.check(members.url, *credentials(), "--crawl-id", "c", "-q").assert_one_line(1, "not signed in", "resume c")
    assert spidey.reporting("resume", "c", *credentials()).report_bytes == whole.report_bytes


def test_behind_a_public_start_page_two_locked_pages_end_the_check(serve, spidey):
    site = serve({"/": page("/login", "/a", "/b"), "/login": FORM, "/b": "open", "/a": redirect("/login", 302)})
    assert spidey.check(site.url(), "--header", "Cookie: expired").code == 0
    site.routes["/b"] = redirect("/login")
    stopped = spidey.check(site.url(), "--header", "Cookie: expired", "--crawl-id", "c")
    assert (stopped.code, stopped.pages["/a"]["state"], stopped.pages["/b"]["state"]) == (1, "ready", "ready")
    assert spidey.check(site.url()).code == 0


def test_pages_that_are_closed_to_a_user_who_is_signed_in_only_give_a_warning(serve, spidey):
    site = serve({"/login": FORM, "/a": redirect("/login", 302), "/b": redirect("/login", 302)})
    site.routes["/"] = lambda hit: page("/a", "/b") if hit.headers["Authorization"] else Reply(status=401)
    run = spidey.check(site.url().replace("//", "//ann:secret@"))
    assert (run.code, run.warnings) == (0, ["login-form"])


@pytest.mark.parametrize(
    ("options", "is_cached"),
    [
        (["--header", "Cookie: s=1"], False),
        (["--header", "Authorization: Basic YTpi"], False),
        (["-s", 'DEFAULT_REQUEST_HEADERS={"X-Key": "1"}'], False),
        (["--header", "Accept-Language: de"], True),
    ],
)
def test_pages_behind_credentials_stay_out_of_the_cache(serve, spidey, options, is_cached):
    site = serve({"/": Reply("private", headers={"ETag": '"1"'})})
    for _ in range(2):
        spidey.crawl(site.url(), *options, "--cache", "sqlite:///shared.db")
    assert (site.hits[-1].status == 304) is is_cached
    assert (spidey.crawl(site.url(), *options, "--cache", "sqlite:///shared.db", "--offline").code == 0) is is_cached
