from dataclasses import replace

import pytest

from spidey_project.feeds.articles import ArticleText
from spidey_project.feeds.config import Feed
from spidey_project.feeds.items import Item
from spidey_project.feeds.updates import after_failure, changed_entries, with_article
from spidey_project.store.entries import Article

FEED, SIZES = Feed("http://news.test/rss"), (1800, 3600)
ITEM = Item("http://news.test/a", "1", "Title", "Teaser", updated="2021-03-17T08:00:00+00:00")


def after(*polls):
    stored = {}
    for items in polls:
        stored |= {entry.key: entry for entry in changed_entries(FEED, items, list(stored.values()), SIZES)}
    return sorted(entry.title for entry in stored.values())


def test_an_entry_is_known_by_its_link_and_then_by_its_guid():
    twin = replace(ITEM, guid="2", title="Twin")
    assert after([ITEM, ITEM], [replace(ITEM, guid="changed")]) == ["Title"]
    assert after([ITEM], [twin, ITEM], [twin], [ITEM]) == ["Title", "Twin"]
    assert after([ITEM, twin], [replace(twin, guid="3", title="Third")]) == ["Third", "Title", "Twin"]
    assert after([replace(ITEM, url="")], [replace(twin, url="")], [replace(twin, url="")]) == ["Title", "Twin"]


@pytest.mark.parametrize(
    ("change", "gap", "is_fetched_again"),
    [
        ({}, 0, False),
        ({"guid": "2"}, 0, False),
        ({"summary": "New"}, 7200, True),
        ({"updated": "2021-03-17T07:00:00+00:00"}, 0, True),
        ({"updated": "2021-03-17T09:00:00+00:00"}, 7200, False),
        ({"updated": "2021-03-17T10:00:00+00:00"}, 7200, True),
    ],
)
def test_the_update_rule(change, gap, is_fetched_again):
    old = with_article(changed_entries(FEED, [ITEM], [], SIZES)[0], ArticleText("Full text"), SIZES)
    [new] = changed_entries(replace(FEED, min_update_gap=gap), [replace(ITEM, **change)], [old], SIZES) or [old]
    assert (new.article == Article.DUE, new.chunks) == (is_fetched_again, ["Full text"])


@pytest.mark.parametrize(
    ("mode", "due"), [("auto", [True, False]), ("always", [True, True]), ("never", [False, False])]
)
def test_when_articles_are_fetched(mode, due):
    items = [ITEM, replace(ITEM, url="http://news.test/b", content="Whole")]
    assert [
        each.article == Article.DUE for each in changed_entries(replace(FEED, fetch_articles=mode), items, [], SIZES)
    ] == due


def test_a_dead_article_is_tried_ever_more_rarely():
    entry, waits = changed_entries(FEED, [ITEM], [], SIZES)[0], []
    for _ in range(30):
        entry = after_failure(entry, now=0)
        waits.append(entry.retry_at)
    assert waits[:10] == [0] * 9 + [3600] and waits[-1] == 7 * 86400


def test_items_with_no_guid_that_differ_only_in_their_text_are_all_kept():
    alerts = [replace(ITEM, guid="", summary=text) for text in ("North", "South", "North")]
    assert after(alerts, alerts) == ["Title", "Title"]
