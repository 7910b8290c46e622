import gzip
import socket
import zlib

import pytest
from scrapy.exceptions import IgnoreRequest

from tests.pages import MEMORY_HOG
from tests.site import Raw, Reply, in_turn, page, redirect

AT_ONCE = {"Retry-After": "0"}
BY_STATUS = {
    400: ("broken", "client-error"),
    401: ("unverified", "forbidden"),
    403: ("unverified", "forbidden"),
    404: ("broken", "not-found"),
    406: ("unverified", "bot-wall"),
    410: ("broken", "not-found"),
    418: ("unverified", "bot-wall"),
    429: ("unverified", "rate-limited"),
    451: ("broken", "client-error"),
    500: ("broken", "server-error"),
    599: ("broken", "server-error"),
    999: ("unverified", "forbidden"),
}


def verdicts(run):
    return {each["url"]: (each["verdict"], each["kind"]) for each in run.findings}


def test_each_status_has_one_verdict_inside_and_outside_the_scope(serve, spidey):
    routes = {f"/{status}": Reply(status=status, headers=AT_ONCE) for status in (200, 204, *BY_STATUS)}
    site, other = serve(routes), serve(routes, host="127.0.0.2")
    site.routes["/"] = page(*routes, *map(other.url, routes))
    found = [(each["url"], each["verdict"], each["kind"], each["status"]) for each in spidey.check(site.url()).findings]
    assert found == [(host.url(f"/{code}"), *BY_STATUS[code], code) for host in (site, other) for code in BY_STATUS]
    assert [site.paths.count(path) for path in ("/404", "/500", "/429")] == [1, 3, 4]


def test_network_failures_are_unreachable(serve, spidey, names):
    other = serve({"/slow": Reply(delay=60), "/hangs-up": Raw([])}, host="127.0.0.2")
    with socket.socket() as closed:
        closed.bind(("127.0.0.2", 0))
        links = ["http://nowhere.test/", f"http://127.0.0.2:{closed.getsockname()[1]}/"]
        links += [other.url("/slow"), other.url("/hangs-up"), other.url().replace("http:", "https:")]
        run = spidey.check(serve({"/": page(*links)}).url(), "--timeout", 1, "--retries-on-error", 0)
    assert verdicts(run) == dict.fromkeys(links, ("broken", "unreachable"))
    assert [each["error"] for each in run.findings] == [
        "dns",
        "connection-refused",
        "timeout",
        "connection-failed",
        "tls",
    ]


def test_unverified_links_do_not_fail_a_run(serve, spidey):
    robots = Reply("User-agent: *\nDisallow: /private", content_type="text/plain")
    site = serve({"/": page("/private", "/members"), "/robots.txt": robots, "/members": Reply(status=403)})
    run = spidey.check(site.url())
    assert list(verdicts(run).values()) == [("unverified", "blocked"), ("unverified", "forbidden")]
    assert (run.code, site.paths) == (0, ["/", "/members"])


def test_a_passing_failure_is_no_finding(serve, spidey):
    site = serve({"/": page("/a"), "/a": in_turn(Reply(status=503, headers=AT_ONCE), "ok")})
    assert spidey.check(site.url()).findings == []


@pytest.mark.capped
def test_a_page_that_was_not_read_is_unverified_unless_its_status_decides(serve, spidey):
    routes = {"/large": "x" * 700_000, "/deep": MEMORY_HOG, "/gone": Reply("x" * 700_000, 404)}
    site = serve({"/": page("/large#x", "/deep", "/gone"), **routes})
    run = spidey.check(site.url(), "--max-size", 600_000)
    assert [(each["verdict"], each["kind"], each["status"], each["error"]) for each in run.findings] == [
        ("unverified", "not-read", 200, "too-large"),
        ("unverified", "not-read", 200, "too-deep"),
        ("broken", "not-found", 404, "too-large"),
    ]
    assert "not-read, too-large" in run.out
    assert "not-found, 404" in run.out


class Troublemaker:
    def process_response(self, request, response):
        if request.url.endswith("/dropped"):
            raise IgnoreRequest
        if request.url.endswith("/raises"):
            raise ValueError
        return response


def test_a_page_lost_to_a_component_is_unverified(serve, spidey):
    site = serve({"/": page("/dropped", "/raises"), "/dropped": "ok", "/raises": "ok"})
    run = spidey.check(site.url(), "-s", f'DOWNLOADER_MIDDLEWARES={{"{__name__}.Troublemaker": 500}}')
    assert [(each["kind"], each["error"]) for each in run.findings] == [
        ("not-read", "dropped"),
        ("not-read", "component-error"),
    ]


def test_a_bot_wall_is_unverified_but_an_error_behind_the_same_service_is_broken(serve, spidey):
    walls = [
        (503, {"cf-mitigated": "challenge"}),
        (403, {"CF-Mitigated": "Challenge"}),
        (202, {"x-amzn-waf-action": "challenge"}),
        (405, {"x-amzn-waf-action": "captcha"}),
        (429, {"x-vercel-mitigated": "challenge"}),
        (403, {"X-DataDome": "protected"}),
        (403, {"Server": "AkamaiGHost"}),
        (307, {"X-Sucuri-ID": "1"}),
        (403, {"X-Iinfo": "1"}),
        (999, {"X-Li-Fabric": "prod"}),
    ]
    errors = [(404, {"X-DataDome": "protected"}), (404, {"X-Iinfo": "1"}), (503, {"Server": "cloudflare"})]
    replies = [Reply(status=status, headers=headers | AT_ONCE) for status, headers in walls + errors]
    routes = {f"/{number}": reply for number, reply in enumerate(replies)}
    other = serve(routes, host="127.0.0.2")
    found = list(verdicts(spidey.check(serve({"/": page(*map(other.url, routes))}).url())).values())
    assert found[: len(walls)] == [("unverified", "bot-wall")] * len(walls)
    assert [verdict for verdict, _ in found[len(walls) :]] == ["broken"] * len(errors)


