import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.base.errors import Cause
from spidey_project.plan.jobs import Cookie, Outcome, Stage, State
from spidey_project.plan.levels import plan_round
from tests.plan.planning import SITE, Plan
from tests.reference import random_site, reference_crawl


def moved(path, *cookies):
    return Outcome(State.REDIRECTED, 302, SITE + path, cookies=tuple(Cookie(SITE, each) for each in cookies))


def as_site(model):
    def answer(path):
        kind, detail = (*model[path], None)[:2]
        if kind == "redirect":
            return moved(detail)
        return detail if kind == "page" else []

    return answer


@given(st.integers(0, 9999), st.sampled_from([0, 2, math.inf]), st.sampled_from([None, 7]))
def test_it_plans_what_a_sequential_crawler_visits(seed, max_depth, max_pages):
    model = random_site(seed)
    plan = Plan(as_site(model), "/0", max_depth=max_depth, max_pages=max_pages).finish()
    expected = reference_crawl(model, max_depth, max_pages or math.inf)
    assert [(job.url, job.depth) for job in plan.jobs] == [(SITE + path, depth) for path, depth, _ in expected]


@given(st.integers(0, 9999), st.booleans())
def test_a_late_closer_plans_the_same_round_whatever_has_happened_since(seed, trap_guard):
    plan = Plan(as_site(random_site(seed)), "/0", trap_guard=trap_guard)
    history = [plan.frontier]
    while plan.frontier.stage is not Stage.DONE:
        plan.step()
        history.append(plan.frontier)
    jobs = plan.jobs
    assert [plan_round(plan.config, frontier, plan) for frontier in history[:-1]] == history[1:]
    assert plan.jobs == jobs


def test_turns_alternate_between_hosts():
    links = ["/1", "/2", "http://b.site.test/1", "/3", "http://b.site.test/2"]
    plan = Plan({"/": links}.get, allowed_domain="site.test").finish()
    assert [job.turn for job in plan.jobs[1:]] == [0, 1, 0, 2, 1]


def test_a_chain_carries_its_own_cookies_and_a_loop_is_walked_again_with_them():
    site = {"/": ["/a", "/x"], "/a": moved("/b", "a=1"), "/b": moved("/c", "b=1"), "/c": moved("/b"), "/x": moved("/y")}
    jobs = {job.key.replace(SITE, ""): [each.header for each in job.cookies] for job in Plan(site.get).finish().jobs}
    assert jobs == {
        "/": [],
        "/a": [],
        "/x": [],
        "/y": [],
        "/b": ["a=1"],
        "/c": ["a=1", "b=1"],
        "again /b": ["a=1", "b=1"],
        "again /c": ["a=1", "b=1"],
    }


@pytest.mark.parametrize(("error", "tried"), [(Cause.TIMEOUT, 5), (Cause.REFUSED, 8)])
def test_external_links_come_last_and_a_silent_host_gets_five(error, tried):
    outside = [f"http://other.test/{number}" for number in range(8)]
    site = {"/": [*outside, "/a"], "/a": ["/b"]} | dict.fromkeys(outside, Outcome(State.FAILED, error=error))
    assert Plan(site.get, check_external=True).finish().paths == ["/", "/a", "/b", *outside[:tried]]


@pytest.mark.parametrize(
    ("start", "link", "is_external"),
    [
        (":8009/", "http://site.test:8000/", True),
        (":8009/", "http://site.test/", True),
        (":8009/", "http://site.test:8009/a", False),
        ("/", "https://site.test/a", False),
        ("/", "https://site.test:8443/", True),
    ],
)
def test_another_port_can_be_another_site(start, link, is_external):
    plan = Plan({start: [link]}.get, start, same_port_only=True, check_external=True).finish()
    assert plan.jobs[1].external is is_external
