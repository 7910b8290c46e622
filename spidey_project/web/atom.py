"""A search as an Atom feed."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from spidey_project.base.net.urls import WEB_SCHEMES
from spidey_project.base.wording import printable
from spidey_project.news.search.hits import Hit
from spidey_project.store.entries import Entry

# Atom requires a date, and one that stays the same keeps readers from showing an entry again.
_UNKNOWN_DATE = "1970-01-01T00:00:00+00:00"


def atom_feed(query: str, url: str, hits: Sequence[Hit]) -> bytes:
    """`url` is the feed's own."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, "id", url)
    _add(feed, "title", f"Spidey: {query.strip() or 'newest entries'}")
    _add(feed, "updated", max((_updated(hit.entry) for hit in hits), default=_UNKNOWN_DATE))
    _add(feed, "link", rel="self", href=url)
    _add(SubElement(feed, "author"), "name", "Spidey")
    feed.extend(map(_item, hits))
    return bytes(tostring(feed, encoding="utf-8", xml_declaration=True))


def _item(hit: Hit) -> Element:
    entry = hit.entry
    item = Element("entry")
    _add(item, "id", f"urn:spidey:story:{entry.story}")
    _add(item, "title", hit.title or entry.url)
    _add(item, "updated", _updated(entry))
    if entry.published:
        _add(item, "published", entry.published)
    if entry.url.startswith(WEB_SCHEMES):
        _add(item, "link", href=entry.url)
    if entry.author:
        _add(SubElement(item, "author"), "name", entry.author)
    _add(item, "content", hit.snippet.html, type="html")
    return item


def _updated(entry: Entry) -> str:
    revised = entry.seen if entry.revisions else None
    return revised or entry.updated or entry.published or entry.seen or _UNKNOWN_DATE


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> None:
    SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()}).text = printable(text)