def test_a_walled_robots_txt_breaks_nothing(serve, spidey):
    other = serve(host="127.0.0.2")
    other.fallback = Reply(status=503, headers={"cf-mitigated": "challenge", **AT_ONCE})
    run = spidey.check(serve({"/": page(other.url())}).url())
    assert run.code == 0
    assert [each["verdict"] for each in run.findings] == ["unverified"]


def test_http_that_a_browser_accepts_is_never_broken(serve, spidey):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
    chunked = head + b"Transfer-Encoding: chunked\r\n"
    answers = [
        [head + b"no colon\r\n\r\nok"],
        [head + b"Content-Length: 2\r\nContent-Length: 2\r\n\r\nok"],
        [head + b"Content-Length: 2, 2\r\n\r\nok"],
        [head + b"Content-Length: 1\r\n\r\nok"],
        [head + b"A B : c\r\n\r\nok"],
        [head + b"A: b\r\n" * 600 + b"\r\nok"],
        [b"http/2 200 OK\r\n\r\nok"],
        [b"H", b"TTP/1.1 200 OK\r\nno colon\r\n\r\nok"],
        [chunked + b"Content-Length: 2\r\n\r\n2\r\nok\r\n0\r\n\r\n"],
        [chunked + b"\r\n", b"2\nok\n0\n\n"],
        [head + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"ok")[:-8] + bytes(8)],
    ]
    routes = {f"/{number}": Raw(chunks, pause=0.02) for number, chunks in enumerate(answers)}
    # On a connection that has spoken HTTP before, these bytes might be left over from the last answer.
    ssh = serve(host="127.0.0.2")
    ssh.fallback = Raw([b"SSH-2.0\r\n\r\n"])
    site = serve({"/": page(*routes, ssh.url()), **routes})
    found = verdicts(spidey.check(site.url(), "--retries-on-error", 0, "--concurrency", 1, "--timeout", 5))
    assert found.pop(ssh.url()) == ("broken", "unreachable")
    assert set(found.values()) == {("unverified", "nonstandard")}


def test_a_compressed_page_without_its_trailer_is_read_but_not_one_that_is_cut(serve, spidey):
    def coded(coding, body):
        return Reply(body, headers={"Content-Encoding": coding})

    routes = {
        "/gzip": coded("gzip", gzip.compress(b"<a href=/a>")[:-8]),
        "/deflate": coded("deflate", zlib.compress(b"<a href=/b>")[:-4]),
        "/cut": coded("gzip", gzip.compress(b"<a href=/c>")[:-9]),
    }
    site = serve({"/": page(*routes), **routes})
    assert verdicts(spidey.check(site.url(), "--retries-on-error", 0)) == {
        site.url("/cut"): ("unverified", "nonstandard"),
        site.url("/a"): ("broken", "not-found"),
        site.url("/b"): ("broken", "not-found"),
    }


def test_a_redirect_is_followed_to_the_very_bytes_that_it_names(serve, spidey):
    routes = {"/latin": redirect("/th\xe9?q=\xe9"), "/utf-8": redirect("/thé".encode().decode("latin-1"))}
    site = serve({"/": page(*routes), "/th%E9?q=%E9": "ok", "/th%C3%A9": "ok", **routes})
    cold = spidey.check(site.url())
    assert cold.findings == []
    assert spidey.check(site.url(), "--offline").report_bytes == cold.report_bytes


def test_a_bad_redirect_is_reported_as_linked(serve, spidey):
    routes = {"/moved": redirect("/gone"), "/typo": redirect("http://[oops"), "/mail": redirect("mailto:a@site.test")}
    site = serve({"/": page(*routes), **routes})
    assert verdicts(spidey.check(site.url())) == {
        site.url("/moved"): ("broken", "not-found"),
        site.url("/typo"): ("broken", "invalid-url"),
    }


def test_twenty_hops_are_allowed_and_no_more(serve, spidey):
    routes = {f"/{name}{hop}": redirect(f"/{name}{hop - 1}") for name in "ab" for hop in range(1, 22)}
    site = serve({"/": page("/a20", "/b21"), "/a0": "ok", "/b0": "ok", **routes})
    assert verdicts(spidey.check(site.url())) == {site.url("/b21"): ("broken", "redirect-loop")}


def test_a_dead_start_url_is_a_finding_with_no_referrer(serve, spidey):
    site = serve({"/": "ok"})
    run = spidey.check(site.url(), site.url("/gone"))
    assert (run.code, [(each["url"], each["referrers"]) for each in run.findings]) == (3, [(site.url("/gone"), [])])


def test_a_private_address_is_broken_on_a_public_site(serve, spidey, names):
    other = serve({"/": "ok"}, host="127.0.0.2")
    site = serve({"/": page(other.url())})
    # A start host that does not resolve counts as public, so no public address is needed.
    run = spidey.check(site.url(), "http://nowhere.test/", "--retries-on-error", 0)
    assert (verdicts(run)[other.url()], other.hits) == (("broken", "private-address"), [])
