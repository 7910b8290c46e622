"""A suggestion, written as its link was: relative or absolute, `.md` or `.html`."""

import os
import posixpath
import re
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from spidey_project.base.net.urls import WEB_SCHEMES, is_file, path_of, readable_escapes, top_of
from spidey_project.fixes.names import SOURCE_ENDINGS, ending_of, is_index, path_in, route_of
from spidey_project.fixes.site import Site
from spidey_project.fixes.sources.files import SourceFile
from spidey_project.fixes.sources.matching import Located, Sources
from spidey_project.plan.folders import HTML_ENDINGS, MARKDOWN_ENDINGS
from spidey_project.processors.findings import OUTSIDE_BASE, Finding

# The `#` of a character reference begins no fragment.
_PARTS = re.compile(r"((?:&#|[^?#])*)((?:&#|[^#])*)(.*)", re.DOTALL)
# Whatever could end a link, or be read as markup, in any kind of source.
_UNSAFE = re.compile(r"""[\s"'`<>()\\{}\[\]|]|&(?=#?\w+;)""")
AMONG_SOURCES = "a file among the sources"
_PATH_SIGNS = "/!$*+,;=@~"


class Edit(NamedTuple):
    found: Located
    new: str
    # Where it is to lead.
    url: str
    # False if its anchor is broken too, and stays so.
    is_enough: bool


def respelt(found: Located, finding: Finding, url: str, site: Site, sources: Sources) -> str:
    """Give what is to stand in place of the link, so that it leads to `url`."""
    parts = _PARTS.fullmatch(found.written)
    assert parts
    path, query, fragment = parts.groups()
    if finding.verdict == OUTSIDE_BASE and found.base is None and (found.link.is_rooted or not path.startswith("/")):
        # The fault is in what goes before it: a generator's setting, or a `<base>`.
        return found.written
    target, hash_sign, anchor = url.partition("#")
    old, new = site.folders.public_url(finding.url.partition("#")[0]), site.folders.public_url(target)
    if hash_sign:
        fragment = _escaped(f"#{anchor}", found)
    old_query, new_query = old.partition("?")[2], new.partition("?")[2]
    if new_query != old_query and (new_query or not finding.is_missing):
        query = _escaped(new.removeprefix(path_in(new)), found)
    if finding.suggestion and finding.suggestion.reason == AMONG_SOURCES:
        # Only the sources have it, beside what the link names.
        path = posixpath.join(posixpath.dirname(path), _quoted(Path(path_of(target)).name, found))
    elif finding.is_invalid or top_of(old) != top_of(new):
        path = _escaped(path_in(new), found)
    elif path_in(old) != path_in(new):
        styled = _in_its_style(new, target, found)
        path = _to_source_file(found, target, site, sources) or _to_page(found, path, old, styled)
        if path is None:
            return found.written
    return path + query + fragment


def _to_source_file(found: Located, target: str, site: Site, sources: Sources) -> str | None:
    """Where links name source files, and a generator turns them into URLs, name the target's."""
    written, folder = unquote(path_in(found.link.href)), Path(found.file.path).parent
    is_converted = found.file.path.lower().endswith(SOURCE_ENDINGS) and not (found.file.is_page or found.link.is_copied)
    if found.base is None or not is_converted:
        return None
    if site.pages.get(target, site.pages.get(path_in(target))):
        files = sources.files_of(target) if _names_sources(found) else []
    else:
        files = _files_of_asset(unquote(path_in(target)), sources) if found.file.names_files else []
    if len(files) != 1:
        return None
    path = Path(os.path.relpath(files[0].path, folder)).as_posix()
    # If the link names that file already, this generator does not turn it into a URL.
    return None if posixpath.normpath(written) == path else _quoted(_with_dot(path, written), found)


def _files_of_asset(url: str, sources: Sources) -> list[SourceFile]:
    """Give the files whose paths end most like it."""
    names = url.split("/")
    ends = ("/".join(names[start:]) for start in range(len(names)))
    return next(filter(None, map(sources.named, ends)), [])


def _names_sources(found: Located) -> bool:
    ending = ending_of(found.link.href)
    is_mistyped = ending not in ("", *HTML_ENDINGS) and found.file.names_files and not found.file.path.endswith(".rst")
    return (ending in SOURCE_ENDINGS and not found.file.takes_only_urls) or is_mistyped


def _in_its_style(new: str, target: str, found: Located) -> str:
    """A file may be named as a folder, with its ending or without."""
    written, new = path_in(found.link.href), path_in(new)
    if not is_file(target):
        return new
    is_bare, is_html = not ending_of(written.rstrip("/")), new.lower().endswith(HTML_ENDINGS)
    if is_index(new) and (is_bare or (is_html and ending_of(written) not in HTML_ENDINGS)):
        return new.rpartition("/")[0] + "/"
    is_on_github = found.file.is_page and found.file.path.lower().endswith(MARKDOWN_ENDINGS)
    return new.rpartition(".")[0] if is_bare and is_html and not is_on_github else new


def _to_page(found: Located, path: str, old: str, new: str) -> str | None:
    written = path_in(found.link.href)
    if found.base is None or written.startswith(("/", *WEB_SCHEMES)):
        return _with_other_end(found, path, old, new)
    top = top_of(new)
    relative = posixpath.relpath(f"/{unquote(new.removeprefix(top))}", f"/{f'{found.base}/'.removeprefix(top)}")
    has_slash = new.endswith("/") and (written.endswith("/") or ending_of(written) != "" or relative.endswith("."))
    return _quoted(_with_dot(relative, written) + "/" * has_slash, found)


def _with_other_end(found: Located, path: str, old: str, new: str) -> str | None:
    """Replace only the names that differ. What a template or a server puts before them stays."""
    ending = ending_of(path)
    if ending in SOURCE_ENDINGS and found.link.is_rooted:
        # A navigation file or a shortcode names the source.
        old, new = route_of(old), route_of(new)
        path, new = path.removesuffix(ending), new + ending
    start = top_of(path) or path[: len(path) - len(path.lstrip("/"))]
    olds, news = unquote(path_in(old)).rstrip("/").split("/"), unquote(new).split("/")
    shared = sum(takewhile(bool, map(eq, olds, news)))
    names = [name for name in path.removeprefix(start).split("/") if name]
    kept = len(names) - (len(olds) - shared)
    climb = [".."] * -kept if not start else []
    if kept < 0 and start:
        # What is wrong stands before the link, where a template's variable or a generator puts it.
        return None
    return start + "/".join([*names[: max(0, kept)], *climb, *(_quoted(name, found) for name in news[shared:])])


def _with_dot(path: str, written: str) -> str:
    return f"./{path}" if written.startswith("./") and not path.startswith(".") else path


def _quoted(path: str, found: Located) -> str:
    return _escaped(quote(path, safe=_PATH_SIGNS, errors="surrogateescape"), found)


def _escaped(link: str, found: Located) -> str:
    """Letters beyond ASCII stay readable where the author writes them so, and the file's encoding has them."""
    if "%" not in found.written and found.file.source.encoding.startswith("utf"):
        link = readable_escapes(link)
    return _UNSAFE.sub(lambda sign: quote(sign[0], safe=""), link)
