"""The files that a site was made from, and which page each becomes."""

import os
import re
from bisect import bisect_left, bisect_right
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path

from spidey_project.base import quirks
from spidey_project.base.memo import Memo
from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.urls import path_of
from spidey_project.fixes.names import SOURCE_ENDINGS, is_index, route_of_path
from spidey_project.fixes.sources.markdown import markdown_links
from spidey_project.fixes.sources.markup import SourceLink, navigation_links, template_links, with_line_feeds
from spidey_project.fixes.sources.projects import Projects
from spidey_project.fixes.sources.rst import aligned_blocks, rst_links
from spidey_project.folders.listing import walk
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import HTML_ENDINGS, MARKDOWN_ENDINGS
from spidey_project.readers.source_bytes import Source

_PAGES = (*SOURCE_ENDINGS, *HTML_ENDINGS, ".css")
# What reStructuredText includes, and no page is made of.
_INCLUDED = (".txt", ".inc")
_RST = (".rst", *_INCLUDED)
_TEMPLATES = (".astro", ".erb", ".hbs", ".j2", ".jinja", ".jinja2", ".jsx", ".liquid", ".njk", ".tmpl", ".tsx", ".vue")
_NAVIGATION = (".yml", ".yaml", ".toml", ".json", ".js", ".mjs", ".ts", ".mts", "conf.py")
# A larger one holds data, or a script's bundle.
_LARGEST_NAVIGATION = 1_000_000
_LARGEST_FILE = 20_000_000
# Where generators put what they build. A folder of such a name is one if it has an index.html.
_BUILD_FOLDER = re.compile(r".*?/(?:_?site|public|_?build(?:/html|/dirhtml)?|dist|out)(?=/)")
# Hugo and MkDocs keep a translation beside its original, as guide.de.md.
_TRANSLATION = re.compile(r"\.([a-z]{2}(?:-[a-zA-Z]{2,4})?)(?=\.md$)")
_INCLUDE = re.compile(
    r"""(?:include|readfile|8<-*|\{!)[^\n/.]{0,20}?[\s"'=]([\w./-]+\.(?:mdx?|rst|txt|inc))\b""", re.IGNORECASE
)
# A page's front matter may give it another name, or another path.
_OWN_ADDRESS = re.compile(rb"""^(slug|url|permalink) *[:=] *["']?([^"'\s]+)""", re.MULTILINE)
_FRONT_MATTER_BYTES = 4000


