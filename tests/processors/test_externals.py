from collections import Counter

import pytest

from tests.site import Reply, page, redirect


@pytest.fixture
def other(serve):
    return serve({"/ok": page("/deeper", text="foreign")}, host="127.0.0.2")


def test_an_external_is_requested_once_and_appears_in_findings_only(serve, spidey, other):
    links = [other.url("/ok"), other.url("/gone")]
    site = serve({"/": page(*links, "/a", text="own"), "/a": page(*links)})
    processors = "word-counter,broken-link-detector,file-output"
    run = spidey.check(site.url(), "--processors", processors, "--max-pages", 2)
    results = run.report["results"]
    assert sorted(other.paths) == ["/gone", "/ok"]
    assert [each["url"] for each in run.report["pages"]] == list(results["file-output"]) == [site.url(), site.url("/a")]
    assert (results["word-counter"], results["broken-link-detector"]) == ({"own": 1}, [])
    assert [(each["url"], len(each["referrers"])) for each in run.findings] == [(other.url("/gone"), 2)]


def test_redirects_are_followed_out_of_the_scope_and_back(serve, spidey, other):
    site = serve({"/out": redirect(other.url("/gone")), "/fine": redirect(other.url("/ok"))})
    other.routes |= {"/moved": redirect("/gone"), "/back": redirect(site.url()), "/loop": redirect("/loop")}
    site.routes["/"] = page("/out", "/fine", other.url("/moved"), other.url("/back"), other.url("/loop"))
    found = {each["url"]: each["kind"] for each in spidey.check(site.url()).findings}
    assert found == {
        site.url("/out"): "not-found",
        other.url("/moved"): "not-found",
        other.url("/loop"): "redirect-loop",
    }
    assert sorted(other.paths) == ["/back", "/gone", "/loop", "/moved", "/ok"]
    assert site.paths.count("/") == 1


def test_an_excluded_external_is_never_requested(serve, spidey, other):
    other.routes["/moved"] = redirect("/skip-too")
    site = serve({"/": page(other.url("/skip"), other.url("/moved"))})
    assert spidey.check(site.url(), "--exclude", "skip").findings == []
    assert other.paths == ["/moved"]


def test_externals_can_be_left_alone(serve, spidey, other):
    site = serve({"/": page(other.url("/gone"), "/out"), "/out": redirect(other.url("/gone"))})
    assert spidey.check(site.url(), "--no-check-external").findings == []
    assert other.hits == []


@pytest.mark.parametrize(("robots", "requests"), [(Reply(status=404), 5), (Reply(delay=60), 0)], ids=["slow", "dead"])
def test_a_silent_host_is_given_up_after_five_links(serve, spidey, other, robots, requests):
    other.routes["/robots.txt"], other.fallback = robots, Reply(delay=60)
    site = serve({"/": page(*(other.url(f"/{n}") for n in range(1000)))})
    run = spidey.check(site.url(), "--timeout", 1, "--retries-on-error", 0)
    assert [each["kind"] for each in run.findings] == ["unreachable"] * 5 + ["host-unresponsive"] * 995
    assert Counter(each["verdict"] for each in run.findings) == {"broken": 5, "unverified": 995}
    assert sorted(other.paths) == [f"/{n}" for n in range(requests)]
    assert len(other.hits) == requests + 1


def test_one_answer_in_five_keeps_a_host_checked(serve, spidey, other):
    other.routes |= {f"/{n}": Reply(delay=60) for n in range(4)}
    site = serve({"/": page(*(other.url(f"/{n}") for n in range(8)))})
    run = spidey.check(site.url(), "--timeout", 1, "--retries-on-error", 0)
    assert [each["kind"] for each in run.findings] == ["unreachable"] * 4 + ["not-found"] * 4
