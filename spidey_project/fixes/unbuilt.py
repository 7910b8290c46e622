"""Links that look broken only because their files were checked as they lie, and not as visitors get them."""

import posixpath
from pathlib import Path

from spidey_project.base import quirks
from spidey_project.base.net.urls import is_file, path_of, url_of
from spidey_project.fixes.names import SOURCE_ENDINGS, ending_of, path_in, route_of
from spidey_project.fixes.respelling import Edit
from spidey_project.fixes.sources.files import SourceFile
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import is_markdown


def is_misjudged(edit: Edit, config: SpideyConfig) -> bool:
    """Whether the link may work as it is, or the new one may not."""
    found = edit.found
    if quirks.TEMPLATE_EXPRESSION.search(found.written):
        return True
    if not (found.file.is_page and is_file(edit.url)):
        return False
    if quirks.GITHUB_FORMS.search(found.file.path):
        return True
    if generator_of(found.file, config):
        return not _holds_once_built(found.written, edit.new)
    return not config.base_url and _has_other_top(edit)


def generator_of(file: SourceFile, config: SpideyConfig) -> Path | None:
    """What it has built lies in its project too, so HTML counts only where the whole project was checked."""
    mark = file.generator if file.is_page else None
    if mark is None:
        return None
    tops = [config.root_dir or "/"] if is_markdown(url_of(file.path)) else map(path_of, config.path)
    return mark if any(map(mark.is_relative_to, tops)) else None


def _holds_once_built(old: str, new: str) -> bool:
    """A generator has its own top, anchors and URLs. It keeps the names of files, and the paths between its sources."""
    if old.partition("#")[2] != new.partition("#")[2] or ending_of(old) != ending_of(new):
        return False
    is_between_sources = ending_of(old) in SOURCE_ENDINGS and not old.startswith("/")
    return is_between_sources or posixpath.dirname(path_in(old)) == posixpath.dirname(path_in(new))


def _has_other_top(edit: Edit) -> bool:
    """Whether a link from the top works as it is, if the site is the folder that the edit puts before it."""
    old, new = route_of(edit.found.written), route_of(edit.new)
    if not (edit.found.written.startswith("/") and new.endswith(old) and new != old):
        return False
    folder = new.removesuffix(old)
    return f"{folder}/" in edit.found.file.path or folder.endswith(quirks.STATIC_FOLDERS)
