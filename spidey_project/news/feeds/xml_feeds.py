"""RSS and Atom, by way of feedparser."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urljoin

from spidey_project.base.net.urls import WEB_SCHEMES, origin_of
from spidey_project.news.feeds import dialects
from spidey_project.news.feeds.dates import parse_date
from spidey_project.news.feeds.items import Item, NotAFeedError, distinct_lines, enclosures_of, link_of, one_line
from spidey_project.news.feeds.markup import HtmlToText, escaped, html_text, html_title, markup_of, plain_text
from spidey_project.news.feeds.repair import repair_xml
from spidey_project.options.values import language_code

Fields = Mapping[str, Any]

_ROOT = re.compile(r"<(?:[\w.-]+:)?(?:rss|feed|RDF|channel)[\s>]")
_ADDRESS = re.compile(r"""https?://[^&?<>"'\]]*""")


def xml_items(text: str, url: str, language: str, to_text: HtmlToText) -> list[Item]:
    document = dialects.in_plain_dialect(feed_document(text))
    parsed = run_feedparser(document, url)
    reader = _Reader(parsed, url, document, language, to_text)
    return [reader.item(fields_of(entry)) for entry in parsed.entries]


def feed_document(text: str) -> str:
    root = _ROOT.search(text)
    if not root:
        raise NotAFeedError
    return repair_xml(text, root.start())


def run_feedparser(document: str, url: str) -> Any:
    import feedparser

    # A stream, because feedparser would open a string as a path or a URL.
    stream = io.BytesIO(document.encode(errors="replace"))
    headers = {"content-location": url, "content-type": "application/xml; charset=utf-8"}
    parsed = feedparser.parse(stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    if not parsed.entries and parsed.bozo:
        raise NotAFeedError
    return parsed


def fields_of(parsed: Any) -> Fields:
    """Return a plain dict, since feedparser's own answers for a missing key with another's value."""
    return dict(dict.items(parsed))


def written_addresses(document: str) -> set[str]:
    """Return the start of each web address in it."""
    return {address.rstrip() for address in _ADDRESS.findall(document)}


def permalink_of(fields: Fields, addresses: set[str]) -> str:
    """Return the guid if it stands so in the document. feedparser makes a link of one such as `7`."""
    guid: str = fields.get("id") or ""
    is_made_up = guid.startswith(WEB_SCHEMES) and _ADDRESS.findall(guid)[0].rstrip() not in addresses
    return "" if is_made_up else guid


class _Reader:
    """Makes items of one document's entries."""

    def __init__(self, parsed: Any, url: str, document: str, language: str, to_text: HtmlToText) -> None:
        self._feed = fields_of(parsed.feed)
        self._url = url
        self._addresses = written_addresses(document)
        self._language = language
        self._to_text = to_text
        self._feed_title = self._title(self._feed)
        # RSS has a managing editor there, who did not write the items.
        self._feed_author = self._author(self._feed) if parsed.version.startswith("atom") else ""

    def item(self, fields: Fields) -> Item:
        url = self._url
        permalink = permalink_of(fields, self._addresses)
        guid = fields.get("id") or ""
        texts = [(self._text(detail), detail) for detail in fields.get("content", ())]
        content, detail = max(texts, key=lambda each: len(each[0]), default=("", {}))
        # Content with no text may be a picture, which the summary goes with.
        shown = [detail] if content else [detail, fields.get("summary_detail") or {}]
        summary = self._text(fields.get("summary_detail"))
        if not (summary or content):
            # A video or an episode may have nothing else.
            summary = html_text(fields.get(dialects.CAPTION, ""), self._to_text)
        language = language_code(fields.get("title_detail", {}).get("language") or self._feed.get("language"))
        published = parse_date(fields.get("published"), self._language or language)
        updated = parse_date(fields.get("updated"), self._language or language)
        return Item(
            url=link_of(url, _page_link(fields), permalink),
            guid=permalink or guid.removeprefix(urljoin(url, ".")).removeprefix(origin_of(url)),
            title=self._title(fields),
            summary=summary,
            content=content,
            author=self._author(fields) or self._author(fields.get("source", {})) or self._feed_author,
            language=language,
            published=published or updated,
            updated=updated,
            feed_title=self._feed_title,
            categories=distinct_lines(tag.get("label") or tag.get("term") or "" for tag in fields.get("tags", ())),
            enclosures=enclosures_of(url, _files(fields)),
            html="".join(map(_markup, shown)),
            base=next((each["base"] for each in shown if each.get("base", url) != url), ""),
        )

    def _title(self, fields: Fields) -> str:
        detail = fields.get("title_detail", {})
        title = detail.get("value") or ""
        if not title:
            return html_title(fields.get(dialects.OTHER_TITLE, ""), self._to_text)
        if detail["type"] == "application/xhtml+xml":
            return one_line(html_text(title, self._to_text))
        if detail["type"] == "text/html":
            return html_title(title, self._to_text)
        return one_line(title)

    def _author(self, fields: Fields) -> str:
        names = [person.get("name") or "" for person in fields.get("authors", ())]
        if not any(names):
            names = [fields.get("author") or ""]
        return ", ".join(distinct_lines(self._to_text(name) for name in names))

    def _text(self, detail: Fields | None) -> str:
        if not detail:
            return ""
        kind = detail.get("type") or "text/plain"
        value = detail.get("value") or ""
        if not kind.startswith(("text/", "application/xhtml")):
            return ""
        if "html" in kind:
            return html_text(value, self._to_text)
        return plain_text(value, self._to_text)


def _markup(detail: Fields) -> str:
    """Plain text is escaped, so that a summary can stand beside a picture."""
    kind, value = detail.get("type") or "text/plain", detail.get("value") or ""
    if not kind.startswith(("text/", "application/xhtml")):
        return ""
    return markup_of(value, is_html="html" in kind) or escaped(value)


def _files(fields: Fields) -> Iterator[tuple[str, str, str]]:
    for link in fields.get("links", ()):
        if link.get("rel") == "enclosure":
            # feedparser gives this type to a link that has none.
            kind = link.get("type", "").replace("text/html", "")
            yield link.get("href", ""), kind, link.get("length", "")


def _page_link(fields: Fields) -> str:
    """Return the first alternate link to a web page, or else the first to anything, such as a PDF."""
    links = [link for link in fields.get("links", ()) if link.get("rel") == "alternate" and link.get("href")]
    links.sort(key=lambda link: "html" not in link.get("type", "").lower())
    return str(links[0]["href"]) if links else ""
