"""Whatever a feed does to its items, every text that it carried can be found again."""

from contextlib import closing
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from spidey_project.news.feeds.comparing import compare
from spidey_project.news.feeds.config import Feed
from spidey_project.news.feeds.items import Item
from spidey_project.news.search.query import Filters
from spidey_project.news.search.service import Search, open_index
from spidey_project.store import TEMPORARY_STORE, open_store

FEED, SIZES = Feed("http://news.test/rss"), (1800, 3600)
# An action, the item that it is done to, and whether a poll follows it.
STEP = st.tuples(st.sampled_from(["add", "edit", "retitle", "move", "drop"]), st.integers(0, 9), st.booleans())
GUIDS = {"own": str, "none": lambda number: "", "one": lambda number: "1"}
LINKS = {
    "own": lambda number: f"http://news.test/{number}",
    "none": lambda number: "",
    "few": lambda number: f"http://news.test/{number % 3}",
}


def documents(steps, guid, link):
    """Yield the feed's items at each poll."""
    items = []
    for number, (action, place, is_polled) in enumerate(steps):
        title, content = f"title{number}", f"text{number}"
        if action == "add" or not items:
            items.append(Item(link(number), guid(number), title, content=content))
        elif action == "drop":
            items.pop(place % len(items))
        else:
            change = {"edit": {"content": content}, "retitle": {"title": title}, "move": {"url": link(number)}}
            items[place % len(items)] = replace(items[place % len(items)], **change[action])
        if is_polled:
            yield list(items)
    yield items


@settings(max_examples=150)
@given(st.lists(STEP, min_size=5, max_size=25), st.sampled_from(list(GUIDS)), st.sampled_from(list(LINKS)))
def test_every_text_is_found_again_and_good_guids_give_one_entry_each(steps, guids, links):
    polls = list(documents(steps, GUIDS[guids], LINKS[links]))
    carried = {item for items in polls for item in items}
    with closing(open_store(TEMPORARY_STORE)) as store, closing(open_index(None, store, TEMPORARY_STORE)) as index:
        search = Search(store, index)
        for items in polls:
            store.entries.put(compare(store, FEED, items, SIZES).to_write)
            assert compare(store, FEED, items, SIZES).to_write == []
            search.catch_up()
        for item in carried:
            filters = Filters(all_revisions=item not in polls[-1])
            hits = search.find(f"{item.title} {item.content}", filters, 10)
            texts = {(text.title, text.content) for hit in hits for text in (hit.entry, *hit.entry.revisions)}
            assert (item.title, item.content) in texts
        if guids == "own":
            assert sorted(entry.guid for entry in store.entries.all()) == sorted({item.guid for item in carried})
