"""Giving findings their suggestions and their sources."""

from spidey_project.fixes.site import Site
from spidey_project.fixes.suggesting import add_suggestions
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import Finding


def advise(findings: list[Finding], crawl: StoredCrawl) -> None:
    site = Site(crawl)
    add_suggestions(findings, site, crawl)
    if crawl.config.sources:
        from spidey_project.fixes.sources.matching import Sources

        located = Sources(site, findings).locate(findings)
        for finding in findings:
            places = ((each, located.get(each)) for each in finding.referrers)
            finding.referrers = [each._replace(source=found.source) if found else each for each, found in places]
