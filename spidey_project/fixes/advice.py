"""Giving findings their suggestions and their sources."""

from spidey_project.fixes.site import Site
from spidey_project.fixes.suggesting import add_suggestions
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import Finding, Suggestion


def advise(findings: list[Finding], crawl: StoredCrawl) -> None:
    site = Site(crawl)
    add_suggestions(findings, site, crawl)
    if crawl.config.sources:
        from spidey_project.fixes.sources.matching import Sources

        located = Sources(site, findings).locate(findings)
        for finding in findings:
            places = ((each, located.get(each)) for each in finding.referrers)
            finding.referrers = [each._replace(source=found.source) if found else each for each, found in places]
    elif crawl.config.path and any(map(_is_sure, findings)):
        _doubt_in_unbuilt_projects(findings, crawl)


def _is_sure(finding: Finding) -> bool:
    return finding.suggestion is not None and finding.suggestion.sure


def _doubt_in_unbuilt_projects(findings: list[Finding], crawl: StoredCrawl) -> None:
    """A generator may make a link work as it is written. What `fix` would leave for that reason is not sure."""
    from spidey_project.fixes.edits import Editor

    editor = Editor(crawl, findings)
    unbuilt = [(each, project) for each in filter(_is_sure, findings) if (project := editor.unbuilt_project([each]))]
    edits = editor.edits([finding for finding, _ in unbuilt]) if unbuilt else {}
    for finding, project in unbuilt:
        if finding.suggestion and edits.keys().isdisjoint(finding.referrers):
            url, reason, _ = finding.suggestion
            doubt = f"it may work in the built site, see {project.marking_file.name}"
            finding.suggestion = Suggestion(url, f"{reason}, but {doubt}", sure=False)
