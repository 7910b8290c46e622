"""Which sitemaps a crawl reads."""

from collections.abc import Iterable, Iterator

from spidey_project.base.net.urls import origin_of, remapped
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import Folders
from spidey_project.plan.jobs import Job
from spidey_project.plan.scope import Scope
from spidey_project.readers.sitemap import ROBOTS_TXT

AUTO = "auto"
# robots.txt, an index and its sitemaps are three. The protocol allows no more, but sites do nest indexes.
MOST_SITEMAP_LEVELS = 5
_USUAL_NAME = "sitemap.xml"


def named_sitemaps(config: SpideyConfig) -> list[str]:
    return [remapped(url, config.remap) for url in config.sitemap if url != AUTO]


def first_sitemaps(config: SpideyConfig) -> list[str]:
    """Give the sitemaps that the user named, and the places where `auto` begins to look."""
    urls = named_sitemaps(config)
    if AUTO in config.sitemap:
        urls += [origin_of(url) + ROBOTS_TXT for url in config.url]
        urls += [folder + _USUAL_NAME for folder in Folders(config).given_folders]
    return urls


def usual_sitemaps(level: Iterable[Job], naming_slots: set[int]) -> Iterator[tuple[str, Job]]:
    """Give /sitemap.xml for each robots.txt of a finished level that has named no sitemap."""
    for job in level:
        if job.hop == 0 and job.address.endswith(ROBOTS_TXT) and job.slot not in naming_slots:
            yield f"{origin_of(job.url)}/{_USUAL_NAME}", job


def may_read(url: str, config: SpideyConfig, scope: Scope) -> bool:
    """Whether to request a sitemap that the site, and not the user, has named."""
    return not scope.forbids(url) and (config.check_external or scope.has_site(url))
