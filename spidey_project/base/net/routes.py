"""Routes: the fragments, such as `#/guide`, by which a script tells the pages of one document apart."""

from spidey_project.base.quirks import ANCHOR_QUERY

_ROUTE_STARTS = ("/", "!/")


def is_route(link: str) -> bool:
    return link.partition("#")[2].startswith(_ROUTE_STARTS)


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
    return anchor.removeprefix(ANCHOR_QUERY).partition("&")[0]


def with_query_as_anchor(link: str) -> str:
    """Mark an anchor that is written as a query with a second `#`, like any other route's."""
    if not is_route(link) or link.count("#") > 1:
        return link
    url, _, route = link.partition("#")
    return f"{url}#{route.replace(ANCHOR_QUERY, f'#{ANCHOR_QUERY}', 1)}"


def as_written(link: str) -> str:
    """Undo `with_query_as_anchor`."""
    return link.replace(f"#{ANCHOR_QUERY}", ANCHOR_QUERY) if is_route(link) else link