class SourceFile:
    """It is read when it is first needed. One that can't be read has no links."""

    def __init__(
        self, path: str, is_wanted: Callable[[str], object], projects: Projects, *, is_page: bool = False
    ) -> None:
        """It has only the links whose address `is_wanted`."""
        self._is_wanted = is_wanted
        self.projects = projects
        self.path = path
        # Whether it is what was checked, and not what a generator reads.
        self.is_page = is_page

    @cached_property
    def name(self) -> str:
        return os.path.relpath(self.path)

    @cached_property
    def real_path(self) -> Path:
        return Path(self.path).resolve()

    @cached_property
    def data(self) -> bytes:
        most = _LARGEST_NAVIGATION if self.path.endswith(_NAVIGATION) else _LARGEST_FILE
        try:
            with open(self.path, "rb", buffering=0) as file:  # noqa: PTH123
                return file.read() if os.fstat(file.fileno()).st_size <= most else b""
        except OSError:
            return b""

    @cached_property
    def source(self) -> Source:
        return Source(self.data, ContentType.parse("text/css" if self.path.endswith(".css") else "text/html"))

    @cached_property
    def links(self) -> list[SourceLink]:
        found = self._scan(self.source.text, f".{self.path.rpartition('.')[2].lower()}")
        return sorted(
            (link for link in found if self._is_wanted(link.href)), key=lambda link: link.used_at or link.start
        )

    def _scan(self, text: str, ending: str) -> Iterable[SourceLink]:
        if ending in MARKDOWN_ENDINGS:
            return markdown_links(text, self._is_wanted, is_mdx=ending == ".mdx", is_built=not self.is_page)
        if ending in _RST:
            return rst_links(text)
        if ending == ".css" or self.is_page:
            return _links_of_page(self.source, is_css=ending == ".css")
        return navigation_links(text) if self.path.endswith(_NAVIGATION) else template_links(text)

    @cached_property
    def distinct_links(self) -> list[SourceLink]:
        return [link for link in self.links if self.alike_in_tag(link)[0] is link]

    def alike_in_tag(self, link: SourceLink) -> list[SourceLink]:
        """A tag that has one link twice, as in `src` and `srcset`, makes one place."""
        if link.used_at is not None or not self.path.lower().endswith(HTML_ENDINGS + MARKDOWN_ENDINGS):
            return [link]
        text = self.source.text
        span = (text.rfind("<", 0, link.start), text.find(">", link.end))
        if self.path.lower().endswith(MARKDOWN_ENDINGS) and (span[0] < 0 or ">" in text[span[0] : link.start]):
            return [link]
        first, last = (bisect_left(self.links, at, key=lambda each: each.start) for at in span)
        return [each for each in self.links[first:last] if each.href == link.href] or [link]

    @cached_property
    def aligned(self) -> list[range]:
        return aligned_blocks(self.source.text) if self.path.endswith(_RST) else []

    @cached_property
    def includes(self) -> list[str]:
        """The ends of the paths of the files whose text it takes in."""
        return [path.lstrip("./") for path in _INCLUDE.findall(self.source.text)]

    @property
    def may_be_shared(self) -> bool:
        """Whether its links may be on any page, though none names it."""
        return self.path.lower().endswith(_PAGES + _TEMPLATES + _NAVIGATION)

    @cached_property
    def names_files(self) -> bool:
        """Whether its generator reads a link as the path of a file, and not as a URL. Sphinx does so for images."""
        is_so_built = self.projects.of(self.path, quirks.FILE_LINKING_GENERATORS) is not None
        return self.path.endswith(".rst") or (is_so_built and self.path.lower().endswith(MARKDOWN_ENDINGS))

    @cached_property
    def takes_only_urls(self) -> bool:
        """Whether its generator leaves a link to a `.md` file as it is. Hugo does, unless a template renders links."""
        project = self.projects.of(self.path, quirks.HUGO)
        return project is not None and not self.projects.has_link_hook(project.folder)

    @property
    def is_template(self) -> bool:
        return self.path.lower().endswith(HTML_ENDINGS) and (b"{{" in self.data or b"{%" in self.data)

    @cached_property
    def _line_starts(self) -> list[int]:
        text = self.source.text
        lines = with_line_feeds(text).split("\n")
        return [int(text.startswith("\ufeff")), *accumulate(len(line) + 1 for line in lines[:-1])]

    def position(self, offset: int) -> tuple[int, int]:
        """Give the line and the column, both from 1."""
        line = max(1, bisect_right(self._line_starts, offset))
        return line, offset - self._line_starts[line - 1] + 1


def _links_of_page(source: Source, *, is_css: bool) -> Iterator[SourceLink]:
    # Most sources are Markdown, and loading the HTML parser would be a tenth of their time.
    from spidey_project.readers.spans import Role, css_spans, html_spans
    from spidey_project.readers.trees import parse

    spans = css_spans(source.text) if is_css else html_spans(source.text, parse(source.readable, with_spans=True))
    return (SourceLink(span.href, span.start, span.end) for span in spans if span.role <= Role.QUOTED_LINK)


def source_paths(config: SpideyConfig) -> Iterator[tuple[str, str]]:
    """Give each file's path, and its path within the folder that was given."""
    checked = [path_of(url) for url in config.path if url.endswith("/")]
    for given in config.sources:
        if Path(given).is_file():
            yield given, f"/{Path(given).name}"
        is_left_out = Memo(partial(_is_left_out, given))
        built = tuple(folder for folder in checked if folder.startswith(f"{given}/") and folder != f"{given}/")
        for path in sorted(walk(given, config.replace(staged=False), bool)):
            within = path.removeprefix(given.rstrip("/"))
            if not (path.endswith("/") or path.startswith(built) or is_left_out[within.rpartition("/")[0]]):
                yield path, within


