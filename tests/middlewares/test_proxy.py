import socket
import socketserver
import threading
from contextlib import contextmanager

import pytest

from tests.site import Reply, page

LINKS = ("http://other.test/", "https://other.test/")


@contextmanager
def refusing_proxy(status, headers=""):
    """Gives its address, and the heads of the requests that it has had."""
    heads = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            heads.append(self.request.recv(65536).decode("latin-1"))
            answer = f"HTTP/1.1 {status} No\r\n{headers}Connection: close\r\nContent-Length: 0\r\n\r\n"
            self.request.sendall(answer.encode())

    with socketserver.TCPServer(("127.0.0.3", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.3:{server.server_address[1]}", heads
        server.shutdown()


@pytest.fixture
def check_through(serve, spidey, names, monkeypatch):
    """Checks a site that is reached directly, and whose links go through the proxy."""

    def check(proxy, links, *options):
        site = serve({"/": page(*links)})
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("https_proxy", proxy)
        monkeypatch.setenv("no_proxy", f"127.0.0.1:{site.port}")
        run = spidey.check(site.url(), "--retries-on-error", 0, *options)
        return [(each["verdict"], each["kind"], each["error"]) for each in run.findings]

    return check


REFUSED = ("unverified", "network-down", "proxy-refused")


@pytest.mark.parametrize(
    ("status", "headers"), [(407, ""), (403, ""), (403, "Via: 1.1 squid\r\nX-Squid-Error: ERR_ACCESS_DENIED 0\r\n")]
)
def test_a_refusal_by_the_proxy_is_no_verdict_on_a_link(check_through, status, headers):
    with refusing_proxy(status, headers) as (address, heads):
        assert check_through(f"user:secret@{address}", LINKS) == [REFUSED] * 2
    assert any(head.startswith("CONNECT other.test:443") for head in heads)
    assert all("Proxy-Authorization: Basic" in head for head in heads)


def test_a_proxy_that_cannot_be_reached_is_no_verdict_either(check_through):
    with socket.socket() as closed:
        closed.bind(("127.0.0.3", 0))
        assert check_through(f"http://127.0.0.3:{closed.getsockname()[1]}", LINKS) == [REFUSED] * 2
    assert check_through("proxy.test:3128", LINKS) == [REFUSED] * 2
    assert check_through("http://proxy.test:port", LINKS) == [REFUSED] * 2


def test_a_host_that_the_proxy_cannot_reach_is_broken(check_through):
    with refusing_proxy(502) as (address, _):
        assert check_through(address, LINKS[1:]) == [("broken", "unreachable", "connection-failed")]


def test_a_403_that_the_proxy_only_passes_on_is_the_sites(serve, check_through):
    routes = {
        "http://members.test/": Reply(status=403),
        "http://bucket.test/robots.txt": Reply(status=403),
        "http://bucket.test/": "ok",
    }
    found = check_through(serve(routes, host="127.0.0.3").origin, ["http://members.test/", "http://bucket.test/"])
    assert found == [("unverified", "forbidden", None)]


@pytest.mark.parametrize(
    ("no_proxy", "is_direct"), [("127.0.0.1:{port}", True), ("a.test, 127.0.0.0/8", True), ("127.0.0.1:1", False)]
)
def test_no_proxy_may_name_a_port_or_a_network(serve, spidey, monkeypatch, no_proxy, is_direct):
    site, proxy = serve({"/": "ok"}), serve(host="127.0.0.3")
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", no_proxy.format(port=site.port))
    spidey.crawl(site.url())
    assert bool(site.hits) == is_direct
    assert bool(proxy.hits) != is_direct


def test_a_crawl_that_began_behind_a_proxy_does_not_go_on_without_it(serve, spidey, monkeypatch):
    site = serve({"/": "direct"})
    proxy = serve({site.url(): "by proxy"}, host="127.0.0.3")
    monkeypatch.setenv("http_proxy", proxy.origin)
    assert spidey.crawl(site.url(), "--crawl-id", "c", "--time-limit", 0).code == 4
    monkeypatch.setenv("no_proxy", "127.0.0.0/8")
    spidey("resume", "c").assert_one_line(2, "no_proxy")
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("http_proxy")
    spidey("resume", "c").assert_one_line(2, "set http_proxy")
    spidey.crawl(site.url(), "--crawl-id", "c").assert_one_line(2, "set http_proxy")
    spidey("retry", "c").assert_one_line(2, "proxy")
    monkeypatch.setenv("http_proxy", proxy.origin)
    assert (spidey("resume", "c").code, site.hits) == (0, [])
