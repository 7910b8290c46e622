from tests.outages import Shaky
from tests.site import Reply, page
from tests.support import wait_until
from tests.web.visiting import finished


def test_the_page_of_a_paused_check_names_the_outage(server, serve):
    shaky = Shaky(serve())
    shaky.go_down(at="/5")
    form = {"url": shaky.site.url(), "preset": "check", "outage_wait": "0.1"}
    path = server.post("/new", data=form).headers["location"]
    wait_until(lambda: "is down (it answers 503)" in server.get(path).text)
    shaky.come_back()
    server.post(f"{path}/resume")
    wait_until(lambda: server.get(f"/api{path}").json()["complete"])
    assert "is down" not in server.get(path).text


def test_a_link_check_from_the_form_outlasts_an_outage(server, serve):
    shaky = Shaky(serve())
    shaky.go_down(at="/5", seconds=0.5)
    form = {"url": shaky.site.url(), "preset": "check", "retries_on_error": "0"}
    path = server.post("/new", data=form).headers["location"]
    wait_until(lambda: "No broken links were found" in server.get(path).text)


def test_the_page_of_a_running_crawl_names_a_slow_host(server, serve):
    site = serve({"/robots.txt": Reply("User-agent: *\nCrawl-delay: 600")})
    path = server.post("/new", data={"url": site.url(), "preset": "words", "obey_robots": "on"}).headers["location"]
    wait_until(lambda: "every 100 URLs take 17 hours" in server.get(path).text)


def test_the_trend_does_not_improve_because_a_page_failed(server, serve):
    site = serve({"/": page("/a"), "/a": page("/gone", "/lost")})
    finished(server, url=site.url(), processors="link-checker")
    site.routes["/a"] = Reply(status=500)
    finished(server, url=site.url(), processors="link-checker")
    home = server.get("/").text
    assert "1 more than before" in home
    assert "1 broken link, and 2 out of sight" in home


def test_a_repeat_from_the_page_leaves_the_news_to_the_night(server, serve, spidey_process):
    site = serve({"/": page()})
    night = (site.url(), "--fail-on", "new", "--quiet")
    spidey_process.check(*night, "--crawl-id", "first")
    site.routes["/"] = page("/gone")
    path = server.post("/crawls/first/again").headers["location"]
    wait_until(lambda: server.get(f"/api{path}").json()["exit_code"] is not None)
    assert "/gone" in spidey_process.check(*night).out
