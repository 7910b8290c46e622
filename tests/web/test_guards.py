"""How much a visitor may send, and what a visitor may have requested."""

from tests.site import Reply
from tests.support import wait_until
from tests.web.visiting import LINK_CHECK, crawls, finished


def test_a_large_request_gets_a_short_refusal(server):
    def chunks():
        yield from (b" " * 1_000_000 for _ in range(12))

    as_json = {"Content-Type": "application/json"}
    for path in ("/api/crawls", "/new", "/feeds", "/login"):
        for content in (b" " * 12_000_000, chunks()):
            response = server.post(path, content=content, headers=as_json)
            assert response.status_code == 413
            assert "10 MB" in response.text
    assert server.post("/feeds/import", files={"file": b" " * 12_000_000}).status_code == 413

    long = "://a:" * 1_000_000
    mistakes = [{name: long} for name in ("url", "max_depth", "exclude")]
    for options in (*mistakes, {"url": "a " * 500_000}, {long: 1}, {"delay": 10**400}):
        response = server.post("/api/crawls", json={"url": "127.0.0.1:9", **options})
        assert response.status_code == 422
        assert len(response.text) < 600
    for name in ("url", "max_depth", "exclude"):
        response = server.post("/new", data={"url": "127.0.0.1:9", **LINK_CHECK, name: "~" * 3_000_000})
        assert response.status_code == 422
        assert len(response.text) < 20_000
    assert crawls(server) == []


def test_a_server_that_others_reach_requests_no_private_address(start_server, serve):
    site = serve({"/": "home", "/rss": Reply("<rss><channel/></rss>", content_type="application/rss+xml")})
    server = start_server("--token", "t", "--allowed-host", "spidey.test")
    server.headers["Authorization"] = "Bearer t"
    for options in ({"url": site.url()}, {"url": "http://site.test/", "allow_private": True}):
        refused = server.post("/api/crawls", json=options)
        assert (refused.status_code, "--allow-private" in refused.text) == (422, True)
    assert "--allow-private" in server.post("/feeds", data={"url": site.url("/rss")}).text
    server.post("/feeds/import", files={"file": ("feeds.txt", site.url("/rss"))})
    assert "private" in wait_until(lambda: server.get("/api/feeds").json()[0]["last_error"])
    assert site.hits == []

    allowing = start_server(
        "--token", "t", "--allowed-host", "spidey.test", "--allow-private", "--store", "sqlite:///b"
    )
    allowing.headers["Authorization"] = "Bearer t"
    finished(allowing, url=site.url())
    assert site.paths == ["/"]
