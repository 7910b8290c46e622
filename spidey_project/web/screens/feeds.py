"""The feeds: their health, and adding, importing, exporting, polling and removing them."""

import asyncio
import time
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response, UploadFile

from spidey_project.crawls.status import live_workers
from spidey_project.errors import SpideyError, StoreError, UsageError, shortened
from spidey_project.feed_finder import await_feeds_at
from spidey_project.feeds import pruning, subscriptions
from spidey_project.feeds.config import FeedsConfig, feed_url
from spidey_project.feeds.config_files import feed_list
from spidey_project.feeds.discovery import Found
from spidey_project.feeds.health import FeedState, feed_health, feed_states
from spidey_project.feeds.opml import write_opml
from spidey_project.options import values
from spidey_project.options.inputs import text_of
from spidey_project.store.base import Role
from spidey_project.web.limits import MOST_CHARACTERS
from spidey_project.web.rendering import Form, Offset, Paged, path_with, render, see_other
from spidey_project.web.service import Served, Service
from spidey_project.wording import counted

router = APIRouter()

_FEEDS = 100
_MOST_IMPORTED = 20_000


@router.get("/feeds")
def feeds_page(
    request: Request,
    service: Served,
    added: Offset = 0,
    known: Offset = 0,
    left_out: Offset = 0,
    offset: Offset = 0,
) -> Response:
    """The three counts tell what a form has just done."""
    told = {
        f"Subscribed to {counted(added, 'feed')}.": added,
        f"Already subscribed to {counted(known, 'feed')}.": known,
        f"Left out {counted(left_out, 'feed')} whose address is no http or https URL.": left_out,
    }
    return _page(request, service, offset, outcome=" ".join(sentence for sentence, count in told.items() if count))


def _page(request: Request, service: Service, offset: int = 0, outcome: str = "", **refused: str) -> Response:
    """`refused` has the `field` that could not be used, the `error`, and what was `typed`."""
    feeds = feed_health(service.store)
    feeds.sort(key=lambda feed: (not feed["last_error"], not feed["subscribed"], (feed["title"] or "").casefold()))
    roles = {worker.role for worker in live_workers(service.store)}
    if Role.POLLER in roles:
        polled = {feed["url"] for feed in feeds if feed["subscribed"]}
    else:
        polled = set(service.store.entries.subscriptions()) if service.polls or Role.STAND_IN_POLLER in roles else set()
    return render(
        request,
        "feeds.html",
        422 if refused else 200,
        feeds=feeds,
        paged=Paged.of(request, feeds[offset:], offset, _FEEDS),
        offset=offset,
        polled=polled,
        pending=subscriptions.pending_polls(service.store),
        outcome=outcome,
        refused=refused,
    )


@router.post("/feeds")
async def add(request: Request, service: Served, fields: Form) -> Response:
    """It takes a URL and nothing else: the command's file names would be the server's."""
    typed = fields.get("url", "")
    try:
        url = values.named("Address", feed_url, typed[:MOST_CHARACTERS])
        subscriptions.check_no_password(url)
        feed = service.feeds_config.feed(url, public_only=service.public_only)
        found = await await_feeds_at(feed, service.feeds_config, service.settings)
        return await asyncio.to_thread(_subscribe, service, found)
    except StoreError:
        raise
    except SpideyError as error:
        refused = {"field": "url", "error": shortened(str(error)), "typed": shortened(typed, 10_000)}
        return await asyncio.to_thread(_page, request, service, 0, "", **refused)


@router.post("/feeds/import")
def import_list(request: Request, service: Served, file: UploadFile) -> Response:
    name = shortened(file.filename or "The file", 100)
    left_out: list[str] = []
    try:
        feeds = feed_list(text_of(file.file.read(), name), name, left_out.append)
        if len(feeds) > _MOST_IMPORTED:
            raise UsageError(f"{name}: it has more than {_MOST_IMPORTED:,} feeds")
        return _subscribe(service, Found(feeds, []), len(left_out))
    except UsageError as error:
        return _page(request, service, field="file", error=shortened(str(error)), typed="")


def _subscribe(service: Service, found: Found, left_out: int = 0) -> Response:
    feeds = found.feeds
    added = len(subscriptions.subscribe(service.store, feeds, public_only=service.public_only or found.public_only))
    return see_other(path_with("/feeds", added=added, known=len(feeds) - added, left_out=left_out))


@router.get("/feeds/export")
def export(service: Served) -> Response:
    opml = write_opml(subscriptions.outlines(service.store, FeedsConfig()))
    name = f"spidey-{time.strftime('%Y-%m-%d', time.gmtime())}-feeds.opml"
    return Response(opml, media_type="text/x-opml", headers={"Content-Disposition": f'attachment; filename="{name}"'})


@router.post("/feeds/poll")
def poll(service: Served, fields: Form) -> Response:
    """With no `url`, every feed is asked for."""
    urls = [url for url in feed_states(service.store) if fields.get("url", url) == url]
    subscriptions.request_polls(service.store, urls)
    return see_other("/feeds")


@router.get("/feeds/remove")
def removal_page(url: str, request: Request, service: Served) -> Response:
    is_listed = bool(feed_states(service.store).get(url, FeedState()).config)
    return render(request, "feed_removal.html", feed=_feed(service, url), is_listed=is_listed)


@router.post("/feeds/remove")
def remove(service: Served, fields: Form) -> Response:
    url = _feed(service, fields.get("url", ""))["url"]
    pruning.remove(service.store, service.search, url, purges="purge" in fields)
    return see_other("/feeds")


def _feed(service: Service, url: str) -> dict[str, Any]:
    for feed in feed_health(service.store):
        if feed["url"] == url:
            return feed
    raise HTTPException(404, "There is no such feed. It may have been removed.")
