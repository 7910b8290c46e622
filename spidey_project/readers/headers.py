"""What a response's headers say of a page, in the forms that its `<meta>` and `<link>` elements share."""

import re
from collections.abc import Iterable

from spidey_project.base.net.responses import Headers
from spidey_project.base.net.urls import without_fragment
from spidey_project.readers.documents import Document, Markup, Part, Reference
from spidey_project.readers.resolving import Resolver, resolved

_LONGEST_TEXT = 1000
NOINDEX = re.compile(r"\bnoindex\b|(^|,)\s*none\s*(,|$)", re.IGNORECASE)
# RFC 8288: a URL in angle brackets, and parameters that may quote a comma.
_LINK_HEADER = re.compile(r'<([^<>]*+)>((?:"[^"]*+"|[^,"<])*+)')
_RELATIONS = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]*))', re.IGNORECASE)
_ASSET_RELATIONS = frozenset(
    """apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image icon manifest mask-icon modulepreload
    preload stylesheet""".split()  # noqa: SIM905
)
# What a browser loads, or a visitor is led to by a browser, a feed reader or a search engine.
_VISITED_RELATIONS = _ASSET_RELATIONS | {"alternate", "canonical", "next", "prefetch", "prerender", "prev", "search"}
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)
# Up to ten seconds. A later refresh is no redirect: it may lead to the login when a session has run out.
_SOON = re.compile(r"0*(?:10|\d)?(?:\.[\d.]*)?[\s;,]")


def read_headers(document: Document, url: str, headers: Headers, parts: Part) -> None:
    document.language = document.language or tidy(headers.get("content-language"))
    if NOINDEX.search(headers.get("x-robots-tag", "")):
        document.markup = document.markup._replace(is_noindex=True)
    for href, parameters in _LINK_HEADER.findall(headers.get("link", "")):
        match = _RELATIONS.search(parameters)
        rel = (match[1] or match[2] or "").lower() if match else ""
        relations = set(rel.split())
        if "canonical" in relations:
            document.markup = with_canonicals(document.markup, [href], Resolver(url, "utf-8"))
        if Part.MORE_LINKS in parts and has_visited_relation(relations):
            references = resolved([Reference(href, "the Link header", None, rel=rel)], url)
            document.add_references(references, parts, are_assets=has_asset_relation(relations))
    refresh = headers.get("refresh")
    if refresh and Part.MORE_LINKS in parts and (href := refresh_href(refresh)):
        references = resolved([Reference(href, "the Refresh header", None)], url)
        document.add_references(references, parts)
        if references and references[0].valid:
            document.refresh_to = references[0].url
            if without_fragment(document.refresh_to) != url:
                document.markup = document.markup._replace(is_signpost=True)
            if is_soon(refresh):
                document.forwards_to = references[0].url


def with_canonicals(markup: Markup, hrefs: list[str], resolver: Resolver) -> Markup:
    urls = dict(zip(hrefs, map(resolver.url, hrefs), strict=True))
    canonicals = dict.fromkeys([*markup.canonicals, *(without_fragment(url) for url in urls.values() if url)])
    invalid = next((tidy(href) for href, url in urls.items() if not url), markup.invalid_canonical)
    return markup._replace(canonicals=list(canonicals), invalid_canonical=invalid)


def tidy(text: str | None) -> str:
    return " ".join((text or "").split())[:_LONGEST_TEXT]


def insecure_among(url: str, loaded: Iterable[str | None]) -> list[str]:
    if not url.startswith("https://"):
        return []
    return [part for part in dict.fromkeys(loaded) if part and part.startswith("http://")]


def has_visited_relation(relations: set[str]) -> bool:
    return not _VISITED_RELATIONS.isdisjoint(relations)


def has_asset_relation(relations: set[str]) -> bool:
    return not _ASSET_RELATIONS.isdisjoint(relations)


def refresh_href(instruction: str) -> str:
    """Give the link in the content of a meta refresh or a Refresh header."""
    match = _REFRESH.match(instruction)
    target = match[1].strip() if match else ""
    if target.startswith(("'", '"')):
        return target[1:].partition(target[0])[0]
    return target


def is_soon(instruction: str) -> bool:
    return _SOON.match(instruction.lstrip()) is not None
