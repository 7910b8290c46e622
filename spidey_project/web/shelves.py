"""Which stories a news screen is about, and the list of folders with their unread counts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, NamedTuple

from fastapi import Depends, HTTPException

from spidey_project.news.feeds.folders import WITHIN, lineage
from spidey_project.news.feeds.health import feed_folders
from spidey_project.news.reading.saved_searches import SavedSearch, saved_searches
from spidey_project.store.base import Marks, Selection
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
    folders = feed_folders(service.store)
    unread = _unread_stories(service.store.marks, folders)
    opened = folders.get(current.feed, current.folder)

    def feeds_in(folder: str, depth: int) -> list[ShelfLink]:
        feeds = [Shelf(feed=url) for url in titles if folders.get(url, "") == folder]
        shown = [each for each in feeds if folder or unread[each] or each.feed == current.feed]
        return [ShelfLink(titles[each.feed], each, unread[each], depth) for each in shown[:_MOST_FEEDS]]

    links = [ShelfLink("All stories", Shelf(), unread[Shelf()])]
    every_folder = {each for folder in folders.values() for each in lineage(folder)}
    for folder in sorted(every_folder, key=lambda folder: (folder.casefold().split(WITHIN), folder)):
        *outer, name = folder.split(WITHIN)
        links.append(ShelfLink(name, Shelf(folder=folder), unread[Shelf(folder=folder)], len(outer)))
        if folder == opened:
            links += feeds_in(folder, len(outer) + 1)
    for name in saved_searches(service.store):
        waiting = Selection(keys=service.search_folders.known_keys(name) or [], is_read=False)
        links.append(ShelfLink(name, Shelf(search=name), len(service.store.marks.listed(waiting, MOST_STORIES))))
    return links + feeds_in("", 0)


def _unread_stories(marks: Marks, folders: Mapping[str, str]) -> Counter[Shelf]:
    """A story counts once on each shelf that lists it, however many of the shelf's feeds carry it."""

    def shelves_of(feed: str) -> list[Shelf]:
        return [Shelf(), Shelf(feed=feed), *(Shelf(folder=each) for each in lineage(folders.get(feed, "")))]

    unread: Counter[Shelf] = Counter()
    for feed, count in marks.unread().items():
        unread.update(dict.fromkeys(shelves_of(feed), count))
    for feeds, stories in Counter(map(tuple, marks.unread_copies())).items():
        for shelf, copies in Counter(shelf for feed in feeds for shelf in shelves_of(feed)).items():
            unread[shelf] -= stories * (copies - 1)
    return unread
