"""`mirror`: URL → its file in a copy that opens from disk."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from spidey_project.errors import UsageError
from spidey_project.net.responses import REDIRECT_STATUSES, Headers, HttpResponse
from spidey_project.net.urls import resolve
from spidey_project.options.config import MIRROR, SpideyConfig
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.mirror.folder import Folder
from spidey_project.processors.mirror.layout import INDEX, Answer, Layout, relative_link
from spidey_project.processors.mirror.rewriting import LINKING_TYPES, Places, find_places, rewritten
from spidey_project.processors.monoids import Monoid, list_monoid
from spidey_project.wording import counted, short_path

_WAY_IN = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={link}">
<title>Mirror</title>
<a href="{link}">Open the copy</a>
"""


class Mirror(Processor[list[Any]]):
    """Each page's value is its `Answer`, with the `Places` of its links if it is of a type that has any."""

    name = MIRROR
    monoid: Monoid[list[Any]] = list_monoid()
    has_plain_values = True
    sees_redirects = True

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        if config.path:
            raise UsageError("mirror: it copies a site; serve the folder, and give its URL")
        return cls()

    async def apply(self, url: str, response: HttpResponse) -> list[Any]:
        if not response.is_success:
            return [(Answer(url, response.status, location=_location(url, response)), None)]
        mime_type = response.content_type.mime_type
        places = None
        if mime_type in LINKING_TYPES:
            places = await response.parse(find_places, url, response.headers["content-type"])
        digest = hashlib.sha256(response.body).hexdigest()[:16]
        return [(Answer(url, response.status, mime_type, digest), places)]

    def keeps_body(self, response: HttpResponse) -> bool:
        return response.is_success

    def review_values(self, values: Iterable[Any], crawl: StoredCrawl) -> Iterator[list[Answer]]:
        """Leave the places in the store: a large site has millions."""
        finished = None if crawl.complete else _finished_start(crawl)
        for [(fields, _)] in values:
            answer = Answer(*fields)
            if finished is None or answer.url in finished:
                yield [answer]

    def finish_result(self, folded: list[Answer], crawl: StoredCrawl) -> Layout:
        return Layout(folded, _folder(crawl).read_register(), crawl.config)

    def encode_result(self, result: Layout) -> dict[str, str]:
        return result.files

    def summarize_result(self, result: Layout, crawl: StoredCrawl) -> Summary:
        files = counted(len(set(result.files.values())), "file")
        if not result.start:
            return Summary(f"{files} mirrored")
        return Summary(f"{files} mirrored; open {short_path(str(_folder(crawl).root / INDEX))}")

    def write_files(self, result: Layout, crawl: StoredCrawl) -> None:
        if not result.start:
            return
        folder = _folder(crawl)
        folder.refuse_linked_folders(result.files.values())
        # First, so that no kill leaves a file whose owner is unknown.
        folder.write_register(result.register)
        written = set()
        for url, body, places in _saved(crawl, crawl.values(self)):
            name = result.files.get(url)
            if name is None or name in written:
                continue
            written.add(name)
            if places:
                body = rewritten(body, Places(*places), partial(result.link, name))
            folder.write(name, body)
        if INDEX not in result.register.values():
            folder.write(INDEX, _WAY_IN.format(link=relative_link(INDEX, result.start)).encode())


def _folder(crawl: StoredCrawl) -> Folder:
    return Folder(Path(crawl.config.mirror_dir or crawl.folder / "mirror"))


def _location(url: str, response: HttpResponse) -> str:
    assert isinstance(response.headers, Headers)
    if response.status in REDIRECT_STATUSES:
        with suppress(ValueError, IndexError):
            return resolve(url, response.headers.getlist("location")[0]) or ""
    return ""


def _finished_start(crawl: StoredCrawl) -> set[str]:
    """Give the URLs before the first unfinished one. Names go by crawl order, so theirs are already final."""
    urls = set()
    for page in crawl.pages():
        if page.state == "ready":
            break
        urls.add(page.url)
    return urls


def _saved(crawl: StoredCrawl, values: Iterable[Any]) -> Iterator[tuple[str, bytes, Any]]:
    """Stream each saved URL with its body and its places."""
    bodies = crawl.bodies()
    for [(fields, places)] in values:
        answer = Answer(*fields)
        if answer.digest:
            yield answer.url, next(body for url, body in bodies if url == answer.url), places
