"""The statuses that a user takes as fine."""

from spidey_project.base.net.urls import authority_of, host_of, is_within
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.findings import Verdict


def is_accepted(url: str, verdict: Verdict, config: SpideyConfig) -> bool:
    """Whether `accept` covers the status that `url` answered with. A host stands for its subdomains too."""
    if verdict.error and (verdict.status or 0) < 400:
        return False
    for rule in config.accept:
        status, _, site = rule.partition("@")
        if int(status) == verdict.status and (site in ("", authority_of(url)) or is_within(host_of(url), site)):
            return True
    return False
