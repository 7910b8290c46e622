"""Netscape cookie files, as curl, wget and browser add-ons save them.

The standard library's reader wants a title line and tabs, and quotes the line that it fails on.
"""

import math
import re
from typing import NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.options.inputs import read_text

_HTTP_ONLY = "#httponly_"
_LINE = re.compile(
    r"(?P<domain>\.?[\w.:\[\]-]+)\t(?P<has_subdomains>true|false)\t(?P<path>/[^\t;]*)\t(?P<is_secure>true|false)"
    r"\t(?P<expires>-?\d+(?:\.\d+)?(?:e\+?\d+)?)?\t(?P<name>[^\x00-\x1f=;]*)(?:\t(?P<value>[^\x00-\x1f\x7f;]*))?",
    re.IGNORECASE,
)
_COLUMNS = "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value"


class SavedCookie(NamedTuple):
    host: str
    has_subdomains: bool
    path: str
    is_secure: bool
    # In seconds since 1970, and infinite for a session cookie.
    expires: float
    name: str
    value: str


def read_cookies(path: str) -> list[SavedCookie]:
    """Raises UsageError, which never quotes the file."""
    text = read_text(path)
    if text.lstrip().startswith(("[{", "[\n", "[ ", "{")):
        raise UsageError(f"{path} is JSON; export the cookies in the Netscape format (cookies.txt)")
    cookies = []
    for number, raw_line in enumerate(text.split("\n"), 1):
        line = raw_line.strip()
        if line.lower().startswith(_HTTP_ONLY):
            line = line[len(_HTTP_ONLY) :]
        elif not line or line.startswith("#"):
            continue
        match = _LINE.fullmatch(_with_tabs(line))
        if not match:
            raise UsageError(f"{path}, line {number}: expected a Netscape cookie: {_COLUMNS}, with tabs between")
        # Browsers keep cookies with no name, which no jar of Python's can.
        if match["name"]:
            cookies.append(_cookie(match))
    return cookies


def _with_tabs(line: str) -> str:
    """Pasting turns tabs into spaces. Where they are intact, a column may be empty."""
    columns = line.split("\t")
    if len(columns) not in (6, 7):
        columns = line.split(maxsplit=6)
    return "\t".join(column.strip() for column in columns)


def _cookie(match: re.Match[str]) -> SavedCookie:
    expires = float(match["expires"] or 0)
    return SavedCookie(
        host=_host(match["domain"]),
        has_subdomains=match["has_subdomains"].lower() == "true",
        path=match["path"],
        is_secure=match["is_secure"].lower() == "true",
        expires=expires if expires > 0 else math.inf,
        name=match["name"],
        value=match["value"] or "",
    )


def _host(domain: str) -> str:
    """Give the host as a URL has it. wget adds a port, and curl writes IPv6 without brackets."""
    host = domain.lower().removeprefix(".")
    if host.count(":") > 1 and not host.startswith("["):
        return f"[{host}]"
    return re.sub(r":\d+$", "", host)
