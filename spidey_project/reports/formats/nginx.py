"""redirects.nginx.conf: the sure moves as a map."""

import re
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from spidey_project.reports.formats.redirects import sure_moves
from spidey_project.reports.model import Report

_NOT_PLAIN = re.compile(rb"[^A-Za-z0-9/_-]")


def render(report: Report) -> Iterator[str]:
    yield "# Include this in the `http` block, and add to the site's `server` block:\n"
    yield "#     if ($spidey_moved) { return 301 $spidey_moved$is_args$args; }\n"
    yield "map $uri $spidey_moved {\n"
    # They are patterns because nginx compares plain keys in any letter case, so /Guide to /guide would loop.
    yield from (f'    "~^{_pattern(old)}$" "{new}";\n' for old, new in sure_moves(report).items())
    yield "}\n"


def _pattern(path: str) -> str:
    escaped = _NOT_PLAIN.sub(
        lambda sign: b"\\." if sign[0] == b"." else b"\\x%02x" % sign[0][0], unquote_to_bytes(path)
    )
    return escaped.decode()
