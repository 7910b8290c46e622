"""The edits that mend links, as a diff or in place."""

import difflib
import os
import re
import time
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

from rapidfuzz.distance import OSA

from spidey_project.base.files import write_atomically
from spidey_project.base.net.urls import url_of
from spidey_project.fixes.hazards import harmful_spots
from spidey_project.fixes.names import SOURCE_ENDINGS, numbers_in, path_in
from spidey_project.fixes.respelling import AMONG_SOURCES, Edit, respelt
from spidey_project.fixes.site import Site
from spidey_project.fixes.sources.files import SourceFile
from spidey_project.fixes.sources.matching import Sources
from spidey_project.fixes.sources.projects import Project
from spidey_project.fixes.suggesting import lacking_anchors, with_fragment
from spidey_project.fixes.unbuilt import unbuilt_project_of
from spidey_project.folders import git
from spidey_project.processors.base import StoredCrawl
from spidey_project.processors.findings import Finding, Referrer, Suggestion

_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f"\\]')


class Editor:
    def __init__(self, crawl: StoredCrawl, findings: list[Finding]) -> None:
        """`findings` are all that the crawl has, with or without a suggestion."""
        self._findings = findings
        self._site = Site(crawl)
        self._crawl = crawl
        self._checked = crawl.view.crawl.created
        self.sources = Sources(self._site, findings, for_edits=True)

    def among_sources(self, finding: Finding) -> Suggestion | None:
        """A generator may copy only the images that are linked, so the right one is not in the site."""
        for found in self.sources.locate([finding]).values() if finding.verdict.kind == "not-found" else ():
            path = Path(found.file.path).parent / unquote(path_in(found.link.href))
            is_file_path = found.file.names_files and not (found.file.is_page or found.link.is_copied)
            if is_file_path and os.path.isdir(path.parent):
                names = [each.name for each in path.parent.iterdir() if numbers_in(each.name) == numbers_in(path.name)]
                near = [name for name in names if OSA.distance(name.lower(), path.name.lower()) <= 1]
                if len(near) == 1 and near != [path.name]:
                    url = url_of(os.path.normpath(path.with_name(near[0])))
                    return Suggestion(url, AMONG_SOURCES, sure=path.suffix not in SOURCE_ENDINGS)
        return None

    def edits(self, findings: list[Finding]) -> dict[Referrer, Edit]:
        """Give the edit that takes each place to its finding's suggestion, where its source is known."""
        edits = {}
        lacking = lacking_anchors(findings, self._site, self._crawl)
        for finding in findings:
            located = self.sources.locate([finding])
            for place in finding.referrers:
                found = located.get(place)
                if found and finding.suggestion:
                    link = with_fragment(finding, place) or ""
                    anchor = lacking.get(link)
                    url = anchor.url if anchor and anchor.sure else finding.suggestion.url
                    is_enough = link not in lacking or url != finding.suggestion.url
                    new = respelt(found, finding, url, self._site, self.sources)
                    edits[place] = Edit(found, new, url, is_enough)
        harmful = harmful_spots(edits, self.sources, self._findings, self._crawl)
        safe = {place: edit for place, edit in edits.items() if edit.found.spot not in harmful}
        return {place: edit for place, edit in safe.items() if edit.new != edit.found.written}

    def unbuilt_project(self, findings: list[Finding]) -> Project | None:
        """Give the project of a generator that reads their pages, if those were checked as they lie."""
        pages = dict.fromkeys(place.page for finding in findings for place in finding.referrers)
        files = (file for page in pages for file in self.sources.files_of(page))
        projects = (unbuilt_project_of(file, self._crawl.config) for file in files)
        return next(filter(None, projects), None)

    def has_changed(self, file: SourceFile) -> bool:
        """Whether it is not what was checked. A new clone makes every file look new, so git is asked too."""
        try:
            path = Path(file.path)
            is_newer = self._checked < path.stat().st_mtime <= time.time()
            return path.read_bytes() != file.data or (is_newer and not git.is_unchanged_since(path, self._checked))
        except OSError:
            return True


def by_file(edits: Iterable[Edit]) -> dict[Path, list[Edit]]:
    """A symbolic link stands for its file, and each place in a file is edited once."""
    found: dict[Path, dict[int, Edit]] = {}
    for edit in edits:
        own = found.setdefault(edit.found.file.real_path, {})
        if edit.found.link.start not in own:
            links = edit.found.file.alike_in_tag(edit.found.link)
            own |= {link.start: edit._replace(found=edit.found._replace(link=link)) for link in links}
    return {path: [each[start] for start in sorted(each)] for path, each in sorted(found.items())}


def edited(edits: list[Edit]) -> bytes:
    """Give the bytes of the edits' one file, of which only the links change."""
    file = edits[0].found.file
    offsets = file.source.byte_offsets([at for edit in edits for at in (edit.found.link.start, edit.found.link.end)])
    pieces, position = [], 0
    for found, new, *_ in edits:
        pieces += [file.data[position : offsets[found.link.start]], new.encode(file.source.encoding, "surrogateescape")]
        position = offsets[found.link.end]
    return b"".join([*pieces, file.data[position:]])


def diff(path: Path, edits: list[Edit], top: Path) -> Iterator[bytes]:
    """The file is named from `top`."""
    old, new = (BytesIO(data).readlines() for data in (edits[0].found.file.data, edited(edits)))
    old_name, new_name = (_as_git_names(side + os.fsencode(path.relative_to(top))) for side in (b"a/", b"b/"))
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, old_name, new_name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _as_git_names(name: bytes) -> bytes:
    if _NEEDS_QUOTES.search(name):
        return b'"' + _NEEDS_QUOTES.sub(lambda sign: b"\\%03o" % sign[0][0], name) + b'"'
    return name + b"\t" if b" " in name else name


def write(path: Path, edits: list[Edit]) -> None:
    """Raises OutputError."""
    write_atomically(path, [edited(edits)], like=path.stat())
