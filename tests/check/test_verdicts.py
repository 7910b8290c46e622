import socket

from tests.site import Raw, Reply, in_turn, page, redirect

AT_ONCE = {"Retry-After": "0"}
BY_STATUS = {
    400: ("broken", "client-error"),
    401: ("unverified", "forbidden"),
    403: ("unverified", "forbidden"),
    404: ("broken", "not-found"),
    410: ("broken", "not-found"),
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


def test_unverified_links_do_not_fail_a_run(serve, spidey):
    robots = Reply("User-agent: *\nDisallow: /private", content_type="text/plain")
    site = serve({"/": page("/private", "/members"), "/robots.txt": robots, "/members": Reply(status=403)})
    run = spidey.check(site.url())
    assert list(verdicts(run).values()) == [("unverified", "blocked"), ("unverified", "forbidden")]
    assert (run.code, site.paths) == (0, ["/", "/members"])


def test_a_passing_failure_is_no_finding(serve, spidey):
    site = serve({"/": page("/a"), "/a": in_turn(Reply(status=503, headers=AT_ONCE), "ok")})
    assert spidey.check(site.url()).findings == []


def test_a_page_too_large_to_read_is_no_finding(serve, spidey):
    run = spidey.check(serve({"/": page("/a#x"), "/a": "x" * 5000}).url(), "--max-size", 1000)
    assert (run.pages["/a"]["state"], run.findings) == ("failed", [])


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


def test_a_private_address_is_blocked_for_a_public_crawl(serve, spidey, names):
    other = serve({"/": "ok"}, host="127.0.0.2")
    site = serve({"/": page(other.url())})
    # A start host that does not resolve counts as public, so no public address is needed.
    run = spidey.check(site.url(), "http://nowhere.test/", "--retries-on-error", 0)
    assert (verdicts(run)[other.url()], other.hits) == (("unverified", "blocked"), [])
