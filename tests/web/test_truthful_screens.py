"""What a screen says is what happens."""

import re
import subprocess

from tests.news.feeds.documents import article, prose, rss
from tests.site import Reply, page
from tests.support import program, wait_until
from tests.web.visiting import LINK_CHECK, crawls, finished


def text_of(answer):
    return " ".join(re.sub("<[^>]*>", " ", answer.text).split())


def test_without_a_script_the_preset_decides_but_for_changed_boxes(server, serve):
    boxes = {"ticked_for": "check", "check_external": "on", "file-output": "on"}
    form = LINK_CHECK | boxes | {"preset": "words", "url": f"{serve({'/': 'a'}).url()}, {serve({'/': 'b'}).url()}"}
    path = server.post("/new", data=form).headers["location"]
    wait_until(lambda: crawls(server)[0]["exit_code"] is not None)
    assert set(server.get(f"/api{path}/report").json()["results"]) == {
        "word-counter",
        "broken-link-detector",
        "file-output",
    }
    assert [url[-1] for url in crawls(server)[0]["url"]] == ["/", "/"]
    assert "two schemes" in server.post("/new", data=form | {"url": "https://http://a.test/"}).text


def test_a_time_limit_outlasts_a_resume(server, serve):
    crawl_id = server.post("/api/crawls", json={"url": serve({"/": "a"}).url(), "time_limit": 0}).json()["crawl_id"]
    wait_until(lambda: crawls(server)[0]["status"] == "paused")
    server.post(f"/crawls/{crawl_id}/resume")
    wait_until(lambda: crawls(server)[0]["complete"])
    assert "Pauses after 0 s" in server.get("/").text
    server.post(f"/crawls/{crawl_id}/again")
    wait_until(lambda: [crawl["status"] for crawl in crawls(server)] == ["complete", "paused"])


def test_no_page_is_kept_by_the_browser_and_wget_is_challenged(start_server):
    server = start_server("--token", "s3cret")
    assert server.get("/news", headers={"Authorization": "Bearer s3cret"}).headers["cache-control"] == "no-store"
    wget = [program("wget", "apt-get install wget"), "-qO-", "--user=ann", "--password=s3cret"]
    assert (
        b"<feed" in subprocess.run([*wget, f"{server.origin}/api/search.atom"], capture_output=True, check=True).stdout
    )


def test_links_are_shown_and_matched_as_typed_and_counted_in_one_way(server, serve):
    site = serve({"/": page("/café", "/café", "/a", "/b"), "/a": page("/café"), "/b": page("/café", "/gone%20x")})
    path = finished(server, url=site.url(), check_anchors=True)
    for wanted in ("CAFÉ", "caf%C3%A9"):
        shown = text_of(server.get(path, params={"q": wanted, "by": "page"}))
        assert f"{site.url()} 1 bad link, in 2 places" in shown
        assert site.url("/café") in shown
    assert "Linked from 3 pages" in text_of(server.get(finished(server, url=site.url())))
    assert "<option selected>server-error" in server.get(path, params={"kind": "server-error"}).text


def test_progress_says_what_it_waits_for(server, serve):
    site = serve({"/": page("/a")})

    def go_down(hit):
        site.routes = dict.fromkeys(("/", "/a"), Reply(status=503))
        return Reply(status=503)

    site.routes["/a"] = go_down
    path = server.post("/new", data=LINK_CHECK | {"url": site.url()}).headers["location"]
    wait_until(lambda: f"Waiting: {site.origin} is down (it answers 503)" in server.get(path).text)
    site.routes = {"/": page("/a"), "/a": "back"}
    wait_until(lambda: crawls(server)[0]["complete"])


def test_every_notice_can_be_reached_and_advice_is_in_the_forms_words(server, serve):
    routes = {f"/{number}": f"<title>Title {number // 2}</title><img src=/0>" for number in range(204)}
    site = serve(routes | {"/": page(*routes), "/5": page("/deeper")})
    path = finished(server, url=site.url(), processors=["site-audit"], max_depth=1)
    results = server.get(path)
    assert "(raise “Depth”)" in results.text
    assert "--max-depth" not in results.text
    assert "The other 1<" in results.text
    assert '"Title 101"' in text_of(server.get(f"{path}/notices?kind=duplicate-title&offset=100")).replace("&#34;", '"')
    assert site.url("/203") in server.get(f"{path}/notices?kind=missing-alt&number=1&offset=200").text


def test_series_of_one_url_are_told_apart(server, serve):
    url = serve({"/": "Home"}).url()
    for words in ("en", "de"):
        finished(server, url=url, stop_words=words)
    assert len(set(re.findall("Word count · [^<]*", server.get("/").text))) == 2


def test_poll_now_asks_for_a_fresh_article_and_keeps_the_place_and_the_state(server, serve):
    site = serve({"/rss": rss({"title": "Talks", "link": "/a"}), "/a": article(prose("ships")), "/busy": rss()})
    for path in ("/rss", "/busy"):
        server.post("/feeds", data={"url": site.url(path)})
    wait_until(lambda: server.get("/api/search?q=ships").json())
    site.routes |= {"/a": article(prose("ports")), "/busy": Reply(status=429, headers={"Retry-After": "3600"})}
    server.post("/feeds/poll")
    wait_until(lambda: server.get("/api/search?q=ports").json() and "failing</span>" in server.get("/feeds").text)
    back = server.post("/feeds/poll?offset=100", data={"url": site.url("/busy")}).headers["location"]
    assert back.startswith("/feeds?offset=100#feed-")
    shown = text_of(server.get("/feeds"))
    assert ("failing" in shown, "due now" in shown, "asked for a wait" in shown) == (True, False, True)
