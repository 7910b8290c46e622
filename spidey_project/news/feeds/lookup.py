"""Finding the entry that a user names."""

from collections import defaultdict
from contextlib import suppress

from spidey_project.base.net.urls import start_url
from spidey_project.news.feeds.items import link_of
from spidey_project.news.search.stories import story_of
from spidey_project.store.base import Entries
from spidey_project.store.entries import Entry, newest_of


def stories_at(entries: Entries, name: str) -> list[Entry]:
    """Return the entry with this key, or else the newest text of each story at this URL, the latest story first."""
    name = name.strip().encode(errors="replace").decode()
    by_key = entries.get([name])
    if by_key:
        return [story_of(by_key[name], entries).current]
    stories: defaultdict[str, list[Entry]] = defaultdict(list)
    for url in filter(None, _spellings(name)):
        for entry in entries.at([url]):
            stories[entry.story].append(entry)
        if stories:
            break
    newest = [newest_of(copies) for copies in stories.values()]
    return sorted(newest, key=lambda entry: (entry.first_seen or "", entry.published or ""), reverse=True)


def _spellings(text: str) -> list[str]:
    """Return a URL as it was typed, as a feed's link is stored, and as it may be without a browser's changes."""
    spellings = [text]
    with suppress(ValueError):
        url = start_url(text)
        spellings += [link_of(url, text), url, url.removesuffix("/"), f"{url}/"]
    return spellings
