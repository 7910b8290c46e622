"""Completing the document of a page that a browser has rendered."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from spidey_project.base.net.routes import is_route, page_of_link, with_query_as_anchor
from spidey_project.base.net.urls import without_fragment
from spidey_project.readers.documents import Document, Reference, References, Sign, distinct


class Rendering(NamedTuple):
    """What a browser learnt of a page that its HTML does not show."""

    # What the page asked for and could not have, in the order of the URLs.
    failed: Sequence[str] = ()
    # Where a script or a refresh tried to take the visitor.
    leaves_to: str = ""
    # Whether it went without a script or data that a visitor might have had.
    has_gaps: bool = False
    has_query_anchors: bool = False


def complete(
    document: Document, served: Document, rendering: Rendering, url: str, is_in_scope: Callable[[str], bool]
) -> None:
    """Add the routes and what the browser learnt. `served` is the document as it was before any script ran."""
    references = list(document.references)
    if rendering.has_query_anchors:
        document.routes = list(map(with_query_as_anchor, document.routes))
        references = [each._replace(url=with_query_as_anchor(each.url)) for each in references]
    known = {each.url for each in references}
    learnt = [link for link in (rendering.leaves_to, *rendering.failed) if link]
    references += [Reference(link, "", None) for link in learnt if link not in known]
    references = _with_source_lines(references, list(served.references))
    document.refresh_to = document.refresh_to or rendering.leaves_to
    document.forwards_to = document.forwards_to or rendering.leaves_to
    if document.routes:
        document.signs = [sign for sign in document.signs if sign not in (Sign.SCRIPT_ONLY, Sign.BLANK)]
    if is_route(url):
        references = [each for each in references if not _is_within_route(each, url, document)]
    document.references = References.of(references)
    if rendering.has_gaps:
        document.anchors = None

    unsafe = set(document.unsafe_links)
    added = [link for link in map(without_fragment, learnt) if link not in unsafe]
    routes = [route for route in map(page_of_link, [*document.routes, *learnt]) if "#" in route and is_in_scope(route)]
    document.links = distinct(document.links, added, routes)


def _is_within_route(reference: Reference, route: str, document: Document) -> bool:
    """Whether it is a plain `#anchor` that the route has, which would be looked for on the first page."""
    url, _, anchor = reference.url.partition("#")
    return url == without_fragment(route) and bool(anchor) and unquote(anchor) in (document.anchors or ())


def _with_source_lines(rendered: list[Reference], served: list[Reference]) -> list[Reference]:
    """A link has the line of its like in the source. If it could be any of several, it has none."""
    likes: dict[int, Reference] = {}
    for likeness in (_url, _url_and_text):
        sources = _places(served, likeness)
        for key, places in _places(rendered, likeness).items():
            is_certain = len(sources[key]) == len(places) == 1
            # Links that differ in nothing but their lines can't be mistaken for each other.
            if is_certain or (likeness is _url_and_text and len(sources[key]) <= len(places)):
                likes |= {place: served[source] for place, source in zip(places, sources[key], strict=False)}
    found = (likes.get(place, Reference("", "", None)) for place in range(len(rendered)))
    return [each._replace(line=like.line, column=like.column) for each, like in zip(rendered, found, strict=True)]


def _places(references: Iterable[Reference], likeness: Callable[[Reference], Hashable]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for place, reference in enumerate(references):
        places[likeness(reference)].append(place)
    return places


def _url(reference: Reference) -> Hashable:
    return reference.url


def _url_and_text(reference: Reference) -> Hashable:
    return reference.url, reference.text
