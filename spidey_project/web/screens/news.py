"""The newest stories, and the reader."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from fastapi import APIRouter, HTTPException, Request, Response
from markupsafe import Markup

from spidey_project.base.errors import ForbiddenError
from spidey_project.news.feeds.diffs import changed_lines
from spidey_project.news.feeds.health import feed_names, feed_titles
from spidey_project.news.feeds.revisions import current_text
from spidey_project.news.feeds.sanitising import picture_hosts, sanitised
from spidey_project.news.reading.stories import list_stories, neighbour
from spidey_project.news.search.stories import story_of
from spidey_project.store.base import END, Mark, Selection
from spidey_project.web.guards import CONTENT_POLICY
from spidey_project.web.rendering import Form, Offset, Paged, own_path, path_with, render, see_other
from spidey_project.web.service import Served
from spidey_project.web.shelves import Shelved, shelf_links

router = APIRouter()

_STORIES = 20
_CHANGES = 5


@router.get("/news")
def news(request: Request, service: Served, shelf: Shelved, offset: Offset = 0, after: str = "") -> Response:
    # Before the list, so that "Mark all as read" spares a story that arrives meanwhile.
    store, now = service.store, service.store.now()
    listed = list_stories(store, shelf.selection(service), _STORIES + 1, offset, after or None)
    stories = Paged.of(request, listed, offset, _STORIES)
    if shelf.show:
        # Stories leave such a list as they are marked, so an offset would skip some.
        following = stories.next and path_with("/news", **shelf.query, after=stories.items[-1].key)
        stories = Paged(stories.items, path_with("/news", **shelf.query) if after else None, following)
    names = feed_names(store)
    titles = feed_titles(store, names)
    return render(
        request,
        "news.html",
        stories=stories,
        shelf=shelf,
        links=shelf_links(service, shelf, titles),
        current=replace(shelf, show=""),
        saved=shelf.saved(service) if shelf.search else None,
        names=names,
        titles=titles,
        now=now,
    )


@router.post("/news/read")
def read_all(service: Served, shelf: Shelved, before: float) -> Response:
    service.store.marks.set(shelf.selection(service)._replace(is_read=False), before, is_read=True)
    return see_other(path_with("/news", **shelf.query))


@router.post("/story/mark")
def mark(key: str, service: Served, fields: Form) -> Response:
    """Without a page to go `back` to, as from the script, it answers nothing."""
    changed = {name: fields[name] == "true" for name in Mark._fields if name in fields}
    if not changed:
        raise HTTPException(422, "Give is_read or is_starred.")
    service.store.marks.set(Selection(keys=[key]), END, **changed)
    return see_other(own_path(fields["back"])) if "back" in fields else Response(status_code=204)


@router.get("/story")
def story(
    key: str, request: Request, service: Served, shelf: Shelved, pictures: bool = False, offset: Offset = 0
) -> Response:
    """Opening a story marks it as read, but asking for more of one that is open does not."""
    store = service.store
    entry = store.entries.get([key]).get(key)
    if entry is None:
        raise HTTPException(404, "There is no such story. It may have been pruned.")
    if not (pictures or offset):
        # A store that may only be read still shows its stories.
        with suppress(ForbiddenError):
            store.marks.set(Selection(keys=[key]), is_read=True)
    found = story_of(entry, store.entries)
    entry = found.current
    entry = replace(entry, feed_title=feed_names(store).get(entry.feed) or entry.feed_title)
    newest_first = list(pairwise([*entry.revisions, current_text(entry)]))[::-1]
    # Again, since an import may have brought any markup.
    html = sanitised(entry.html, entry.url)
    selection = shelf.selection(service)
    response = render(
        request,
        "story.html",
        key=key,
        entry=entry,
        summary=found.summary,
        html=Markup(html if pictures else sanitised(html, entry.url, with_pictures=False)),
        picture_hosts=[] if pictures else picture_hosts(html),
        mark=store.marks.get([key]).get(key),
        shelf=shelf,
        older=neighbour(store, selection, found.carrier, backwards=False),
        # The story that led here is read by now.
        newer=neighbour(store, selection._replace(is_read=None), found.carrier, backwards=True),
        changes=Paged.of(request, newest_first[offset:], offset, _CHANGES),
        diff=changed_lines,
    )
    if pictures:
        response.headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; img-src 'self' http: https:"
    return response
