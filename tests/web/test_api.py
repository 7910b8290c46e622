import re
import signal

import pytest

from tests.news.feeds.documents import rss
from tests.site import page
from tests.support import wait_until
from tests.web.visiting import finished


def test_the_api_and_every_page_work_on_each_store(start_server, store_url, spidey_process, serve):
    site = serve({"/": page("/a", "/gone", text="Spiders spin"), "/a": "silk"})
    is_cluster = store_url.startswith("mongodb")
    server = start_server("--store", store_url)
    if is_cluster:
        assert server.get("/api/crawls").json() == {"crawls": [], "workers": []}
        spidey_process.start("worker", "--store", store_url)
    processors = ["word-counter", "link-checker", "search-index", "file-output"]
    page_path = finished(server, url=site.url(), max_depth=2, processors=processors)
    path = f"/api{page_path}"

    assert server.get(path).json()["complete"] is True
    expected = spidey_process.crawl(site.url(), "--processors", ",".join(processors))
    assert server.get(f"{path}/report").content == expected.report_bytes
    assert server.get(f"{path}/report?format=csv").text.startswith("url,verdict")
    assert [hit["snippet"] for hit in server.get("/api/search?q=spider").json()] == ["<mark>Spiders</mark> spin"]
    assert len(list(spidey_process.folder.glob("spidey-out/web/*/files/*"))) == 2
    for rest in (
        "",
        "/tree",
        "/pages",
        f"/tree?url={site.url()}",
        f"/page?url={site.url()}",
        f"/finding?url={site.url('/gone')}",
    ):
        assert site.url() in server.get(page_path + rest).raise_for_status().text

    del site.routes["/a"]
    assert "Newly broken (1)" in server.get(finished(server, url=site.url(), max_depth=2, processors=processors)).text
    series = re.search(r'href="(/sites/\w+)"', server.get("/").text)[1]
    assert "Oldest first: 1, 2" in server.get(series).text
    assert server.get(f"{page_path}/files/baseline.txt").text.endswith("/ -> /gone\n")

    site.routes["/rss"] = rss({"title": "Talks", "link": "/talks", "content": "They go on"})
    assert "Subscribed to 1 feed" in server.post("/feeds", data={"url": site.url("/rss")}, follow_redirects=True).text
    if is_cluster:
        assert "Nothing polls these feeds" in server.get("/feeds").text
        spidey_process("feeds", "poll", "--once", "--store", store_url)
    story = wait_until(lambda: re.search(r'href="(/story[^"]+)"', server.get("/news").text))[1]
    assert "They go on" in server.get(story).text
    assert "1 hit" in server.get("/search?q=talks").text
    assert "process" in server.get("/workers").text
    server.process.send_signal(signal.SIGTERM)
    stopped = spidey_process.finish(server.process)
    assert (stopped.code, stopped.err) == (0, "")


def test_mistakes_are_named(server, spidey_process):
    def refusal(response):
        return response.status_code, response.json()["detail"]

    assert "Content-Type" in refusal(server.post("/api/crawls", content='{"url": "127.0.0.1:9"}'))[1]
    assert "max_depth" in refusal(server.post("/api/crawls", json={"url": "127.0.0.1:9", "max_dept": 1}))[1]
    for body in (
        {},
        [],
        {"url": "file:///etc/passwd"},
        {"url": "127.0.0.1:9", "processors": "os.system"},
        {"url": {"127.0.0.1:9": 1}},
    ):
        assert server.post("/api/crawls", json=body).status_code == 422
    assert [refusal(server.get(path))[0] for path in ("/api/crawls/no", "/api/search", "/api/search?q=a&since=x")] == [
        404,
        422,
        422,
    ]
    for extra in ({"self": 1}, {"include": "a{99999999999}"}, {"header": "A: b"}):
        assert server.post("/api/crawls", json={"url": "127.0.0.1:9", **extra}).status_code == 422
    assert server.get("/crawls/no").status_code == 404 and server.get("/api/crawls").json()["crawls"] == []
    assert {"/api/crawls", "/api/crawls/{crawl_id}/report", "/api/search"} <= server.get("/openapi.json").json()[
        "paths"
    ].keys()
    spidey_process("serve", "--port", server.base_url.port).assert_one_line(1, "cannot listen")


def test_options_that_name_a_path_or_a_store_are_refused(server):
    for name in ("config", "targets", "store", "cache", "index", "output_dir", "target_dir", "baseline", "path"):
        options = {"url": "127.0.0.1:9", name: "sqlite:///x"}
        for response in (server.post("/api/crawls", json=options), server.post("/new", data=options)):
            assert response.status_code == 422 and name in response.text
    assert server.post("/api/crawls", json={"url": "127.0.0.1:9", "crawl_id": "../x"}).status_code == 422
    assert server.get("/api/crawls").json()["crawls"] == []


def test_stop_words_are_not_read_from_the_servers_files(server, serve, tmp_path):
    site = serve()
    (tmp_path / "private.txt").write_text("private")
    for name in ("private.txt", "absent.txt"):
        response = server.post("/api/crawls", json={"url": site.url(), "stop_words": str(tmp_path / name)})
        assert response.status_code == 422
        assert "no file is read here" in response.text
    assert server.post("/api/crawls", json={"url": site.url(), "stop_words": "words:a,b"}).is_success


def test_a_visitor_cannot_sign_in_with_the_servers_files_or_environment(server, serve):
    site = serve()
    for login in ({"cookies": "jar"}, {"login_url": site.url(), "login_field": "a=env:PATH"}):
        response = server.post("/api/crawls", json={"url": site.url(), **login})
        assert response.status_code == 422
        assert "never stored" in response.text
    assert site.hits == []


def test_a_cross_origin_post_and_an_unexpected_host_are_refused(server):
    options = {"url": "127.0.0.1:9"}
    others = [{"Origin": each} for each in ("http://evil.test", "null", "http://127.0.0.1:1")]
    for headers in (*others, {"Sec-Fetch-Site": "cross-site"}):
        assert server.post("/api/crawls", json=options, headers=headers).status_code == 403
        assert server.post("/new", data=options, headers=headers).status_code == 403
    for host in ("evil.test", "localhost.evil.test", "evil.test@localhost", "192.0.2.1"):
        assert server.get("/api/crawls", headers={"Host": host}).status_code == 403
    assert server.get("/", headers={"Host": "localhost:8000"}).status_code == 200
    assert server.post("/api/crawls", json=options, headers={"Origin": server.origin}).status_code == 201


@pytest.mark.parametrize("options", [["--host", "0.0.0.0"], ["--allowed-host", "spidey.test"], ["--token", "пароль"]])
def test_beyond_loopback_a_token_is_required(spidey_process, options):
    spidey_process("serve", "--port", 0, *options).assert_one_line(2, "token")


def test_the_token(start_server):
    server = start_server("--token", "s3cret", "--allowed-host", "spidey.test")
    assert [server.get(path).status_code for path in ("/", "/api/crawls", "/openapi.json", "/search")] == [401] * 4
    assert server.get("/api/crawls", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert (
        server.get("/api/crawls", headers={"Authorization": "Bearer s3cret", "Host": "spidey.test"}).status_code == 200
    )
    assert server.post("/login", data={"token": "wrong"}).status_code == 401
    assert server.post("/login", data={"token": "s3cret"}, follow_redirects=True).status_code == 200
