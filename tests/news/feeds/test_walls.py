"""A wall is told by the site's other articles, and a story that is taken back does not stay current."""

from email.utils import formatdate

import pytest

from tests.news.feeds.documents import article, rss
from tests.site import Reply, redirect

TEXTS = {
    "/a": [
        "The harbour master is accused of embezzlement, the prosecutor said on Monday.",
        "Investigators searched his office and took away boxes of ledgers from the last decade.",
        "Neighbours described lavish parties, expensive cars and frequent journeys abroad.",
    ],
    "/b": [
        "Dockers will return to work after their union accepted an offer on wages.",
        "Ships had been queueing outside the port for nearly three weeks, laden with fruit.",
        "Importers expect shelves to fill again before the holiday weekend begins.",
    ],
    "/c": [
        "The council will plant limes along the avenue, its gardener announced.",
        "Residents voted for them over maples, which would have grown somewhat faster.",
        "Planting starts in autumn, and traffic will be diverted meanwhile.",
    ],
}
REMOVED = "This article was removed after a privacy complaint was upheld."
WALLS = {
    "cookies": lambda path: article("We and our partners use cookies. Accept all, or manage your choices."),
    "long": lambda path: article(*(f"Tietoja voidaan tallentaa tarkoitukseen numero {n}." for n in range(30))),
    "paywall": lambda path: article(TEXTS[path][0], "Become a member to read on."),
    "headline": lambda path: article(f"To keep reading “News {path}”, become a member. Request {path[1]}9f2c41aa07."),
    "redirect": lambda path: redirect("/consent", 302),
}


class Paper:
    def __init__(self, serve, news, paths, footer=""):
        self.site = serve({path: article(*TEXTS[path], footer) for path in paths})
        self.site.routes["/consent"] = WALLS["cookies"]("")
        self.news, self.paths = news, paths
        self.dates = dict.fromkeys(paths, 1_800_000_000)
        news.subscribe(self.site.url("/rss"))

    def poll(self, *moved):
        self.dates |= {path: self.dates[path] + 60 for path in moved}
        items = [
            {"title": f"News {path}", "link": path, "description": TEXTS[path][0][:60], "pubDate": formatdate(date)}
            for path, date in self.dates.items()
        ]
        self.site.routes["/rss"] = rss(*items)
        return self.news.poll()

    def text(self, path):
        return self.news.show(self.site.url(path))["content"]

    def is_taken_back(self, word):
        return not self.news.search(word) and bool(self.news.search(word, "--all-revisions"))


@pytest.mark.parametrize("paths", [["/a"], ["/a", "/b"]], ids=["alone", "among others"])
@pytest.mark.parametrize("notice", [REMOVED, "Correction: he was cleared.", TEXTS["/a"][1]])
def test_a_short_text_replaces_a_story_that_the_feed_has_changed(serve, local, paths, notice):
    footer = "" if notice == REMOVED else "Subscribe to our newsletter, and sign in to comment on all our stories."
    paper = Paper(serve, local, paths, footer)
    paper.poll()
    paper.site.routes["/a"] = article(notice, footer)
    paper.poll("/a")
    assert notice in paper.text("/a")
    assert paper.is_taken_back("lavish")
    assert paper.is_taken_back("accused")


def test_articles_from_one_template_are_no_wall(serve, local):
    paper = Paper(serve, local, TEXTS)
    advice = "Keep away from rivers, move valuables upstairs, and follow the instructions of the emergency services."
    towns = dict(zip(TEXTS, ("Ely", "York", "Hull"), strict=True))
    paper.site.routes |= {path: article(f"Floods in {town}.", advice) for path, town in towns.items()}
    assert "failed: 0." in paper.poll().out


def test_two_stories_are_taken_back_with_one_notice(serve, local):
    paper = Paper(serve, local, TEXTS)
    paper.poll()
    paper.site.routes |= dict.fromkeys(("/a", "/b"), article(REMOVED))
    paper.poll("/a", "/b")
    assert paper.is_taken_back("lavish")
    assert paper.is_taken_back("fruit")


@pytest.mark.parametrize("answer", [Reply(status=404), Reply(status=451), redirect("/")])
def test_a_story_whose_page_is_gone_is_taken_back_until_it_returns(serve, local, answer):
    paper = Paper(serve, local, TEXTS)
    paper.poll()
    paper.site.routes |= {"/a": answer, "/": article(*TEXTS["/c"])}
    paper.poll("/a")
    assert paper.is_taken_back("lavish")
    paper.site.routes["/a"] = article(*TEXTS["/a"])
    paper.poll()
    assert "lavish" in paper.text("/a")


def test_an_outdated_story_whose_page_keeps_failing_is_taken_back_in_the_end(serve, local):
    paper = Paper(serve, local, ["/a"])
    paper.poll()
    paper.site.routes["/a"] = Reply(status=403)
    paper.poll("/a")
    for _ in range(9):
        assert local.search("lavish")
        paper.poll()
    assert paper.is_taken_back("lavish")


@pytest.mark.parametrize("moved", [["/a"], list(TEXTS)], ids=["one moved", "all moved"])
@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_on_the_whole_site_replaces_no_article(serve, local, wall, moved):
    paper = Paper(serve, local, TEXTS)
    paper.poll()
    paper.site.routes |= {path: WALLS[wall](path) for path in TEXTS}
    paper.poll(*moved)
    assert [(entry["content"].count("\n\n"), entry["revisions"]) for entry in local.entries()] == [(3, [])] * 3
    [feed] = local.feeds().values()
    assert "cookie wall" in feed["last_article_error"]


@pytest.mark.parametrize("wall", ["cookies", "long", "redirect"])
def test_a_wall_does_not_replace_the_teasers(serve, local, wall):
    paper = Paper(serve, local, TEXTS)
    paper.site.routes |= {path: WALLS[wall](path) for path in TEXTS}
    assert "failed: 3." in paper.poll().out
    assert paper.text("/b") == TEXTS["/b"][0][:60]


def test_a_teaser_that_is_older_than_a_correction_is_neither_shown_nor_found(serve, local):
    item = {"title": "Harbour fire", "link": "/a", "description": "Blaze in the harbour leaves twelve dead."}
    site = serve({"/rss": rss(item | {"pubDate": formatdate(0)})})
    text = "<h1>Harbour fire</h1><p>A blaze in the harbour has killed {} people, firemen said.<p>" + TEXTS["/b"][1]
    site.routes["/a"] = "<article>" + text.format("twelve")
    local.subscribe(site.url("/rss"))
    local.poll()
    assert local.show(site.url("/a"))["content"].startswith("A blaze")
    site.routes |= {"/rss": rss(item | {"pubDate": formatdate(60)}), "/a": "<article>" + text.format("seven")}
    local.poll()
    assert (local.search("twelve"), len(local.search("seven"))) == ([], 1)
    for more in ([], ["--json"]):
        assert "twelve" not in local("feeds", "show", site.url("/a"), *more).out.partition('"revisions"')[0]
