"""Routes: the fragments, such as `#/guide`, by which a script tells the pages of one document apart."""

from collections.abc import Iterable
from contextlib import suppress

from spidey_project.base.net.urls import resolve

_ROUTE_STARTS = ("/", "!/")
# docsify writes an anchor as a query. A reference marks it with a second `#`, like any other route's.
_ANCHOR_QUERY = "?id="


def is_route(link: str) -> bool:
    return link.partition("#")[2].startswith(_ROUTE_STARTS)


def routes_among(hrefs: Iterable[str], base: str, encoding: str) -> list[str]:
    """Give the URLs of the links that have a route."""
    routes = []
    for href in dict.fromkeys(filter(is_route, hrefs)):
        with suppress(ValueError):
            routes.append(resolve(base, href, encoding))
    return list(filter(None, routes))


def page_of_link(link: str) -> str:
    """Give the link with its route, if it has one, and without its anchor."""
    url, _, fragment = link.partition("#")
    route = fragment.partition("#")[0]
    if not is_route(link) or route in _ROUTE_STARTS:
        return url
    return f"{url}#{route}"


def anchor_in_route(link: str) -> str:
    """Give the anchor that follows the link's route, as in `#/guide#setup`."""
    anchor = link.partition("#")[2].partition("#")[2]
    return anchor.removeprefix(_ANCHOR_QUERY).partition("&")[0]


def with_query_as_anchor(link: str) -> str:
    if not is_route(link) or link.count("#") > 1:
        return link
    url, _, route = link.partition("#")
    return f"{url}#{route.replace(_ANCHOR_QUERY, f'#{_ANCHOR_QUERY}', 1)}"


def as_written(link: str) -> str:
    """Undo `with_query_as_anchor`."""
    return link.replace(f"#{_ANCHOR_QUERY}", _ANCHOR_QUERY) if is_route(link) else link
