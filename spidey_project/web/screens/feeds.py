"""The feeds: their health, and adding, importing, exporting, polling, editing and removing them."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response, UploadFile

from spidey_project.base.errors import SpideyError, StoreError, UsageError, shortened
from spidey_project.base.wording import counted
from spidey_project.crawls.status import live_workers
from spidey_project.news.feeds import pruning, subscriptions
from spidey_project.news.feeds.config import FeedsConfig, feed_url
from spidey_project.news.feeds.config_files import feed_list
from spidey_project.news.feeds.health import FeedState, feed_folders, feed_health, feed_states
from spidey_project.news.feeds.opml import Found, write_opml
from spidey_project.news.finder import await_feeds_at
from spidey_project.options import values
from spidey_project.options.inputs import text_of
from spidey_project.store.base import Role
from spidey_project.store.entries import digest_of
from spidey_project.web.limits import MOST_CHARACTERS
from spidey_project.web.rendering import Form, Offset, Paged, path_with, render, see_other
from spidey_project.web.service import Served, Service

router = APIRouter()

_FEEDS = 100
_MOST_IMPORTED = 20_000
_LONGEST_NAME = 200


@router.get("/feeds")
def feeds_page(request: Request, service: Served, added: Offset = 0, known: Offset = 0, offset: Offset = 0) -> Response:
    """The two counts tell what a form has just done."""
    return _page(request, service, offset, _outcome(added, known))


def _outcome(added: int, known: int) -> list[str]:
    told = {
        f"Subscribed to {counted(added, 'feed')}.": added,
        f"Already subscribed to {counted(known, 'feed')}.": known,
    }
    return [sentence for sentence, count in told.items() if count]


def _page(request: Request, service: Service, offset: int = 0, outcome: Sequence[str] = (), **refused: str) -> Response:
    """`refused` has the `field` that could not be used, the `error`, and what was `typed`."""
    feeds = feed_health(service.store)
    feeds.sort(key=lambda feed: (not feed["last_error"], not feed["subscribed"], (feed["title"] or "").casefold()))
    roles = {worker.role for worker in live_workers(service.store)}
    if Role.POLLER in roles:
        polled = {feed["url"] for feed in feeds if feed["subscribed"]}
    else:
        polled = set(service.store.entries.subscriptions()) if service.polls or Role.STAND_IN_POLLER in roles else set()
    waiting = {url for url, state in feed_states(service.store).items() if state.not_before > time.time()}
    return render(
        request,
        "feeds.html",
        422 if refused else 200,
        feeds=feeds,
        paged=Paged.of(request, feeds[offset:], offset, _FEEDS),
        offset=offset,
        polled=polled,
        editable=service.store.entries.subscriptions(),
        anchor=_anchor,
        pending=subscriptions.pending_polls(service.store).keys() - waiting,
        waiting=waiting,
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
        return await asyncio.to_thread(_subscribe, request, service, found)
    except StoreError:
        raise
    except SpideyError as error:
        refused = {"field": "url", "error": shortened(str(error)), "typed": shortened(typed, 10_000)}
        return await asyncio.to_thread(_page, request, service, 0, (), **refused)


@router.post("/feeds/import")
def import_list(request: Request, service: Served, file: UploadFile) -> Response:
    name = shortened(file.filename or "The file", 100)
    try:
        found = feed_list(text_of(file.file.read(), name), name)
        if len(found.feeds) > _MOST_IMPORTED:
            raise UsageError(f"{name}: it has more than {_MOST_IMPORTED:,} feeds")
        return _subscribe(request, service, found)
    except UsageError as error:
        return _page(request, service, field="file", error=shortened(str(error)), typed="")


def _subscribe(request: Request, service: Service, found: Found) -> Response:
    found = found._replace(public_only=service.public_only or found.public_only)
    new, known, left_out = subscriptions.subscribe(service.store, found)
    if not left_out:
        return see_other(path_with("/feeds", added=len(new), known=len(known)))
    told = [f"Left out {counted(len(left_out), 'feed')}:", *map(shortened, left_out[:_FEEDS])]
    return _page(request, service, outcome=_outcome(len(new), len(known)) + told)


@router.get("/feeds/export")
def export(service: Served) -> Response:
    opml = write_opml(subscriptions.outlines(service.store, FeedsConfig()))
    name = f"spidey-{time.strftime('%Y-%m-%d', time.gmtime())}-feeds.opml"
    return Response(opml, media_type="text/x-opml", headers={"Content-Disposition": f'attachment; filename="{name}"'})


@router.post("/feeds/poll")
def poll(service: Served, fields: Form, offset: Offset = 0) -> Response:
    """With no `url`, every feed is asked for."""
    urls = [url for url in feed_states(service.store) if fields.get("url", url) == url]
    subscriptions.request_polls(service.store, urls)
    return _back_to(fields.get("url", ""), offset)


def _back_to(url: str, offset: int) -> Response:
    return see_other(path_with("/feeds", offset=offset) + (f"#{_anchor(url)}" if url else ""))


def _anchor(url: str) -> str:
    return f"feed-{digest_of(url)[:8]}"


@router.get("/feeds/edit")
def edit_page(url: str, request: Request, service: Served, offset: Offset = 0) -> Response:
    typed = service.store.entries.subscriptions().get(url, {})
    return _edit_form(request, service, _feed(service, url), typed, {}, offset)


@router.post("/feeds/edit")
def edit(request: Request, service: Served, fields: Form, offset: Offset = 0) -> Response:
    feed, lang = _feed(service, fields.get("url", "")), fields.get("lang", "").strip()
    try:
        lang = lang and values.named("Language", values.language, lang)
    except UsageError as error:
        return _edit_form(request, service, feed, fields, {"lang": str(error)}, offset)
    subscriptions.edit(
        service.store, feed["url"], fields.get("title", "")[:_LONGEST_NAME], lang, fields.get("folder", "")
    )
    return _back_to(feed["url"], offset)


@router.get("/feeds/remove")
def removal_page(url: str, request: Request, service: Served, offset: Offset = 0) -> Response:
    is_listed = bool(feed_states(service.store).get(url, FeedState()).config)
    return render(request, "feed_removal.html", feed=_feed(service, url), is_listed=is_listed, offset=offset)


@router.post("/feeds/remove")
def remove(service: Served, fields: Form, offset: Offset = 0) -> Response:
    url = _feed(service, fields.get("url", ""))["url"]
    pruning.remove(service.store, service.search, url, purges="purge" in fields)
    return _back_to("", offset)


def _edit_form(
    request: Request, service: Service, feed: dict[str, Any], typed: dict[str, Any], errors: dict[str, str], offset: int
) -> Response:
    folders = sorted(set(feed_folders(service.store).values()), key=str.casefold)
    status = 422 if errors else 200
    return render(
        request, "feed_edit.html", status, feed=feed, typed=typed, errors=errors, offset=offset, folders=folders
    )


def _feed(service: Service, url: str) -> dict[str, Any]:
    for feed in feed_health(service.store):
        if feed["url"] == url:
            return feed
    raise HTTPException(404, "There is no such feed. It may have been removed.")
