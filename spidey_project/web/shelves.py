"""Which stories a news screen is about, and the list of folders with their unread counts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, NamedTuple

from fastapi import Depends, HTTPException

from spidey_project.news.feeds.folders import WITHIN, lineage
from spidey_project.news.feeds.health import feed_folders
from spidey_project.news.reading.saved_searches import SavedSearch, saved_searches
from spidey_project.store.base import Selection
from spidey_project.web.search_folders import MOST_STORIES
from spidey_project.web.service import Service

_MOST_FEEDS = 50


@dataclass(frozen=True)
class Shelf:
    """It is read from a query, and passed on in every link."""

    feed: str = ""
    folder: str = ""
    search: str = ""
    # `unread`, `starred`, or nothing for all.
    show: str = ""

    @property
    def query(self) -> dict[str, str]:
        return asdict(self)

    def saved(self, service: Service) -> SavedSearch:
        saved = saved_searches(service.store).get(self.search)
        if saved is None:
            raise HTTPException(404, "There is no such saved search. It may have been deleted.")
        return saved

    def selection(self, service: Service) -> Selection:
        shown = Selection(is_read=False if self.show == "unread" else None, is_starred=self.show == "starred" or None)
        if self.feed:
            return shown._replace(feeds=[self.feed])
        if self.search:
            return shown._replace(keys=service.keys_of(self.saved(service)))
        if self.folder:
            folders = feed_folders(service.store)
            return shown._replace(feeds=[url for url, folder in folders.items() if self.folder in lineage(folder)])
        return shown


Shelved = Annotated[Shelf, Depends()]


class ShelfLink(NamedTuple):
    name: str
    shelf: Shelf
    unread: int
    depth: int = 0


def shelf_links(service: Service, current: Shelf, titles: Mapping[str, str]) -> list[ShelfLink]:
    """List the folders, the feeds of the one that is open, the saved searches, and the other feeds that have news."""
    unread, folders = service.store.marks.unread(), feed_folders(service.store)
    in_folder: Counter[str] = Counter()
    for url, folder in folders.items():
        in_folder.update(dict.fromkeys(lineage(folder), unread.get(url, 0)))
    opened = folders.get(current.feed, current.folder)

    def feeds_in(folder: str, depth: int) -> list[ShelfLink]:
        urls = [
            url for url in titles if folders.get(url, "") == folder and (folder or url in unread or url == current.feed)
        ]
        return [ShelfLink(titles[url], Shelf(feed=url), unread.get(url, 0), depth) for url in urls[:_MOST_FEEDS]]

    links = [ShelfLink("All stories", Shelf(), sum(unread.values()))]
    for folder in sorted(in_folder, key=lambda folder: folder.casefold().split(WITHIN)):
        *outer, name = folder.split(WITHIN)
        links.append(ShelfLink(name, Shelf(folder=folder), in_folder[folder], len(outer)))
        if folder == opened:
            links += feeds_in(folder, len(outer) + 1)
    for name in saved_searches(service.store):
        waiting = Selection(keys=service.search_folders.known_keys(name) or [], is_read=False)
        links.append(ShelfLink(name, Shelf(search=name), len(service.store.marks.listed(waiting, MOST_STORIES))))
    return links + feeds_in("", 0)