def _is_left_out(given: str, folder: str) -> bool:
    build = _BUILD_FOLDER.match(f"{folder}/")
    return "/site-packages" in folder or bool(build and Path(f"{given}{build[0]}/index.html").exists())


def pair_up(files: dict[str, str], pages: Iterable[str]) -> dict[str, list[str]]:
    """Give the files that each of the pages' routes may be made from. `files` are as `source_paths` gives them.

    A file and a page belong together if neither has another whose path ends more like its own.
    """
    routes = {route: _names_in(route.partition("://")[2].partition("/")[2]) for route in sorted(pages)}
    documents = {path: within for path, within in files.items() if path.lower().endswith(_PAGES)}
    names = {path: _names_of_file(_stated_address(path, within)) for path, within in documents.items()}
    pairs: dict[str, list[str]] = {}
    files_by_name = _by_last_name(names)
    for name, some_routes in _by_last_name(routes).items():
        some_files = files_by_name.get(name, {})
        if len(some_files) <= len(some_routes) == 1:
            pairs[next(iter(some_routes))] = list(some_files)
        else:
            pages_of, files_of = _best_matches(some_files, some_routes), _best_matches(some_routes, some_files)
            pairs |= {route: [path for path in paths if route in pages_of[path]] for route, paths in files_of.items()}
    # The home page has no name of its own. Its file is the topmost index that is no other page's.
    home = min(routes, key=len, default="")
    taken = {path for paths in pairs.values() for path in paths}
    indexes = [path for path in documents if path not in taken and is_index(path)]
    if indexes and not pairs.get(home):
        proper = [path for path in indexes if "readme" not in Path(path).name.lower()] or indexes
        depth = min(len(names[path]) for path in proper)
        pairs[home] = [path for path in proper if len(names[path]) == depth]
    return pairs


def _by_last_name(paths: dict[str, tuple[str, ...]]) -> dict[str, dict[str, tuple[str, ...]]]:
    found: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for key, names in paths.items():
        if names:
            found[names[-1]][key] = names
    return found


def _names_in(route: str) -> tuple[str, ...]:
    return tuple(filter(None, route.lower().replace(" ", "-").split("/")))


def _head_of(path: str) -> bytes:
    """Every source is opened for this, and a file object would double the time."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, _FRONT_MATTER_BYTES)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def _stated_address(path: str, within: str) -> str:
    head = _head_of(path).removeprefix(BOM_UTF8)
    fence = head[:3]
    stated = _OWN_ADDRESS.search(head[3:].partition(b"\n" + fence)[0]) if fence in (b"---", b"+++") else None
    if not stated or b"://" in stated[2]:
        return within
    address = stated[2].decode(errors="replace")
    is_name = stated[1] == b"slug" and not address.startswith("/")
    return f"{route_of_path(within).rpartition('/')[0]}/{address}" if is_name else address


def _names_of_file(within: str) -> tuple[str, ...]:
    language = _TRANSLATION.search(within)
    if language and language[1] != "js":
        within = f"/{language[1]}{_TRANSLATION.sub('', within)}"
    return _names_in(route_of_path(within))


def _best_matches(ones: dict[str, tuple[str, ...]], others: dict[str, tuple[str, ...]]) -> dict[str, list[str]]:
    """Give for each the shortest of the others that share the longest end with it."""
    shortest: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for key in sorted(others, key=lambda key: len(others[key])):
        names = others[key]
        for start in range(len(names)):
            found = shortest[names[start:]]
            if not found or len(others[found[0]]) == len(names):
                found.append(key)
    best = {}
    for key, names in ones.items():
        ends = (names[start:] for start in range(len(names)))
        best[key] = next((shortest[end] for end in ends if end in shortest), [])
    return best
