"""URLs that bring no new content end, and those that do are followed. The pages go through the real reader."""

import hashlib
import re
from datetime import date, timedelta

import pytest

from tests.plan.planning import Plan

FACETS = ["red", "blue", "green", "wool", "silk", "suede", "small", "large", "wide", "sale"]
SHOES = {
    f"Shoe{number}": {FACETS[number % 3], FACETS[3 + number // 3 % 3], FACETS[6 + number % 4]} for number in range(30)
}
FIRST_DAY = date(2021, 1, 1)
# More than the allowance for empty dates, and than the depth at which a chain is doubted.
DAYS = 3 * 365


def html(text, links):
    return f"<main>{text} " + " ".join(f'<a href="{link}">{link}</a>' for link in links)


def token(seed):
    return hashlib.sha256(seed.encode()).hexdigest()[:10]


def shop(link_to):
    def site(path):
        if path.startswith("/item"):
            return html(f"All about {token(path)}", [])
        chosen = [word for word in re.findall(r"\w+", path) if word in FACETS]
        shoes = [name for name, facets in SHOES.items() if facets.issuperset(chosen)]
        links = [link_to([*chosen, facet]) for facet in FACETS if facet not in chosen]
        links += [link_to([each for each in chosen if each != facet]) for facet in chosen]
        return html(
            f"<h1>{' '.join(chosen)}</h1> {len(shoes)} found: {shoes}", [*links, *(f"/item/{n}" for n in shoes)]
        )

    return site


@pytest.mark.parametrize(
    "link_to",
    [
        lambda chosen: "/shoes/" + "".join(f"{facet}/" for facet in chosen),
        lambda chosen: "/shoes/" + "".join(f"{facet}/" for facet in sorted(chosen)),
        lambda chosen: "/shoes/" + "+".join(chosen),
    ],
    ids=["any order", "sorted", "one segment"],
)
def test_facets_in_the_path_end_and_every_product_is_reached(link_to):
    plan = Plan(shop(link_to), "/shoes/", trap_guard=True).finish(most=900)
    assert {f"/item/{name}" for name in SHOES} <= set(plan.paths)
    assert plan.frontier.traps
    assert all(re.search(pattern, example) for _, example, pattern in plan.frontier.traps)


@pytest.mark.parametrize("query", ["zq={}", "zq={0}&yy={0}", "lang=en&zq={}"])
def test_a_fresh_token_of_any_name_ends_and_every_page_is_reached(query):
    def site(path):
        number = int(re.match(r"/p(\d+)", path)[1])
        targets = {0, 1, 2, number, min(number + 1, 30)}
        return html(f"Chapter {token(str(number))}", [f"/p{n}?{query.format(token(f'{path}{n}'))}" for n in targets])

    plan = Plan(site, "/p0", trap_guard=True).finish(most=300)
    assert {path.partition("?")[0] for path in plan.paths} == {f"/p{number}" for number in range(31)}
    assert "--ignore-param" in plan.frontier.traps[0][0]


def test_a_fresh_token_in_the_path_ends_and_ids_that_matter_do_not():
    def links(path, count):
        return [f"/s/x{token(str(n)) if count else token(path + str(n))}0/{n % 2}" for n in range(count or 2)]

    assert Plan(lambda path: html("Hello", links(path, 0)), "/", trap_guard=True).finish(most=100).frontier.traps
    plan = Plan(lambda path: html(token(path), links(path, 150)), "/", trap_guard=True).finish()
    assert (len(plan.jobs), plan.frontier.traps) == (151, [])


def test_a_parameter_that_only_says_where_the_visitor_came_from_is_learnt():
    def site(path):
        if path.startswith("/user"):
            return html(token(path.partition("?")[0]), [])
        number = int(path.removeprefix("/list"))
        users = [f"/user{user}?back=list{number}" for user in (*range(30), 100 + number)]
        return html(token(path), [*users, f"/list{min(number + 1, 40)}"])

    plan = Plan(site, "/list0", trap_guard=True).finish(most=300)
    assert {f"/user{100 + number}?back=list{number}" for number in range(41)} <= set(plan.paths)
    assert "--ignore-param back" in plan.frontier.traps[0][0]


def test_the_orders_of_a_list_end_though_its_rows_name_the_order():
    def site(path):
        if path.startswith("/user"):
            return html(token(path.partition("?")[0]), [])
        order = path.partition("o=")[2]
        users = [f"/user{user}?back={order}" for user in range(9)]
        return html("Users", [*users, *(f"/list?o={column}{order}"[:15] for column in "abcde")])

    assert Plan(site, "/list", trap_guard=True).finish(most=1000).frontier.traps


def test_a_parameter_that_matters_is_followed_whatever_its_name():
    def site(path):
        number = int(path.rpartition("X")[2])
        return html(f"Made of {token(path)}", [f"?sku=SHOE-X{(3 * number + n) % 1500}" for n in (1, 2, 3)])

    plan = Plan(site, "/buy?sku=SHOE-X0", trap_guard=True).finish()
    assert (len(plan.jobs), plan.frontier.traps) == (1500, [])


def test_copies_of_a_manual_under_other_versions_are_followed():
    def site(path):
        version = re.match(r"/docs/(v\d/)?", path)[0]
        pages = [f"{version}part{number % 9}/page{number}" for number in range(200)]
        return html(token(path.removeprefix(version)), [*pages, *(f"/docs/v{number}/" for number in range(4))])

    plan = Plan(site, "/docs/", trap_guard=True).finish()
    assert (len(plan.jobs), plan.frontier.traps) == (5 * 201, [])


def archive(news_of, *, ends):
    """`news_of` gives a day's text and its articles."""

    def site(path):
        if "story" in path:
            return html(token(path), [])
        day = date(*map(int, re.findall(r"\d+", path)))
        number = (day - FIRST_DAY).days
        text, links = news_of(day, number) if 0 <= number < DAYS else ("Nothing happened.", [])
        steps = [step for step in (-1, 1) if not ends or 0 <= number + step < DAYS]
        return html(f"<h1>{day:%A, %d %B %Y}</h1> {text}", links + [f"/{day + timedelta(n):%Y/%m/%d}/" for n in steps])

    return Plan(site, f"/{FIRST_DAY:%Y/%m/%d}/", trap_guard=True)


@pytest.mark.parametrize(
    ("news_of", "ends"),
    [
        (lambda day, number: (token(str(day)), []), True),
        (lambda day, number: ("", [f"story-{token(str(day))}"]), True),
        (lambda day, number: (f"Rain {number * 7 % 90} mm, high {number % 29} C", []), True),
        (lambda day, number: (token(str(day)) if number % 7 == 0 else "Nothing happened.", []), False),
    ],
    ids=["diary", "lists of articles", "readings", "weekly, in an endless calendar"],
)
def test_years_of_real_days_are_checked_whole(news_of, ends):
    plan = archive(news_of, ends=ends).finish(most=3 * DAYS)
    assert {f"/{FIRST_DAY + timedelta(number):%Y/%m/%d}/" for number in range(DAYS)} <= set(plan.paths)
    assert bool(plan.frontier.traps) is not ends
