"""The edits that would mend a link in one place and do harm in another."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from spidey_project.fixes.names import SOURCE_ENDINGS, ending_of, path_in, route_of, route_of_path
from spidey_project.fixes.respelling import Edit
from spidey_project.fixes.sources.matching import Located, Sources
from spidey_project.fixes.unbuilt import is_misjudged
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.processors.page_links import PageLinks, stored_pages

# How far before its path the name of a shortcode may stand.
_REF_WITHIN = 10


def harmful_spots(
    edits: Mapping[Referrer, Edit], sources: Sources, findings: list[Finding], crawl: StoredCrawl
) -> set[tuple[str, int]]:
    """Give the links of the sources that are better left as they are."""
    news = defaultdict(set)
    for edit in edits.values():
        news[edit.found.spot].add(edit.new)
    # One link of a template may be broken in two ways, and then no edit is right for both.
    spots = {spot for spot, each in news.items() if len(each) > 1}
    # A template's line has a place on every page, and is judged once.
    for edit in {(each.found.spot, each.url): each for each in edits.values()}.values():
        does_harm = _breaks_layout(edit) or _is_a_name(edit.found) or _names_no_source(edit, sources)
        if does_harm or is_misjudged(edit, crawl.config):
            spots.add(edit.found.spot)
    shared = {}
    for place, edit in edits.items():
        is_shared = edit.found.file not in sources.files_of(place.page)
        if _depends_on_folder(edit, is_shared=is_shared):
            spots.add(edit.found.spot)
        elif is_shared and edit.found.base is not None:
            shared[place] = edit.found.spot
    working = _working_among({place.href or "" for place in shared}, findings, stored_pages(crawl)) if shared else set()
    return spots | {spot for place, spot in shared.items() if place.href in working}


def _breaks_layout(edit: Edit) -> bool:
    found = edit.found
    return len(edit.new) != len(found.written) and any(found.link.start in each for each in found.file.aligned)


def _is_a_name(found: Located) -> bool:
    """Whether other links may go by its address, which is its text too: that of a heading, or a target's name."""
    if found.link.text != found.link.href:
        return False
    text = found.file.source.text
    line = text[text.rfind("\n", 0, found.link.start) + 1 : found.link.start]
    return line.startswith("#") or f"`{found.written}`_" in text


def _names_no_source(edit: Edit, sources: Sources) -> bool:
    """A navigation and Hugo's `ref` take a file's name, which a slug or a permalink sets apart from its URL."""
    found, new, url, _ = edit
    text, start = found.file.source.text, found.link.start
    is_in_ref = text[max(0, start - _REF_WITHIN) : start].rstrip(" \"'").endswith("ref")
    names_source = found.link.is_rooted and (is_in_ref or ending_of(found.written) in SOURCE_ENDINGS)
    if not names_source or path_in(new) == path_in(found.written):
        return False
    end = route_of(f"/{new.lstrip('./')}").lower()
    return not any(route_of_path(file.path).lower().endswith(end) for file in sources.files_of(url))


def _depends_on_folder(edit: Edit, *, is_shared: bool) -> bool:
    """Whether it changes where a relative link starts, in a file that is read from another folder too."""
    found, new = edit.found, edit.new
    if found.base is None or posixpath.dirname(path_in(new)) == posixpath.dirname(path_in(found.written)):
        return False
    is_symbolic = found.file.real_path.parent != Path(found.file.path).parent.resolve()
    # Where a generator could resolve such a link, it has left no trace of it.
    return is_symbolic or (is_shared and ending_of(found.written) in SOURCE_ENDINGS)


def _working_among(hrefs: set[str], findings: list[Finding], pages: Iterable[PageLinks]) -> set[str]:
    """Give the links that work on some page, since what a relative one names depends on the page."""
    broken = {(place.page, place.href) for finding in findings for place in finding.referrers}
    found: set[str] = set()
    for page in pages:
        written = hrefs.intersection(link.href for link in page.references)
        found.update(href for href in written if (page.url, href) not in broken)
    return found
