"""report.junit.xml: a failure for each broken link, a skip for each unverified one, a pass for each good page."""

from collections.abc import Iterator
from html import escape

from spidey_project.base.net.responses import is_success
from spidey_project.base.wording import printable
from spidey_project.processors.findings import Finding
from spidey_project.reports.arrangement import places_of
from spidey_project.reports.model import Report
from spidey_project.reports.text import address, advice_of, label_of, position_of, target_of


def render(report: Report) -> Iterator[str]:
    def passed() -> Iterator[str]:
        pages = report.view.own_pages()
        return (job.url for job, outcome in pages if is_success(outcome.status) and not outcome.error)

    # Otherwise a run that checked little or nothing would look green.
    error = report.error or (None if report.crawl.complete else "the crawl is not complete")
    notes = _notes(report)
    failing = {finding.url for finding in (*report.broken, *report.unread)}
    failures = sum(finding.url in failing for finding in report.findings) + sum(tag == "failure" for _, tag, _ in notes)
    listed = len(report.findings) + len(notes)
    tests = listed + sum(1 for _ in passed()) + bool(error)
    counts = f'name="spidey" tests="{tests}" failures="{failures}" errors="{int(bool(error))}"'
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f'<testsuites {counts}>\n<testsuite {counts} skipped="{listed - failures}">\n'
    if error:
        yield f'<testcase classname="crawl" name="crawl">{_outcome("error", error)}</testcase>\n'
    for name, tag, message in notes:
        yield f'<testcase classname="crawl" name="{_xml(name)}">{_outcome(tag, message)}</testcase>\n'
    yield from (_case(each, "failure" if each.url in failing else "skipped") for each in report.findings)
    yield from (f'<testcase classname="pages" name="{_xml(address(url))}"/>\n' for url in passed())
    remarks = "\n".join(map(_xml, filter(None, _remarks(report))))
    if remarks:
        yield f"<system-out>{remarks}</system-out>\n"
    yield "</testsuite>\n</testsuites>\n"


def _notes(report: Report) -> list[tuple[str, str, str]]:
    """A case for each warning and each kind of notice: its name, its tag and its message."""
    tag = "failure" if report.config.strict and not report.acceptance.is_update else "skipped"
    warnings = [(warning.key.strip(), tag, warning.message) for warning in report.warnings]
    return warnings + [(group.kind, tag, group.in_words) for group in report.notice_groups]


def _remarks(report: Report) -> Iterator[str]:
    yield report.census.skipped_in_words
    if report.accepted:
        by = f"by {report.acceptance.file_name}" if report.acceptance.path else "on the web page"
        yield f"{report.accepted:,} accepted {by}."
    yield report.acceptance.in_words
    yield from report.acceptance.stale


def _case(finding: Finding, tag: str) -> str:
    places = places_of(finding) if finding.referrers else []
    parts = (
        (position_of(each.referrer), label_of(each.referrer), each.referrer.href, each.in_words) for each in places
    )
    lines = (" ".join(filter(None, each)) for each in parts)
    outcome = _outcome(tag, finding.reason, *filter(None, [advice_of(finding), *lines]))
    return f'<testcase classname="links" name="{_xml(target_of(finding))}">{outcome}</testcase>\n'


def _outcome(tag: str, message: str, *details: str) -> str:
    """GitLab shows only the text, so that has the message too."""
    text = "\n".join(map(_xml, (message, *details)))
    return f'<{tag} message="{_xml(message)}">{text}</{tag}>'


def _xml(text: str) -> str:
    return escape(printable(text))
