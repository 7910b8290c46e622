import pytest

from tests.site import Reply, page

CHALLENGE = {"cf-mitigated": "challenge"}


@pytest.mark.parametrize("status", [200, 403])
def test_a_page_behind_a_wall_is_unread_and_the_walls_links_are_not_the_sites(serve, spidey, status):
    site = serve({"/": page("/a"), "/a": Reply("<a href=/solve>Go on</a>", status, CHALLENGE)})
    run = spidey.check(site.url())
    assert [finding["kind"] for finding in run.findings] == ["bot-wall"]
    assert run.skipped == {"unread": 1}
    assert "No broken links among those checked" in run.out


def test_a_wall_at_the_start_is_named(serve, spidey):
    site = serve({"/": Reply("", 403, CHALLENGE)})
    spidey.check(site.url()).assert_one_line(1, "a bot wall: Cloudflare")


@pytest.mark.parametrize(
    "challenge",
    [
        Reply('<h1>Wait</h1><script id="anubis_challenge" type="application/json">{}</script><a href=/why>Why</a>'),
        Reply("<h1>Wait</h1>", headers={"Set-Cookie": "techaro.lol-anubis-cookie-verification=1; Path=/"}),
    ],
)
def test_a_proof_of_work_that_answers_200_is_a_wall(serve, spidey, challenge):
    walled = serve({"/": challenge, "/about": '&lt;script id="anubis_challenge"&gt;'}, host="127.0.0.2")
    run = spidey.check(serve({"/": page(walled.url("/#a"), walled.url("/about#a"))}).url(), "--check-external-anchors")
    assert [finding["kind"] for finding in run.findings] == ["bot-wall", "missing-anchor"]
    spidey.check(walled.url()).assert_one_line(1, "a bot wall: Anubis")
