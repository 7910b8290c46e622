"""The newest stories, and the reader."""

from dataclasses import replace
from itertools import pairwise

from fastapi import APIRouter, HTTPException, Request, Response

from spidey_project.base.errors import SearchError
from spidey_project.news.feeds.diffs import changed_lines
from spidey_project.news.feeds.health import feed_names, feed_titles
from spidey_project.news.feeds.revisions import current_text
from spidey_project.news.search.base import Sort
from spidey_project.news.search.query import Filters
from spidey_project.news.search.stories import story_of
from spidey_project.web.rendering import Offset, Paged, render
from spidey_project.web.service import Served

router = APIRouter()

_STORIES = 20
_CHANGES = 5


@router.get("/news")
def news(request: Request, service: Served, feed: str = "", offset: Offset = 0) -> Response:
    hits, error = [], None
    try:
        hits = service.find("", Filters(feed=feed or None, feeds_only=True), _STORIES + 1, offset, Sort.DATE)
    except SearchError as failure:
        error = str(failure)
    names = feed_names(service.store)
    context = {"hits": Paged.of(request, hits, offset, _STORIES), "titles": feed_titles(service.store, names)}
    return render(request, "news.html", 503 if error else 200, names=names, error=error, **context)


@router.get("/story")
def story(key: str, request: Request, service: Served, offset: Offset = 0) -> Response:
    entry = service.store.entries.get([key]).get(key)
    if entry is None:
        raise HTTPException(404, "There is no such story. It may have been pruned.")
    found = story_of(entry, service.store.entries)
    entry = found.current
    entry = replace(entry, feed_title=feed_names(service.store).get(entry.feed) or entry.feed_title)
    newest_first = list(pairwise([*entry.revisions, current_text(entry)]))[::-1]
    changes = Paged.of(request, newest_first[offset:], offset, _CHANGES)
    return render(request, "story.html", entry=entry, summary=found.summary, changes=changes, diff=changed_lines)
