"""docsify's ways: each route is a Markdown file, and some files are looked for in several folders."""

from collections.abc import Collection, Iterable
from urllib.parse import unquote


def real_failures(failed: Iterable[str], loaded: Collection[str], *, has_fallbacks: bool) -> list[str]:
    """Leave out a `_sidebar.md` and its like, or a translation, that was then found in another folder."""
    found = set(map(_file_name, loaded))

    def was_found_elsewhere(name: str) -> bool:
        return name in found and (has_fallbacks or name.startswith("_"))

    return [url for url in failed if not was_found_elsewhere(_file_name(url))]


def is_file_of_route(url: str, page_url: str) -> bool:
    route = unquote(page_url.partition("#")[2].partition("?")[0])
    if not route:
        return False
    file = f"{route}README.md" if route.endswith("/") else f"{route.removesuffix('.md')}.md"
    return unquote(url.partition("?")[0]).endswith(file)


def _file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]
