"""A run's pages: as a table, as a tree, and one by one."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from spidey_project.plan.jobs import AS_SITEMAP, Page
from spidey_project.store.view import CrawlView
from spidey_project.web import browsing
from spidey_project.web.page_links import LinksOfPage
from spidey_project.web.page_table import COLUMNS, GROUPS
from spidey_project.web.rendering import Offset, Paged, crawl_path
from spidey_project.web.screens.results import render_run
from spidey_project.web.service import Served
from spidey_project.web.sources import source_of

router = APIRouter()

_ROWS = 100
_SOURCES = 10
_LINKS = 50
_BRANCHES = 200


@router.get("/crawls/{crawl_id}/pages")
def table_page(
    crawl_id: str,
    request: Request,
    service: Served,
    q: str = "",
    show: str = "",
    depth: Annotated[str, Query(pattern=r"^[0-9]{0,9}$")] = "",
    sort: str = "",
    offset: Offset = 0,
) -> Response:
    """`sort` names a column, with a minus before it for the descending order."""
    crawl = service.crawl(crawl_id)
    findings = service.reporter.findings(crawl)
    table = findings and service.reporter.table(findings)
    if not (findings and table):
        return render_run(request, service, crawl, "preparing.html", tab="/pages")
    if show not in GROUPS:
        raise HTTPException(404, "The table has no such filter.")
    level = int(depth) if depth else None
    rows = table.rows(q.strip(), show, level, sort.removeprefix("-"), descending=sort.startswith("-"))
    return render_run(
        request,
        service,
        crawl,
        "pages.html",
        count=len(rows),
        rows=Paged.of(request, islice(rows, offset, None), offset, _ROWS),
        columns=COLUMNS,
        groups=GROUPS,
    )


@router.get("/crawls/{crawl_id}/page")
def page_page(
    crawl_id: str,
    url: str,
    request: Request,
    service: Served,
    line: Offset = 1,
    offset: Offset = 0,
    sources_offset: Offset = 0,
) -> Response:
    crawl = service.crawl(crawl_id)
    view = CrawlView(service.store, crawl)
    page = _visit(view, url)
    findings = service.reporter.findings(crawl)
    table = findings and service.reporter.table(findings)
    links = LinksOfPage(view, page, findings)
    sources = table.sources(page.job.url, sources_offset) if table else ()
    source = source_of(view, page)
    return render_run(
        request,
        service,
        crawl,
        "page.html",
        page=page,
        parent=view.at(page.job.parent),
        notices=findings.notices.get(page.job.url, []) if findings else [],
        source_count=table.count_sources(page.job.url) if table else None,
        sources=Paged.of(request, sources, sources_offset, _SOURCES, "sources_offset"),
        link_count=len(links.links),
        links=Paged.of(request, map(links.judged, links.links[offset:]), offset, _LINKS),
        source=source,
        part=source and source.part_with(line),
    )


@router.get("/crawls/{crawl_id}/tree")
def tree_page(crawl_id: str, request: Request, service: Served, url: str = "", start: Offset = 0) -> Response:
    view = CrawlView(service.store, service.crawl(crawl_id))
    found = list(islice(browsing.children_of(view, _visit(view, url) if url else None, start), _BRANCHES + 1))
    more = crawl_path(crawl_id, "/tree", url=url, start=found[-1][0]) if len(found) > _BRANCHES else None
    children = [page for _, page in found[:_BRANCHES]]
    return render_run(request, service, view.crawl, "tree.html", url=url, children=children, more=more)


def _visit(view: CrawlView, url: str) -> Page:
    page = view.visit(url) or view.visit(url + AS_SITEMAP)
    if page is None:
        raise HTTPException(404, "This crawl did not reach that URL.")
    return page
