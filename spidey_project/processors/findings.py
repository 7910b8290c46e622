"""What a link's outcome means."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from spidey_project.base.errors import IN_DOUBT, NETWORK_CAUSES, Cause
from spidey_project.base.net.urls import authority_of, host_of, is_within
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Outcome, State
from spidey_project.plan.outcomes import is_walled

BROKEN = "broken"
UNVERIFIED = "unverified"
# Failures that say nothing about the link.
_KINDS_OF_OUR_OWN: dict[str | None, str] = {
    Cause.NOT_CACHED: "not-cached",
    Cause.PROXY: "network-down",
    Cause.SHORTAGE: "not-checked",
}


class Verdict(NamedTuple):
    verdict: str
    kind: str
    status: int | None = None
    # The `error` of the page that the link leads to.
    error: str | None = None


REDIRECT_LOOP = Verdict(BROKEN, "redirect-loop")
MISSING_ANCHOR = Verdict(BROKEN, "missing-anchor", 200)
INVALID_URL = Verdict(BROKEN, "invalid-url")
UNDEFINED_REFERENCE = Verdict(BROKEN, "undefined-reference")
OUTSIDE_BASE = Verdict(BROKEN, "outside-base")
PRIVATE_ADDRESS = Verdict(BROKEN, "private-address")
NOT_READ = Verdict(UNVERIFIED, "not-read")
HOST_UNRESPONSIVE = Verdict(UNVERIFIED, "host-unresponsive")


def judge(outcome: Outcome) -> Verdict | None:
    """The finding that a link to a page with this final outcome is, if any."""
    status, error = outcome.status, outcome.error
    if outcome.state is State.BLOCKED:
        return Verdict(UNVERIFIED, "blocked", error=error)
    if error in _KINDS_OF_OUR_OWN:
        return Verdict(UNVERIFIED, _KINDS_OF_OUR_OWN[error], error=error)
    if error in NETWORK_CAUSES:
        if IN_DOUBT in (outcome.detail or ""):
            return Verdict(UNVERIFIED, "nonstandard", error=error)
        return Verdict(BROKEN, "unreachable", error=error)
    if error == Cause.INVALID_REDIRECT:
        return INVALID_URL._replace(status=status, error=error)
    if is_walled(outcome):
        return Verdict(UNVERIFIED, "bot-wall", status)
    if status is not None and status >= 400:
        # It decides even if the error page could not be read.
        return _judge_status(status)._replace(error=error)
    if error:
        return NOT_READ._replace(status=status, error=error)
    return None


def _judge_status(status: int) -> Verdict:
    if status in (401, 403) or status >= 600:
        return Verdict(UNVERIFIED, "forbidden", status)
    if status == 429:
        return Verdict(UNVERIFIED, "rate-limited", status)
    if status in (404, 410):
        return Verdict(BROKEN, "not-found", status)
    return Verdict(BROKEN, "client-error" if status < 500 else "server-error", status)


class Source(NamedTuple):
    """Where a link stands in the files that the site was made from."""

    # Its path from the current folder.
    file: str
    line: int
    column: int
    href: str


class Referrer(NamedTuple):
    page: str
    text: str = ""
    line: int | None = None
    # For a page on disk, its path from the current folder.
    file: str | None = None
    href: str | None = None
    column: int | None = None
    # What has the link, if it has no text.
    element: str | None = None
    source: Source | None = None

    @property
    def at_source(self) -> "Referrer":
        """The place to edit: the link as its source has it, if that is known."""
        return self._replace(**self.source._asdict()) if self.source else self

    @property
    def name(self) -> str:
        return self.file or self.page

    def to_json(self) -> dict[str, Any]:
        data = self._asdict()
        if self.file is None:
            del data["file"]
        return data | {"source": self.source and {"file": self.source.file, "line": self.source.line}}


class Suggestion(NamedTuple):
    """The link that was probably meant."""

    url: str
    reason: str
    # One answer fits, and no other comes close.
    sure: bool


@dataclass
class Finding:
    url: str
    verdict: Verdict
    referrers: list[Referrer] = field(default_factory=list)
    suggestion: Suggestion | None = None

    @property
    def is_broken(self) -> bool:
        return self.verdict.verdict == BROKEN

    @property
    def is_missing(self) -> bool:
        """Whether the site has no such page, and so it may have moved."""
        return self.verdict.kind in ("not-found", "soft-404")

    @property
    def is_invalid(self) -> bool:
        """Whether `url` may be the link's text as it was written, and no address."""
        return self.verdict.kind in (INVALID_URL.kind, UNDEFINED_REFERENCE.kind)

    @property
    def reason(self) -> str:
        """For people: `not-found, 404`."""
        _, kind, status, error = self.verdict
        detail = error if kind == NOT_READ.kind else status or error
        if kind == "missing-anchor" or detail in (None, kind):
            return kind
        return f"{kind}, {detail}"

    def checked(self) -> "Finding":
        """Give this finding back, or raise ValueError if no report could show it."""
        if self.verdict.verdict not in (BROKEN, UNVERIFIED):
            raise ValueError(f"a verdict is {BROKEN!r} or {UNVERIFIED!r}, not {self.verdict.verdict!r}")
        return self

    def to_json(self) -> dict[str, Any]:
        referrers = [referrer.to_json() for referrer in self.referrers]
        suggestion = self.suggestion and self.suggestion._asdict()
        return {"url": self.url, **self.verdict._asdict(), "suggestion": suggestion, "referrers": referrers}


def sift(lists: Iterable[list[Finding]]) -> list[Finding]:
    """The one filter between the processors and the reports. A fault that several report counts once."""
    kept: dict[tuple[str, str], Finding] = {}
    for findings in lists:
        for finding in findings:
            key = (finding.url, finding.verdict.kind)
            if key in kept:
                referrers = dict.fromkeys(kept[key].referrers + finding.referrers)
                kept[key] = replace(kept[key], referrers=list(referrers))
            else:
                kept[key] = finding
    return list(kept.values())


def is_accepted(url: str, verdict: Verdict, config: SpideyConfig) -> bool:
    """Whether `accept` covers the status that `url` answered with. A host stands for its subdomains too."""
    if verdict.error and (verdict.status or 0) < 400:
        return False
    for rule in config.accept:
        status, _, site = rule.partition("@")
        if int(status) == verdict.status and (site in ("", authority_of(url)) or is_within(host_of(url), site)):
            return True
    return False
