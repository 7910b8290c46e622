"""report.html: one file that asks nothing of the network."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from spidey_project.processors.findings import Referrer
from spidey_project.reports.arrangement import START_URLS
from spidey_project.reports.model import Report
from spidey_project.reports.templating import environment
from spidey_project.reports.text import printable, readable, target_of


def render(report: Report) -> Iterator[str]:
    template = environment("spidey_project.reports").get_template("report.html")
    return template.generate(report=report, data=_data(report))


def _data(report: Report) -> dict[str, Any]:
    """Give every place, for filter.js. Each text stands once and is referred to by number, to keep the file small."""
    numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
    findings = []
    for finding in report.findings_by_urgency:
        spread = report.spread_of(finding)
        words = (target_of(finding), finding.verdict.verdict, finding.verdict.kind, finding.reason, spread.in_words)
        places = [
            (numbers[each.source], numbers[each.text], each.line or 0)
            for each in finding.referrers or [Referrer(START_URLS)]
        ]
        findings.append([*(numbers[word] for word in words), int(report.is_new(finding)), places])
    return {"startUrls": START_URLS, "texts": [printable(readable(text)) for text in numbers], "findings": findings}
