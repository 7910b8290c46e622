"""The rules of identity and revision, against a real store and with no network."""

from contextlib import closing
from dataclasses import replace

import pytest

from spidey_project.news.feeds.article_states import after_failure, as_unchanged, next_recheck, with_article
from spidey_project.news.feeds.articles import ArticleText
from spidey_project.news.feeds.comparing import compare
from spidey_project.news.feeds.config import Feed
from spidey_project.news.feeds.items import Item
from spidey_project.news.feeds.revisions import seconds_of
from spidey_project.news.feeds.updates import Known, changes
from spidey_project.store import TEMPORARY_STORE, open_store
from spidey_project.store.entries import Article, Entry, Revision, newest_of

FEED, SIZES = Feed("http://news.test/rss"), (1800, 3600)
DATE, LATER = "2021-03-17T08:00:00+00:00", "2021-03-18T08:00:00+00:00"
NOW = seconds_of(DATE) + 60
ITEM = Item("http://news.test/a", "1", "Title", "Teaser", published=DATE, updated=DATE)
TWIN = replace(ITEM, guid="2", title="Twin")
ELSEWHERE = "http://news.test/b"
OTHER_STORY = replace(ITEM, title="Other", summary="Different", published=LATER)
REPORT = "{} people died in the harbour fire on Monday."
SLUG = Item(ITEM.url, ITEM.url, "Twelve dead", REPORT.format("Twelve"), published=DATE)
NEW_SLUG = Item(ELSEWHERE, ELSEWHERE, "Seven dead", REPORT.format("Seven"), published=DATE)
POST = replace(ITEM, guid="live#101", published="2021-03-17T00:00:00+00:00")
NEXT_POST = replace(POST, guid="live#102", summary="Different")
SECURE = replace(SLUG, url="https://news.test/a", guid="https://news.test/a")


def entries_after(*polls):
    with closing(open_store(TEMPORARY_STORE)) as store:
        for items in polls:
            store.entries.put(compare(store, FEED, items, SIZES).to_write)
            assert compare(store, FEED, items, SIZES).to_write == []
        return list(store.entries.all())


def histories(*polls):
    """Return each entry's titles, oldest first, with `>` between them."""
    return sorted(">".join(text.title for text in (*entry.revisions, entry)) for entry in entries_after(*polls))


def changed(item, old=None, feed=FEED, now=NOW):
    [entry] = changes(feed, [item], Known([old] if old else []), SIZES, now).to_write or [old]
    return entry


def fetched(entry, text="Full text", title="", now=NOW):
    return with_article(entry, ArticleText(text, title), SIZES, now)


