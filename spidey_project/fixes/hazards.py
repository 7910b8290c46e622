"""The edits that would mend a link in one place and do harm in another."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from spidey_project.fixes.names import SOURCE_ENDINGS, ending_of, path_in
from spidey_project.fixes.sources.matching import Located, Sources
from spidey_project.fixes.sources.rst import is_aligned
from spidey_project.processors.findings import Finding, Referrer
from spidey_project.processors.page_links import PageLinks

# By each place, its link in the sources and what is to stand there.
Changes = Mapping[Referrer, tuple[Located, str]]


def harmful_spots(
    changes: Changes, sources: Sources, findings: list[Finding], pages: Iterable[PageLinks]
) -> set[tuple[str, int]]:
    """Give the links of the sources that are better left as they are."""
    news = defaultdict(set)
    for found, new in changes.values():
        news[found.spot].add(new)
    # One link of a template may be broken in two ways, and then no edit is right for both.
    spots = {spot for spot, each in news.items() if len(each) > 1}
    shared = {}
    for place, (found, new) in changes.items():
        is_shared = found.file not in sources.files_of(place.page)
        if _breaks_layout(found, new) or _depends_on_folder(found, new, is_shared=is_shared):
            spots.add(found.spot)
        elif is_shared and found.base is not None:
            shared[place] = found.spot
    working = _working_among({place.href or "" for place in shared}, findings, pages) if shared else set()
    return spots | {spot for place, spot in shared.items() if place.href in working}


def _breaks_layout(found: Located, new: str) -> bool:
    is_rst = found.file.path.endswith((".rst", ".txt", ".inc"))
    return is_rst and len(new) != len(found.written) and is_aligned(found.file.source.text, found.link.start)


def _depends_on_folder(found: Located, new: str, *, is_shared: bool) -> bool:
    """Whether it changes where a relative link starts, in a file that is read from another folder too."""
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
