"""The trap guard ends what is endless, and leaves alone what is only large."""

import hashlib
import re
from datetime import date, timedelta
from urllib.parse import quote

import pytest

from tests.plan.planning import Plan


def number_in(path):
    return int(re.findall(r"-?\d+", path)[-1])


def months(path):
    """Each month links to its neighbours and its days, and each day to its neighbours."""
    year, month, day = map(int, [*re.findall(r"\d+", path), 0][:3])
    first = date(year, month, day or 1)
    if day:
        return [f"/events/{first + timedelta(step):%Y/%m/%d}/" for step in (-1, 1)]
    days = [f"/events/{first + timedelta(step):%Y/%m/%d}/" for step in range(28)]
    return [f"/events/{first + timedelta(step):%Y/%m}/" for step in (-1, 31)] + days


def months_and_years(path):
    year, month = map(int, re.findall(r"\d+", path))
    serials = (12 * year + month - 1 + step for step in (-12, -1, 1, 12))
    return [f"?year={serial // 12}&month={serial % 12 + 1}" for serial in serials]


def facets(path):
    joint = "&" if "?" in path else "?"
    return [f"{path}{joint}{name}={value}" for name in ("color", "size", "brand", "fit") for value in range(4)]


def session(path):
    return [f"/{number}?PHPSESSID={hashlib.sha256(path.encode()).hexdigest()}" for number in range(9)]


ENDLESS = {
    "catch-all": ("/", lambda path: ["more/"], 100),
    "catch-all with a menu": ("/", lambda path: [f"{name}/" for name in "abcdefgh"] + ["css/site.css"], 100),
    "catch-all that differs": ("/", lambda path: ["more/", "less/", path], 100),
    "wide catch-all that differs": ("/", lambda path: [*(f"{name}/" for name in "abcdefgh"), path], 2000),
    "months and days": ("/events/2026/12/", months, 2000),
    "months and years": ("/events?year=2026&month=12", months_and_years, 2000),
    "month as a number": ("/view?month=0", lambda path: [f"?month={number_in(path) + n}" for n in (-1, 1)], 2000),
    "bare number": ("/view?m=0", lambda path: [f"?m={number_in(path) + n}" for n in (-1, 1)], 2000),
    "number in a path": ("/calendar/0", lambda path: [f"{number_in(path) + n}" for n in (-1, 1, 12, -12)], 2000),
    "filters": ("/shop", facets, 2000),
    "filters in a list": ("/shop?tag=a", lambda path: [f"{path},{tag}" for tag in "abcdef"], 2000),
    "sessions": ("/", session, 100),
    "sessions in the path": (
        "/",
        lambda path: [url.replace("?PHPSESSID", ";jsessionid") for url in session(path)],
        100,
    ),
    "cache busters": ("/", lambda path: [url.replace("PHPSESSID", "_") for url in session(path)], 100),
    "a timestamp": ("/view?ts=0", lambda path: [f"?ts={number_in(path) + n}" for n in (-86400, 86400)], 2000),
    "ways back": ("/", lambda path: [f"/{form}?next={quote(path, safe='')}" for form in ("login", "signup")], 100),
    "empty pages": ("/?page=1", lambda path: [f"?page={number_in(path) + 1}"], 10_001),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_trap_is_cut_and_its_patterns_exclude_it(name):
    start, site, most = ENDLESS[name]
    traps = Plan(site, start, trap_guard=True).finish(most).frontier.traps
    assert traps
    assert [example for _, example, pattern in traps if not re.search(pattern, example)] == []


def paged(link, pages=100):
    """A list whose every page has 50 links to records, and a link to the next page."""

    def site(path):
        if not path.startswith("/list/"):
            return [link.format(1), "/list/0"]
        page = number_in(path)
        return [link.format(50 * page + n) for n in range(50)] + [f"/list/{min(page + 1, pages - 1)}"]

    return site


LARGE = {
    "a chain": ("/0", lambda path: [f"/{min(number_in(path) + 1, 200)}"], 201),
    "a chain of ids": ("/?id=1", lambda path: [f"?id={min(number_in(path) + 1, 5000)}"], 5000),
    "ids": ("/list/0", paged("/item?id={}"), 5100),
    "articles of a CMS": ("/list/0", paged("/index.php?option=content&view=article&lang=en&id={}"), 5100),
    "dated articles": ("/list/0", paged("/2024/05/12/story-{}/"), 5100),
    "a tree": ("/p/0.html", lambda path: [f"{(number_in(path) * 8 + n) % 20_000}.html" for n in range(9)], 20_000),
    "an API's folders": ("/org/lang/", lambda path: ["org/lang/lang.html"] if path == "/org/lang/" else [], 2),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_site_is_untouched(name):
    start, site, pages = LARGE[name]
    plan = Plan(site, start, trap_guard=True).finish()
    assert plan.frontier.traps == []
    assert len(plan.jobs) == pages
