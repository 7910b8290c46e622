"""The links of reStructuredText, with where each address stands. Code and comments have none.

A `:doc:` or a `:ref:` that Sphinx can't resolve makes no link, so it never is a broken one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from spidey_project.fixes.names import plain
from spidey_project.fixes.sources.markup import SourceLink, attribute_links, with_line_feeds
from spidey_project.readers.text import blanked

_CODE_DIRECTIVES = (
    "code|code-block|code-tab|doctest|ipython|math|productionlist|sourcecode|testcode|testoutput|testsetup"
)
_OPENS_CODE = re.compile(rf"\.\. (?:{_CODE_DIRECTIVES}) ?::.*|(?!\.\. ).*::")
_OPENS_COMMENT = re.compile(r"\.\.(?: (?![_\[|])(?!.*::).*)?")
_BULLET = re.compile(r"\s*(?:(?:[-*+]|\d+\.|#\.) +)?")
_LITERAL = re.compile(r"``(?:[^`]|`(?!`)){1,1000}``")
_LINK = re.compile(
    r"""(?<![\w:`])`(?P<text>[^`<]*+)<(?P<embedded>[^`<>]++)>`_
      | ^[ \t]*(?:\.\.[ ]_(?P<name>[^:\n]+):|__)(?:[ \t]+|[ \t]*\n[ \t]+)(?P<target>[^\s]+)[ \t]*$
      | (?:(?<=[ ])(?:image|figure)::|:target:)[ \t]+(?P<image>[^\s]+)
      | (?<![\w"'=])(?P<bare>https?://[^\s<>`"]*[\w/=])""",
    re.MULTILINE | re.VERBOSE,
)
# The border of a table, or the line below a title.
_RULE = re.compile(r"""^[ \t]*(?:\+[-=+]{3,}|=+(?: +=+)+|([-=~^"'#*+`])\1{3,})[ \t]*$""", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def aligned_blocks(source: str) -> list[range]:
    """Give where the tables and titles lie, in which a line must keep its length."""
    text = with_line_feeds(source)
    starts = [0, *(blank.end() for blank in _BLANK_LINE.finditer(text)), len(text)]
    return [range(start, end) for start, end in pairwise(starts) if _RULE.search(text, start, end)]


def rst_links(source: str) -> Iterator[SourceLink]:
    text = _LITERAL.sub(blanked, "\n".join(_without_code(with_line_feeds(source).split("\n"))))
    matches = list(_LINK.finditer(text))
    # The texts of the links that name each target, as in `the text <target_>`_.
    aliases = defaultdict(list)
    for match in matches:
        if (match["embedded"] or "").endswith("_"):
            aliases[plain(match["embedded"])].append(match["text"])
    for match in matches:
        kind = match.lastgroup or ""
        href = "".join(match[kind].split())
        texts: list[str | None] = [None]
        if match["name"]:
            texts = [match["name"], *aliases[plain(match["name"])]]
        elif kind in ("embedded", "bare"):
            texts = [(match["text"] or "").strip() or href]
        is_copied = kind != "image" or match[0].startswith(":target:")
        # Such a link may be used again by its text, and a figure links to its own image.
        for each in texts:
            yield SourceLink(href, *match.span(kind), each, is_reused=kind != "bare", is_copied=is_copied)
    # Those of raw HTML.
    yield from attribute_links(text, 0, len(text))


def _without_code(lines: list[str]) -> Iterator[str]:
    # What is indented further than this is left out.
    opened_at: int | None = None
    for line in lines:
        content = line.strip()
        if opened_at is not None and (not content or len(line) - len(line.lstrip()) > opened_at):
            yield " " * len(line)
            continue
        is_comment = _OPENS_COMMENT.fullmatch(content) is not None
        bullet = _BULLET.match(line)
        opened_at = bullet.end() if bullet and (is_comment or _OPENS_CODE.fullmatch(content)) else None
        yield " " * len(line) if is_comment else line
