"""The links of HTML, of templates and of navigation files, with where each stands."""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from spidey_project.readers.css import srcset_places
from spidey_project.readers.text import blanked

_UNSHOWN = re.compile(
    r"<!--.*?(?:-->|\Z)|\{#\s.*?(?:#\}|\Z)|\{\{-? ?/\*.*?(?:\*/ ?-?\}\}|\Z)|(?<=<script>).*?(?=</script|\Z)", re.DOTALL
)
_EXPRESSION = re.compile(r"\{\{[^{}]*+\}\}|\{%[^{}%]*+%\}")
# The one path in `{{ "guide/" | relURL }}`, `{{< ref "guide.md" >}}` or `{% link guide.md %}`.
_PATH_WITHIN = re.compile(r"""[^"'=]*(["'])(?P<path>[^"'\s]+)\1[^"']*|\{%-? *link +(?P<bare>\S+) *-?%\}""")
_ATTRIBUTE = re.compile(
    r"""(?<=\s)(?P<name>href|src|srcset|poster|data|data-src|content|action|link|to)\s*=\s*"""
    r"""(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>[^\s"'>]+))""",
    re.IGNORECASE,
)
_LINK_TEXT = re.compile(r"[^<>]{0,2000}>(.{0,2000}?)</a\s*>", re.DOTALL | re.IGNORECASE)
_ANCHOR = re.compile(r"<a\s", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_COMMENT_LINE = re.compile(r"^[ \t]*(#|//).*", re.MULTILINE)
_VALUE = re.compile(
    r"""(["'])(?P<quoted>[^"'\s]+)\1(?!\s*[:=])|(?:: |- )[ ]*(?P<bare>[^"'\s]+)(?=\s*$|\s+#)""", re.MULTILINE
)
# A navigation entry has its label within this many characters of its link.
_LABEL_WITHIN = 200


class SourceLink(NamedTuple):
    href: str
    # Where `href` is written, in characters.
    start: int
    end: int
    # What a visitor reads, or None if that is not known.
    text: str | None = None
    # Where the link is used, if that is not where `href` is written.
    used_at: int | None = None
    # A generator puts the site's address before it.
    is_rooted: bool = False
    # It is written once for any number of links.
    is_reused: bool = False
    # In a navigation file, its own line and then the lines around it. They hold its text.
    around: tuple[str, ...] = ()
    # Every generator copies it as it is, so it is a URL and never the path of a file.
    is_copied: bool = False


def with_line_feeds(source: str) -> str:
    """End each line in one way. No position moves."""
    return source.replace("\r\n", " \n").replace("\r", "\n")


def unwrapped(source: str) -> str:
    """Blank out each expression of a template, but for a path within it. No position moves."""

    def path_alone(expression: re.Match[str]) -> str:
        match = _PATH_WITHIN.fullmatch(expression[0])
        if not match:
            # A shortcode may have attributes, as a tag does.
            return expression[0] if expression[0].startswith("{{<") and "=" in expression[0] else blanked(expression)
        start, end = match.span("path" if match["path"] else "bare")
        spaces = blanked(expression)
        return spaces[:start] + expression[0][start:end] + spaces[end:]

    return _EXPRESSION.sub(path_alone, source)


def follows_expression(source: str, start: int) -> bool:
    """Whether what begins here is a part of an expression, or comes right after one."""
    before = source[max(0, start - _LABEL_WITHIN) : start]
    return before.endswith(("}}", "%}")) or max(before.rfind("{{"), before.rfind("{%")) > max(before.rfind("}"), -1)


def template_links(source: str) -> Iterator[SourceLink]:
    text = unwrapped(_UNSHOWN.sub(blanked, source))
    for link in attribute_links(text, 0, len(text)):
        shown = _LINK_TEXT.match(source, link.end)
        is_known = link.text is not None and shown is not None and "{" not in shown[1]
        yield link._replace(text=link.text if is_known else None, is_rooted=follows_expression(source, link.start))


def attribute_links(text: str, start: int, end: int) -> Iterator[SourceLink]:
    for match in _ATTRIBUTE.finditer(text, start, end):
        group, name = match.lastgroup or "", match["name"].lower()
        value, begins = match[group], match.start(group)
        if name == "srcset":
            for at, url in srcset_places(value):
                yield SourceLink(url, begins + at, begins + at + len(url), is_copied=True)
        elif href := value.strip():
            begins += value.index(href)
            is_anchor = _ANCHOR.match(text, max(0, text.rfind("<", 0, match.start()))) is not None
            shown = _LINK_TEXT.match(text, match.end()) if is_anchor else None
            words = unescape(_TAG.sub("", shown[1])).strip() if shown else ""
            yield SourceLink(unescape(href), begins, begins + len(href), words or None, is_copied=True)


def navigation_links(source: str) -> Iterator[SourceLink]:
    """Any value may be one. It counts only if a page has a link that it would make."""
    for match in _VALUE.finditer(_COMMENT_LINE.sub(blanked, source)):
        start, end = match.span("quoted" if match["quoted"] else "bare")
        before, after = source[max(0, start - _LABEL_WITHIN) : start], source[end : end + _LABEL_WITHIN]
        line = before.rpartition("\n")[2] + " " + after.partition("\n")[0]
        around = line, f"{before} {after}"
        yield SourceLink(source[start:end], start, end, is_rooted=True, is_reused=True, around=around)
