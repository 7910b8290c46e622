"""With credentials, the planner leaves alone what may change something."""

import pytest

from spidey_project.plan.caution import shape_of
from spidey_project.plan.jobs import Outcome, Stage, State
from spidey_project.plan.levels import plan_round
from spidey_project.plan.unsafe import looks_unsafe
from tests.plan.planning import SITE, Plan

CHANGES = [
    "/orders/7/approve",
    "/orders/7/approve.json",
    "/orders/7/close",
    "/orders/approve/7",
    "/orders/close/7",
    "/orders/ORD-7/archive",
    "/orders/3f2a9c1e-77aa-4c1e-9d3b-0a1b2c3d4e5f/close",
    "/orders/8/approve.html",
    "/cart/add/7",
    "/blog/delete/hello",
    "/blog/7/delete-post",
    "/shop?add-to-cart=7",
    "/report.pdf?action=delete",
    "/files/delete/photo.jpg",
    "/admin/flush-cache",
    "/cancelOrder.php?n=7",
    "/close.php?id=7",
    "/inbox/7/mark-as-read",
    "/post?id=4&action=publish",
    "/post.html?do=archive_post",
    "/post?unpublish=4",
    "/doku.php?id=start&do=edit",
    "/plugins.php?p=x&_wpnonce=9f2c41aa07",
    "/course/view.php?id=2&sesskey=Ab12",
    "/x?csrfToken=1",
    "/index.php?option=x&0123456789abcdef0123456789abcdef=1",
]
PAGES = [
    "/orders/7",
    "/orders/7/change/",
    "/orders?status=approved",
    "/help/how-to-cancel-an-order",
    "/help/cancel-an-order",
    "/docs/install",
    "/docs/reset.html",
    "/blog/archive/2024",
    "/publisher/7",
    "/post?id=4&action=view",
    "/list?pageToken=a1b2c3",
    "/search?q=approve",
    "/icons/delete.png",
    "/help/refund-policy",
    "/docs/password-reset",
    "/news/travel-ban",
    "/blog/trash-talk",
    "/admin/user/add/",
]


@pytest.mark.parametrize("path", CHANGES + PAGES)
def test_a_url_that_names_a_change_or_has_a_token_is_unsafe(path):
    assert looks_unsafe(SITE + path) is (path in CHANGES)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/inbox/1/zap", "/inbox/22/zap", True),
        ("/inbox/1/zap", "/inbox/1/view", False),
        ("/users/ann/zap", "/users/bo/zap", True),
        ("/?x=zap&id=1", "/?id=2&x=zap", True),
        ("/?x=zap&id=1", "/?x=view&id=1", False),
        ("/?do=zap&id=ann", "/?do=view&id=ann", False),
        ("/docs/silk", "/docs/webs", False),
    ],
)
def test_a_shape_leaves_out_which_record_is_meant(one, other, is_same):
    assert (shape_of(SITE + one) == shape_of(SITE + other)) is is_same


def moved(status, path):
    return Outcome(State.REDIRECTED, status, SITE + path)


def inbox(zap):
    """`zap` gives the answer of a message's link."""

    def site(path):
        if path == "/list":
            return [f"/inbox/{number}{rest}" for number in range(9) for rest in ("", "/zap")]
        return zap(path) if "zap" in path else [f"/people{path}"] * path.startswith("/inbox")

    return Plan(site, "/list", header="Cookie: s=1")


@pytest.mark.parametrize(
    ("zap", "requested"),
    [
        (lambda path: moved(303, "/elsewhere"), 1),
        (lambda path: moved(302, "/list?done=1"), 1),
        (lambda path: moved(302, path.removesuffix("/zap")), 1),
        (lambda path: moved(302, "/other?done=1"), 1),
        (lambda path: moved(302, "/enter?next=/back"), 9),
        (lambda path: Outcome(State.FETCHED, 204), 1),
        (lambda path: moved(303, "/list") if path.endswith("/") else moved(301, f"{path}/"), 1),
        (lambda path: Outcome(State.FETCHED, 404) if "/0/" in path else moved(303, "/list"), 2),
        (lambda path: [], 9),
        (lambda path: moved(301, "/list"), 9),
        (lambda path: moved(302, f"/files{path.removesuffix('/zap')}"), 9),
        (lambda path: Outcome(State.FETCHED, 404), 9),
    ],
)
def test_the_first_url_of_a_shape_speaks_for_the_rest(zap, requested):
    plan = inbox(zap).finish()
    assert sum(path.endswith("/zap") for path in plan.paths) == requested
    depths = {job.url.removeprefix(SITE): job.depth for job in plan.jobs}
    assert [(depths[f"/inbox/{n}"], depths[f"/people/inbox/{n}"]) for n in range(9)] == [(1, 2)] * 9


@pytest.mark.parametrize("link", ["/zap/{name}", "/users/{name}/msg/{number}/zap", "/inbox/{number}/zap?h={name}"])
def test_two_actions_speak_for_those_that_name_their_record_in_words(link):
    links = [
        link.format(name=name, number=number) for number, name in enumerate(["ann", "bo", "cy", "di", "ed", "flo"])
    ]
    plan = Plan(lambda path: links if path == "/" else moved(303, "/"), "/", header="Cookie: s=1").finish()
    assert plan.paths == ["/", *links[:2]]


def test_a_closer_that_has_seen_no_earlier_round_plans_the_same():
    plan = inbox(lambda path: moved(303, "/list"))
    history = [plan.frontier]
    while plan.frontier.stage is not Stage.DONE:
        plan.step()
        history.append(plan.frontier)
    jobs = plan.jobs
    assert [plan_round(plan.config, frontier, plan) for frontier in history[:-1]] == history[1:]
    assert plan.jobs == jobs