@pytest.mark.parametrize(
    ("polls", "expected"),
    [
        pytest.param([[ITEM, ITEM], [replace(ITEM, guid="2")]], ["Title"], id="a new guid alone"),
        pytest.param([[ITEM], [replace(ITEM, guid="2", summary="New")]], ["Title>Title"], id="and a new text"),
        pytest.param([[SLUG], [NEW_SLUG]], ["Twelve dead>Seven dead"], id="a guid that is the link, corrected"),
        pytest.param([[SLUG], [SLUG, NEW_SLUG]], ["Seven dead", "Twelve dead"], id="both are listed"),
        pytest.param([[SLUG], [replace(NEW_SLUG, published=LATER)]], ["Seven dead", "Twelve dead"], id="a sequel"),
        pytest.param([[SLUG], [replace(NEW_SLUG, summary="Else")]], ["Seven dead", "Twelve dead"], id="the same day"),
        pytest.param(
            [[replace(each, summary="")] for each in (SLUG, NEW_SLUG)], ["Twelve dead>Seven dead"], id="no teaser"
        ),
        pytest.param(
            [[SLUG], [replace(NEW_SLUG, title="Bridge shut")]], ["Bridge shut", "Twelve dead"], id="boilerplate"
        ),
        pytest.param(
            [[replace(each, published="2021-03-17T00:00:00+00:00")] for each in (SLUG, NEW_SLUG)],
            ["Seven dead", "Twelve dead"],
            id="a template on one day",
        ),
        pytest.param(
            [[SLUG], [NEW_SLUG, replace(OTHER_STORY, url=f"{ELSEWHERE}c")]],
            ["Other", "Seven dead", "Twelve dead"],
            id="a template at a time that all items have",
        ),
        pytest.param([[POST, NEXT_POST]], ["Title", "Title"], id="a live page's posts of one day"),
        pytest.param([[SLUG], [SECURE], [SLUG]], ["Twelve dead"], id="https"),
        pytest.param([[SLUG], [replace(SECURE, title="B", summary="C")]], ["Twelve dead>B"], id="https and an edit"),
        pytest.param([[replace(ITEM, guid=f"a#{n}") for n in (0, 1)]], ["Title"], id="listed at two places"),
        pytest.param(
            [[replace(ITEM, guid="a#0")], [replace(TWIN, guid="a#1", summary="New")]],
            ["Title>Twin"],
            id="edited at another place",
        ),
        pytest.param([[replace(ITEM, guid="a#1"), replace(TWIN, guid="a#2")]], ["Title", "Twin"], id="a change log"),
        pytest.param([[ITEM], [TWIN]], ["Title", "Twin"], id="a link is used again"),
        pytest.param([[ITEM], [TWIN, ITEM], [TWIN], [ITEM]], ["Title", "Twin"], id="a link is shared"),
        pytest.param([[ITEM, TWIN], [replace(TWIN, guid="3")]], ["Title", "Twin"], id="a new guid on a shared link"),
        pytest.param([[replace(ITEM, url="")], [replace(TWIN, url="")]], ["Title", "Twin"], id="no links"),
        pytest.param([[ITEM], [replace(ITEM, url=ELSEWHERE, title="New")]], ["Title>New"], id="the link moves"),
        pytest.param([[ITEM], [replace(ITEM, url=ELSEWHERE)], [TWIN]], ["Title", "Twin"], id="and is used again"),
        pytest.param(
            [
                [ITEM],
                [replace(ITEM, url=ELSEWHERE)],
                [replace(ITEM, url=ELSEWHERE, guid="9")],
                [replace(TWIN, guid="1")],
            ],
            ["Title", "Twin"],
            id="with its first guid",
        ),
        pytest.param(
            [[ITEM], [replace(TWIN, url=ELSEWHERE, guid="1"), replace(ITEM, guid="2")]],
            ["Title", "Twin"],
            id="guids are places",
        ),
        pytest.param(
            [[ITEM], [ITEM, replace(ITEM, url=ELSEWHERE, title="B")], [replace(ITEM, url=f"{ELSEWHERE}c", title="C")]],
            ["B", "C", "Title"],
            id="one guid for all",
        ),
        pytest.param([[ITEM, replace(TWIN, guid="1")]], ["Title", "Twin"], id="one guid and one link for all"),
        pytest.param([[ITEM], [replace(OTHER_STORY, url=ELSEWHERE)]], ["Other", "Title"], id="one guid, in turn"),
        pytest.param([[replace(ITEM, guid="")], [replace(TWIN, guid="")]], ["Title>Twin"], id="no guid, a new title"),
        pytest.param(
            [[replace(ITEM, guid="")], [replace(OTHER_STORY, guid="")]], ["Other", "Title"], id="no guid, a new story"
        ),
        pytest.param(
            [[Item(ITEM.url, title="Column")], [Item(ELSEWHERE, title="Column")]],
            ["Column", "Column"],
            id="no guid and no date",
        ),
        pytest.param(
            [[replace(ITEM, guid="", summary=text) for text in ("North", "South", "North")]] * 2,
            ["Title", "Title"],
            id="alerts that differ only in their text",
        ),
    ],
)
def test_which_entry_an_item_is(polls, expected):
    assert histories(*polls) == expected


def test_a_story_that_was_stored_for_each_of_its_places_becomes_one():
    item = replace(ITEM, guid="a#0")
    [first] = entries_after([item])
    with closing(open_store(TEMPORARY_STORE)) as store:
        store.entries.put([replace(first, key=f"k{n}", guid=f"a#{n}", shares_link=True) for n in (0, 1)])
        store.entries.put(compare(store, FEED, [replace(item, title="New")], SIZES).to_write)
        assert [(entry.title, entry.shares_link) for entry in store.entries.all()] == [("New", False)]


def test_entries_that_shared_a_link_are_two_stories_and_only_the_last_is_fetched():
    first, second = sorted(entries_after([ITEM], [TWIN]), key=lambda entry: entry.title)
    assert first.story != second.story
    assert (first.article, second.article) == (Article.NOT_WANTED, Article.DUE)


def test_entries_with_one_link_and_one_guid_are_two_stories():
    first, second = entries_after([ITEM, replace(TWIN, guid=ITEM.guid)])
    assert first.story != second.story


@pytest.mark.parametrize(
    ("change", "gap", "is_fetched_again"),
    [
        ({}, 0, False),
        ({"guid": "2"}, 0, False),
        ({"categories": ("New",), "feed_title": "New"}, 0, False),
        ({"published": None, "updated": None}, 0, False),
        ({"summary": "New"}, 7200, True),
        ({"published": LATER}, 0, True),
        ({"published": "2021-03-17T09:00:00+00:00"}, 7200, False),
        ({"updated": "2021-03-17T07:00:00+00:00"}, 0, True),
        ({"updated": "2021-03-17T09:00:00+00:00"}, 7200, False),
        ({"updated": "2021-03-17T10:00:00+00:00"}, 7200, True),
    ],
)
def test_the_update_rule(change, gap, is_fetched_again):
    new = changed(replace(ITEM, **change), fetched(changed(ITEM)), replace(FEED, min_update_gap=gap))
    assert (new.article == Article.DUE) == is_fetched_again
    assert new.chunks == ["Full text"]


