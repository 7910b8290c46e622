"""Making sitemap.xml, within the limits of the protocol at sitemaps.org."""

from collections.abc import Iterable, Iterator
from html import escape

MOST_URLS = 50_000
# The protocol allows 52,428,800, with the opening and closing tags.
MOST_BYTES = 52_000_000
_LONGEST_URL = 2047


def sitemap_contents(urls: Iterable[str], served_at: str) -> dict[str, list[bytes]]:
    """By name. Where one file can't hold the URLs, it is an index of numbered ones that are to lie in `served_at`."""
    parts = list(_split(_entry("url", url) for url in urls if len(url) <= _LONGEST_URL))
    if len(parts) == 1:
        return {"sitemap.xml": _file("urlset", parts[0])}
    files = {f"sitemap-{number}.xml": _file("urlset", entries) for number, entries in enumerate(parts, 1)}
    return files | {"sitemap.xml": _file("sitemapindex", [_entry("sitemap", served_at + name) for name in files])}


def _split(entries: Iterable[bytes]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    size = 0
    for entry in entries:
        if len(part) == MOST_URLS or size + len(entry) > MOST_BYTES:
            yield part
            part, size = [], 0
        part.append(entry)
        size += len(entry)
    yield part


def _entry(tag: str, url: str) -> bytes:
    return f"<{tag}><loc>{escape(url)}</loc></{tag}>\n".encode()


def _file(tag: str, entries: list[bytes]) -> list[bytes]:
    opening = f'<?xml version="1.0" encoding="UTF-8"?>\n<{tag} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    return [opening.encode(), *entries, f"</{tag}>\n".encode()]
