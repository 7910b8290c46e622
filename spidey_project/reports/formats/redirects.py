"""_redirects: the sure moves, in the form that Netlify and Cloudflare Pages read."""

from collections.abc import Iterator
from urllib.parse import quote, unquote

from spidey_project.base.net.urls import is_file, top_of
from spidey_project.plan.folders import Folders, is_markdown
from spidey_project.reports.model import Report


def render(report: Report) -> Iterator[str]:
    yield "# Pages that have moved, as Spidey found them.\n"
    yield from (f"{old} {new} 301\n" for old, new in sure_moves(report).items())


def sure_moves(report: Report) -> dict[str, str]:
    """Give each new path by its old one. They have no sign that a host's rules would give a meaning."""
    suggestions = {each.url: each.suggestion for each in report.broken if each.is_missing and each.suggestion}
    suggestions |= report.moves
    folders, moves = Folders(report.config), {}
    for url, (target, _, is_sure) in suggestions.items():
        # These rules look at the path alone.
        if is_sure and top_of(url) == top_of(target) and "?" not in url + target and _is_served(url, target, folders):
            moves[_path(url, folders)] = _path(target, folders)
    return dict(sorted(moves.items()))


def _is_served(url: str, target: str, folders: Folders) -> bool:
    return not is_file(url) or (bool(folders.given_folder(url)) and not is_markdown(target))


def _path(url: str, folders: Folders) -> str:
    if is_file(url):
        # As a page of the site, though its name may be that of Markdown.
        url = folders.mount_of(f"{url}/").served_url(url).removesuffix("index.html")
    return quote(unquote(url.removeprefix(top_of(url)[:-1]), errors="surrogateescape"), errors="surrogateescape")
