"""report.html: one file that asks nothing of the network."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from spidey_project.base.wording import printable
from spidey_project.reports.arrangement import START_URLS, places_of
from spidey_project.reports.model import Report
from spidey_project.reports.templating import environment
from spidey_project.reports.text import advice_of, label_of, readable, target_of


def render(report: Report) -> Iterator[str]:
    template = environment("spidey_project.reports").get_template("report.html")
    return template.generate(report=report, data=_data(report))


def _data(report: Report) -> dict[str, Any]:
    """Give every place, for filter.js. Each text stands once and is referred to by number, to keep the file small."""
    numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
    findings = []
    for finding in report.findings_by_urgency:
        spread = report.spread_of(finding)
        verdict = finding.verdict
        words = (target_of(finding), verdict.verdict, verdict.kind, finding.reason, spread.in_words, advice_of(finding))
        places = []
        for place in places_of(finding):
            referrer = place.referrer
            texts = (referrer.name, label_of(referrer), referrer.href or "", place.in_words)
            places.append([*(numbers[text] for text in texts), referrer.line or 0, referrer.column or 0])
        findings.append([*(numbers[word] for word in words), int(report.is_new(finding)), places])
    return {
        "startUrls": START_URLS,
        "hasSources": bool(report.config.sources),
        "texts": [printable(readable(text)) for text in numbers],
        "findings": findings,
    }
