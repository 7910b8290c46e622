"""report.gitlab.json: a code quality report, which GitLab shows in a merge request."""

import json
from collections.abc import Iterator

from spidey_project.base.wording import printable
from spidey_project.reports.arrangement import by_page, fingerprints
from spidey_project.reports.model import Report
from spidey_project.reports.text import message_of


def render(report: Report) -> Iterator[str]:
    places = [place for page in by_page(report.findings) for place in page.places]
    issues = [
        {
            "description": printable(message_of(place.finding, place.referrer)),
            "check_name": place.finding.verdict.kind,
            "fingerprint": fingerprint,
            "severity": "major" if place.finding.is_broken else "info",
            "location": {"path": place.referrer.name, "lines": {"begin": place.referrer.line or 1}},
        }
        for place, fingerprint in zip(places, fingerprints(places), strict=True)
    ]
    yield json.dumps(issues, indent=1) + "\n"
