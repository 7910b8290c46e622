"""report.html: one file that asks nothing of the network."""

from collections.abc import Iterator

from spidey_project.reports.model import Report
from spidey_project.reports.templating import environment


def render(report: Report) -> Iterator[str]:
    return environment("spidey_project.reports").get_template("report.html").generate(report=report)
