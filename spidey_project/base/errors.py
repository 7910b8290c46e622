"""Spidey's exceptions and exit codes. Every message is one line, fit to show a user."""

import errno
import os
import re
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum, StrEnum
from importlib import import_module
from traceback import walk_tb
from typing import Self

# The modules that call a user's code. That code may itself lie in this package, as a spider does.
_CALLER = re.compile(
    r"(asyncio|concurrent|contextlib|importlib|scrapy|twisted"
    r"|spidey_project\.(cli\.run|commands|download|durable|engine|spiders\.(base|spidey)"
    r"|middlewares\.(links|login|outage|render|robots)))\b"
)
_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


class ExitCode(IntEnum):
    COMPLETE = 0
    FAILED = 1
    USAGE = 2
    FINDINGS = 3
    PAUSED = 4


class Cause(StrEnum):
    """Why a page is failed or blocked: the `error` of report.json."""

    DNS = "dns"
    REFUSED = "connection-refused"
    CONNECTION = "connection-failed"
    TIMEOUT = "timeout"
    TLS = "tls"
    TRUNCATED = "truncated"
    BAD_RESPONSE = "bad-response"
    PROXY = "proxy-refused"
    SHORTAGE = "out-of-resources"
    INVALID_REDIRECT = "invalid-redirect"
    TOO_LARGE = "too-large"
    TOO_DEEP = "too-deep"
    UNREADABLE = "no-permission"
    NOT_RENDERED = "not-rendered"
    NOT_CACHED = "not-cached"
    PROCESSOR = "processor-error"
    COMPONENT = "component-error"
    DROPPED = "dropped"
    WORKER_LOST = "worker-lost"
    ROBOTS = "robots-txt"
    PRIVATE = "private-address"


NETWORK_CAUSES = frozenset(
    {
        Cause.DNS,
        Cause.REFUSED,
        Cause.CONNECTION,
        Cause.TIMEOUT,
        Cause.TLS,
        Cause.TRUNCATED,
        Cause.BAD_RESPONSE,
        Cause.PROXY,
        Cause.SHORTAGE,
    }
)
BLOCKING_CAUSES = frozenset({Cause.ROBOTS, Cause.PRIVATE})
# In the detail of a failure that a visitor might not meet. It is stored, so its wording must stay.
IN_DOUBT = "a browser may accept this"


# It begins the error of a crawl whose session has ended. It is stored, so its wording must stay.
SIGNED_OUT = "not signed in: "


class SpideyError(Exception):
    """The root of Spidey's exceptions."""

    exit_code = ExitCode.FAILED


class UsageError(SpideyError, ValueError):
    """An option, a setting or an input file is wrong."""

    exit_code = ExitCode.USAGE


class BusyError(SpideyError):
    """Another run of the site is under way. Nothing was begun."""

    exit_code = ExitCode.PAUSED


class MissingExtraError(SpideyError):
    """An optional dependency is not installed."""


class StoreError(SpideyError):
    """The store can't be opened, read or written."""


class ForbiddenError(StoreError):
    """The store's user lacks a right, such as that to write."""


class SearchError(SpideyError):
    """The search index can't be used."""


class OutputError(SpideyError):
    """A saved file or a report can't be written."""

    @classmethod
    def writing(cls, path: object, error: OSError) -> "OutputError":
        return cls(f"cannot write {path}: {error.strerror or error}")


class ClashError(OutputError):
    """Writing would replace something that is not this run's to replace. Nothing was touched."""


class CrawlError(SpideyError):
    """No page can be had until the user acts. The crawl stops, and can be resumed."""


class FetchError(SpideyError):
    """A page could not be had. `cause` is the same word as in report.json."""

    def __init__(self, cause: Cause, detail: str, status: int | None = None) -> None:
        super().__init__(cause, detail, status)
        self.cause = cause
        self.detail = detail
        self.status = status

    def __str__(self) -> str:
        return f"{self.cause} ({self.detail})"

    def in_doubt(self) -> Self:
        """Give the same failure, marked as one that browsers are known to overlook."""
        return type(self)(self.cause, f"{self.detail}; {IN_DOUBT}", self.status)


class NetworkError(FetchError):
    """A download failed in a way that another try may mend."""


class ShortageError(FetchError):
    """This machine ran out of something that a download needs."""

    def __init__(self, detail: str) -> None:
        super().__init__(Cause.SHORTAGE, detail)
        self.args = (detail,)


def describe(error: BaseException) -> str:
    """Any exception as one line."""
    text = " ".join(str(error).encode(errors="replace").decode().split())
    if isinstance(error, SpideyError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def blame(error: BaseException) -> str:
    """An exception of a user's code as one line, which names the function that Scrapy or Spidey called."""
    if not isinstance(error, SpideyError):
        for frame, _ in walk_tb(error.__traceback__):
            if not _CALLER.match(frame.f_globals.get("__name__", "")):
                return f"{frame.f_code.co_qualname} raised {describe(error)}"
    return describe(error)


def shortened(message: str, most: int = 500) -> str:
    """Cut the middle out of a message that quotes a long value. The cause stands at one end or the other."""
    if len(message) <= most:
        return message
    return f"{message[: most // 2]}…{message[-most // 4 :]}"


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """The message for a misspelt name, with the nearest valid spelling."""
    names = list(valid)
    if nearest := get_close_matches(name, names, n=1, cutoff=0.5):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    choices = f"; choose from {', '.join(names)}" if 0 < len(names) <= 12 else ""
    return f"unknown {kind} {name!r}{choices}"


def require(module: str, *, extra: str, purpose: str) -> None:
    """Import an optional dependency, or say how to install it."""
    try:
        # A driver's use of a deprecated name in its own dependencies is nothing that our user can act on.
        with warnings.catch_warnings(action="ignore"):
            import_module(module)
    except ImportError:
        raise MissingExtraError(f"{purpose} needs {module}; {install_advice(extra)}") from None


def install_advice(extra: str) -> str:
    return f'in Spidey\'s folder, run: pip install ".[{extra}]"'


def too_large(limit: int, status: int) -> FetchError:
    return FetchError(Cause.TOO_LARGE, f"the body is over {limit:,} bytes", status)


def shortage_in(error: BaseException) -> ShortageError | None:
    """Give the shortage that caused `error`, if one did."""
    if not isinstance(error, OSError):
        return None
    if error.errno == errno.EADDRNOTAVAIL:
        return ShortageError(os.strerror(errno.EADDRNOTAVAIL))
    for number in _EXHAUSTED:
        # When a host's addresses fail in different ways, only the message has their numbers.
        if error.errno == number or f"[Errno {number}]" in str(getattr(error, "os_error", error)):
            advice = "; see ulimit -n" if number == errno.EMFILE else ""
            return ShortageError(os.strerror(number) + advice)
    return None