@pytest.mark.parametrize(
    ("mode", "due"), [("auto", [True, False]), ("always", [True, True]), ("never", [False, False])]
)
def test_when_articles_are_fetched(mode, due):
    items = [ITEM, replace(ITEM, content="Whole")]
    assert [changed(item, feed=replace(FEED, fetch_articles=mode)).article == Article.DUE for item in items] == due


def test_an_article_is_no_revision_and_the_feeds_own_text_stays():
    entry = fetched(changed(replace(ITEM, content="Feed's text"), feed=replace(FEED, fetch_articles="always")))
    assert (entry.summary, entry.content, entry.revisions) == ("Teaser\n\nFeed's text", "Full text", [])


def test_an_item_that_comes_whole_ends_the_fetching_of_its_article():
    entry = changed(replace(ITEM, content="Whole"), fetched(changed(ITEM)))
    assert (entry.content, entry.article, entry.due_at) == ("Whole", Article.NOT_WANTED, None)
    assert [revision.content for revision in entry.revisions] == ["Full text"]


def test_an_entry_that_is_back_at_a_shared_link_keeps_its_own_article():
    first = fetched(changed(ITEM))
    stored = changes(FEED, [TWIN], Known([first]), SIZES, NOW).to_write
    assert changes(FEED, [TWIN, ITEM], Known(stored), SIZES, NOW).to_write == []


def test_a_new_headline_and_its_corrected_page_are_one_revision():
    first = fetched(changed(ITEM))
    second = fetched(changed(replace(ITEM, title="New"), first, now=NOW + 1), "Corrected", now=NOW + 2)
    assert second.revisions == [Revision("Title", "Full text", first.seen, "Teaser")]
    third = fetched(second, "Again", now=NOW + 3)
    assert third.revisions[1:] == [Revision("New", "Corrected", second.seen, "Teaser")]
    assert first.first_seen == third.first_seen == first.seen < second.seen < third.seen


def test_a_title_from_the_page_is_not_revised_by_the_feeds_wording():
    first = fetched(changed(ITEM), title="Own")
    second = fetched(changed(replace(ITEM, author="Desk"), first, now=NOW + 1), title="Own", now=NOW + 2)
    assert (second.title, second.revisions, second.seen) == ("Own", [], first.seen)


def test_a_feed_that_turns_back_and_forth_does_not_grow_for_ever():
    [entry] = entries_after(*[[ITEM], [replace(ITEM, summary="Other")]] * 30)
    assert len(entry.revisions) <= 20
    assert {revision.content for revision in entry.revisions} == {"Teaser", "Other"}


def test_a_dead_article_is_tried_ever_more_rarely():
    entry, waits = changed(ITEM), []
    for _ in range(30):
        entry = after_failure(entry, "404", now=0)
        waits.append(entry.retry_at)
    assert waits[:10] == [0] * 9 + [3600]
    assert waits[-1] == 7 * 86400


def test_only_a_fresh_article_is_rechecked_and_missed_times_are_not_made_up():
    entry = fetched(changed(ITEM))
    assert next_recheck(entry, FEED.recheck) == NOW + 3600
    assert next_recheck(as_unchanged(entry, NOW + 7 * 3600), FEED.recheck) == NOW + 86400
    assert next_recheck(as_unchanged(entry, NOW + 86400), FEED.recheck) is None
    assert next_recheck(entry, ()) is None
    late = NOW + 3 * 86400
    assert next_recheck(fetched(changed(ITEM, now=late), now=late), FEED.recheck) is None


def copy(key, seen, *texts, summary=""):
    revisions = [Revision(content=text) for text in texts[:-1]]
    return Entry(key=key, seen=f"2021-03-0{seen}", content=texts[-1], summary=summary, revisions=revisions)


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(copy("stale", 1, "v1"), id="never corrected"),
        pytest.param(copy("slow", 9, "v1"), id="brought late"),
        pytest.param(copy("slow", 9, "v1", "v2"), id="corrected late"),
        pytest.param(copy("teaser", 9, "v", summary="v"), id="a teaser"),
    ],
)
def test_the_newest_text_of_a_story(other):
    newest = copy("a", 5, "v1", "v2", "v3")
    assert newest_of([other, newest]) is newest
    unheard_of = copy("b", 6, "v4")
    assert newest_of([other, unheard_of, newest]) is unheard_of
