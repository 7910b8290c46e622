"""`mirror`: URL → its file in a copy that opens from disk."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from spidey_project.base.errors import ClashError, ExitCode, UsageError
from spidey_project.base.net.responses import REDIRECT_STATUSES, ContentType, Headers, HttpResponse
from spidey_project.base.net.urls import resolve, site_of
from spidey_project.base.wording import counted, short_path
from spidey_project.options.config import MIRROR, SpideyConfig
from spidey_project.plan.scope import Scope
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.broken_link_detector import referrers_of
from spidey_project.processors.findings import Finding, is_accepted, judge
from spidey_project.processors.mirror.folder import Folder
from spidey_project.processors.mirror.layout import INDEX, Answer, Layout, relative_link
from spidey_project.processors.mirror.names import offered_ending
from spidey_project.processors.monoids import Monoid, list_monoid
from spidey_project.readers.documents import ParsedResponse, Part
from spidey_project.readers.places import Places, rewritten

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
    takes_pieces = True
    document_parts = Part.PLACES

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        if config.path:
            raise UsageError("mirror: it copies a site; serve the folder, and give its URL")
        return cls()

    async def apply(self, url: str, response: HttpResponse) -> list[Any]:
        if not response.is_success:
            return [(Answer(url, response.status, location=_location(url, response)), None)]
        assert isinstance(response, ParsedResponse)
        ending = offered_ending(response.headers.get("content-disposition", ""))
        answer = Answer(url, response.status, response.content_type.mime_type, response.digest, ending=ending)
        return [(answer, response.document.places)]

    def keeps_body(self, response: HttpResponse) -> bool:
        return response.is_success

    def review_values(self, values: Iterable[Any], crawl: StoredCrawl) -> Iterator[list[Answer]]:
        """Leave the places in the store: a large site has millions."""
        finished = None if crawl.complete else _finished_start(crawl)
        scope = Scope(crawl.config, crawl.view.crawl.frontier)
        for [(fields, _)] in values:
            answer = Answer(*fields)
            # It was taken for a part of a page.
            is_foreign_page = ContentType(answer.mime_type).is_html and not scope.has_site(answer.url)
            if (finished is None or answer.url in finished) and not is_foreign_page:
                yield [answer]

    def finish_result(self, folded: list[Answer], crawl: StoredCrawl) -> Layout:
        return Layout(folded, Folder(_root(crawl)).register, crawl.config)

    def encode_result(self, result: Layout) -> dict[str, str]:
        return result.files

    def list_findings(self, result: Layout, crawl: StoredCrawl) -> Iterator[Finding]:
        """Name what the copy lacks, unless the link checker does."""
        if crawl.config.checks_every_link:
            return
        judged = ((job.url, judge(outcome)) for job, outcome in crawl.view.own_pages())
        failed = {url: verdict for url, verdict in judged if verdict and not is_accepted(url, verdict, crawl.config)}
        for url, places in referrers_of(list(failed), crawl.view).items():
            yield Finding(url, failed[url], places)

    def summarize_result(self, result: Layout, crawl: StoredCrawl) -> Summary:
        files = counted(len(set(result.files.values())), "file")
        if not result.start:
            return Summary(f"{files} mirrored")
        return Summary(f"{files} mirrored; open {short_path(str(_root(crawl) / INDEX))}")

    def reserve_files(self, result: Layout, crawl: StoredCrawl) -> list[str]:
        folder = Folder(_root(crawl))
        advice = f"run: spidey report {crawl.view.crawl.id} --mirror-dir OTHER"
        site = folder.site or _site_of_last_run(folder, crawl)
        if result.start and site not in (None, result.site, site_of(crawl.config.url[0])):
            name = short_path(str(folder.root))
            raise ClashError(f"{name} holds a copy of {site}, so nothing was written; move it away, or {advice}")
        folder.own.refuse_clashes(sorted(result.names), advice)
        return []

    def write_files(self, result: Layout, crawl: StoredCrawl) -> None:
        if not result.start:
            return
        folder = Folder(_root(crawl))
        folder.own.digests |= dict.fromkeys(result.names)
        folder.write_register(result.site, result.register)
        written = set()
        # PHP serves a script as HTML unless told otherwise. The page that loads it comes first.
        scripts: set[str] = set()
        for answer, pieces, places in _saved(crawl, crawl.values(self)):
            name = result.files.get(answer.url)
            if name is None or name in written:
                continue
            written.add(name)
            if places and answer.url not in scripts:
                found = Places(*places)
                scripts.update(found.scripts)
                folder.write(name, rewritten(b"".join(pieces), found, partial(result.link, name)))
            else:
                folder.write_pieces(name, pieces, answer.digest)
        if INDEX not in result.register.values():
            folder.write(INDEX, _WAY_IN.format(link=relative_link(INDEX, result.start)).encode())
        folder.own.note_written()
        folder.write_register(result.site, result.register)


def _root(crawl: StoredCrawl) -> Path:
    return Path(crawl.config.mirror_dir or crawl.folder / "mirror")


def _site_of_last_run(folder: Folder, crawl: StoredCrawl) -> str | None:
    """Where the folder's record does not say whose copy it holds, the store may."""
    for each in reversed(crawl.view.store.crawls.all()) if folder.register else ():
        if each.exit_code == ExitCode.COMPLETE and each.options.get("mirror_dir") == str(folder.root):
            return site_of(each.options["url"][0])
    return None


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


def _saved(crawl: StoredCrawl, values: Iterable[Any]) -> Iterator[tuple[Answer, Iterable[bytes], Any]]:
    """Stream each saved answer with its body and its places."""
    bodies = crawl.bodies_in_pieces()
    for [(fields, places)] in values:
        answer = Answer(*fields)
        if answer.digest:
            yield answer, next(body for url, body in bodies if url == answer.url), places
