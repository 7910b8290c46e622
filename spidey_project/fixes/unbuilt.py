"""Links that look broken only because their files were checked as they lie, and not as visitors get them."""

import posixpath
from pathlib import Path

from spidey_project.base import quirks
from spidey_project.base.net.urls import is_file, path_of, url_of
from spidey_project.fixes.names import SOURCE_ENDINGS, ending_of, path_in, route_of
from spidey_project.fixes.respelling import Edit
from spidey_project.fixes.sources.files import SourceFile
from spidey_project.fixes.sources.projects import Project
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import Folders, is_markdown


def is_misjudged(edit: Edit, config: SpideyConfig) -> bool:
    """Whether the link may work as it is, or the new one may not."""
    found = edit.found
    if quirks.TEMPLATE_EXPRESSION.search(found.written):
        return True
    if not (found.file.is_page and is_file(edit.url)):
        return False
    if _is_part_of_others(found.file, config):
        return not _only_renames(edit)
    if project := unbuilt_project_of(found.file, config):
        is_by_file = project.mark not in quirks.READING_FROM_TOP and _is_between_sources(edit)
        return not (is_by_file or _only_renames(edit))
    return _has_other_top(edit, config)


def unbuilt_project_of(file: SourceFile, config: SpideyConfig) -> Project | None:
    """Give the project whose generator reads a file that was checked as a page."""
    project = file.projects.of(file.path, quirks.GENERATORS) if file.is_page else None
    if project is None:
        return None
    within = Path(file.path).relative_to(project.folder)
    if quirks.ONLY_ON_GITHUB.match(within.as_posix()) and quirks.CONTENT_FOLDERS.isdisjoint(within.parts):
        return None
    # What it has built lies in the project too, so HTML counts only where all of that was checked.
    tops = [config.root_dir or "/"] if is_markdown(url_of(file.path)) else map(path_of, config.path)
    return project if any(map(project.folder.is_relative_to, tops)) else None


def _is_part_of_others(file: SourceFile, config: SpideyConfig) -> bool:
    top = path_of(Folders(config).given_folder(url_of(file.path)) or url_of(config.root_dir or "/"))
    return file.is_template or quirks.PART_OF_OTHERS.search(file.path.removeprefix(top)) is not None


def _only_renames(edit: Edit) -> bool:
    """Whether it mends a file's name alone, which holds wherever the link starts. A name with no ending is a URL's."""
    old, new = edit.found.written, edit.new
    return _keeps_kind(old, new) and ending_of(old) != "" and _folder_in(old) == _folder_in(new)


def _is_between_sources(edit: Edit) -> bool:
    old = edit.found.written
    return _keeps_kind(old, edit.new) and ending_of(old) in SOURCE_ENDINGS and not old.startswith("/")


def _keeps_kind(old: str, new: str) -> bool:
    """A generator has its own anchors, and its own endings."""
    return old.partition("#")[2] == new.partition("#")[2] and ending_of(old) == ending_of(new)


def _folder_in(link: str) -> str:
    return posixpath.dirname(path_in(link))


def _has_other_top(edit: Edit, config: SpideyConfig) -> bool:
    """Whether it puts folders before a link from the top, and those may well be the site's top."""
    old, new = (route_of(link).split("/") for link in (edit.found.written, edit.new))
    added = new[1 : 1 + len(new) - len(old)]
    if not (edit.found.written.startswith("/") and len(new) > len(old)):
        return False
    holds_the_page = f"/{'/'.join(added)}/" in edit.found.file.path
    return added[-1] in quirks.STATIC_FOLDERS or (holds_the_page and not config.base_url)
