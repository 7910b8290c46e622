"""A suggestion for each broken link, from nothing but the crawl."""

import re
from collections import defaultdict
from contextlib import suppress
from difflib import get_close_matches

from spidey_project.base import quirks
from spidey_project.base.net.urls import remapped, resolve, site_of, without_fragment
from spidey_project.fixes.evidence import Evidence
from spidey_project.fixes.meant_anchors import LostAnchor
from spidey_project.fixes.meant_pages import LostPage
from spidey_project.fixes.names import ending_of, route_of
from spidey_project.fixes.site import Site
from spidey_project.folders.disk import TYPES
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import MISSING_ANCHOR, OUTSIDE_BASE, Finding, Referrer, Suggestion
from spidey_project.processors.link_judge import Judge
from spidey_project.processors.page_links import stored_pages

_HOST = r"(?:[\w-]+\.)+[a-z]{2,}|localhost|[\d.]{7,15}"
_BAD_SCHEME = re.compile(rf"(?:https?:/+)?([a-z]{{2,7}})(?:[:;]/*|//)((?:{_HOST})(?:[:/?#].*)?)", re.IGNORECASE)
_NO_SCHEME = re.compile(rf"({_HOST})(?::\d+)?(?:[/?#].*)?", re.IGNORECASE)
_EMAIL = re.compile(r"[\w.+-]+@(?:[\w-]+\.)+[a-z]{2,}", re.IGNORECASE)
# No file ends in these, whereas many a country's domain is also a type of file.
_HOST_ENDINGS = (".com", ".org", ".net", ".edu", ".gov", ".io", ".dev")


def add_suggestions(findings: list[Finding], site: Site, crawl: StoredCrawl) -> None:
    broken = [finding for finding in findings if finding.is_broken and finding.referrers]
    # Only the template knows what such a link was to become.
    broken = [each for each in broken if not all(map(_has_expression, each.referrers))]
    for finding in broken:
        finding.suggestion = _with_scheme(finding, site) or _within_base(finding, site)
    lost = [finding for finding in broken if not finding.suggestion and _is_lost(finding, site)]
    if lost:
        evidence = Evidence(site, lost, stored_pages(crawl))
        for finding in lost:
            kind = LostAnchor if finding.verdict == MISSING_ANCHOR else LostPage
            finding.suggestion = kind(finding, site, evidence).suggestion()


def lacking_anchors(findings: list[Finding], site: Site, crawl: StoredCrawl) -> dict[str, Suggestion | None]:
    """A link may have a wrong anchor too. Give the suggestion for each that the suggested pages lack."""
    links = defaultdict(list)
    for finding in findings if site.config.check_anchors else ():
        for place in finding.referrers if finding.suggestion and "#" not in finding.suggestion.url else ():
            if link := with_fragment(finding, place):
                links[link].append(place)
    if not links:
        return {}
    judge = Judge(site.config, crawl.view)
    judge.find_missing_anchors(links, lambda: stored_pages(crawl))
    faults = judge.faults_among(links, in_markdown=False).items()
    lacking = [Finding(link, MISSING_ANCHOR, links[link]) for link, fault in faults if fault.verdict == MISSING_ANCHOR]
    add_suggestions(lacking, site, crawl)
    return {finding.url: finding.suggestion for finding in lacking}


def with_fragment(finding: Finding, place: Referrer) -> str | None:
    """Give the suggested page with the place's own fragment, if it has one."""
    fragment = (place.href or "").partition("#")[2]
    return f"{finding.suggestion.url}#{fragment}" if finding.suggestion and fragment else None


def _has_expression(place: Referrer) -> bool:
    return quirks.TEMPLATE_EXPRESSION.search(place.href or "") is not None


def _is_lost(finding: Finding, site: Site) -> bool:
    """Nothing is known of another site's pages."""
    is_own = site.end_of(without_fragment(finding.url)) in site.scope
    return is_own and (finding.verdict == MISSING_ANCHOR or finding.is_missing)


def _within_base(finding: Finding, site: Site) -> Suggestion | None:
    if finding.verdict != OUTSIDE_BASE:
        return None
    return Suggestion(site.end_of(site.folders.meant_by(finding.url)), "it leaves the base URL", sure=True)


def _with_scheme(finding: Finding, site: Site) -> Suggestion | None:
    """Mend a link whose scheme is mistyped or missing."""
    if not (finding.is_invalid or finding.is_missing):
        return None
    href = (finding.referrers[0].href or "").strip()
    if not finding.is_invalid:
        # Each of its places has a fragment of its own.
        href = without_fragment(href)
    if _EMAIL.fullmatch(href) and ending_of(href) not in TYPES:
        return Suggestion(f"mailto:{href}", "no scheme", sure=True)
    if (match := _BAD_SCHEME.fullmatch(href)) and get_close_matches(match[1].lower(), ("http", "https")):
        url = f"{'https' if 's' in match[1].lower() else 'http'}://{match[2]}"
        return None if url.lower() == href.lower() else _checked(url, "a mistyped scheme", site)
    if match := _NO_SCHEME.fullmatch(href):
        own = [
            url for url in (*site.config.url, site.config.base_url) if url and site_of(url) == site_of(f"http://{href}")
        ]
        host = match[1].lower()
        if own or (host.startswith("www.") and host.count(".") > 1) or host.endswith(_HOST_ENDINGS):
            return _checked(f"{own[0].partition(':')[0] if own else 'https'}://{href}", "no scheme", site)
    return None


def _checked(link: str, reason: str, site: Site) -> Suggestion | None:
    """A page of the site itself must exist. One elsewhere has not been requested."""
    with suppress(ValueError):
        if url := resolve(link, link):
            known = without_fragment(remapped(url, site.config.remap))
            known = (site.folders.site and site.folders.site.file_url(known)) or known
            return Suggestion(url, reason, known not in site.scope or bool(site.at(route_of(site.end_of(known)))))
    return None
