"""What the planner and the reports need of a page, whichever processors run."""

from spidey_project.base.net.urls import without_fragment
from spidey_project.plan import jobs
from spidey_project.readers.documents import Document, Sign
from spidey_project.store.packing import encode


def own_values(job: jobs.Job, document: Document) -> dict[str, bytes]:
    """They are not compressed yet."""
    if job.external and not job.is_sitemap:
        # The anchors of an empty shell are not those that a visitor gets.
        if Sign.SCRIPT_ONLY in document.signs:
            return {}
        return {jobs.ANCHORS: encode([job.url, document.anchors, document.refresh_to])}
    lines = {
        jobs.LINKS: document.links,
        jobs.UNSAFE_LINKS: document.unsafe_links,
        jobs.IGNORED_LINKS: document.ignored_links,
        jobs.ASSETS: document.assets,
        jobs.STRAYS: document.strays,
        jobs.SIGNS: "\n".join(document.signs),
        jobs.FORWARDS_TO: without_fragment(document.forwards_to),
    }
    values = {}
    if document.sitemap:
        values[jobs.SITEMAP] = encode(document.sitemap)
        lines[jobs.SITEMAPS] = "\n".join(without_fragment(each.url) for each in document.sitemap.sitemaps if each.valid)
    return values | {name: text.encode() for name, text in lines.items() if text}
