"""report.sarif: SARIF 2.1.0, with a fix wherever one is sure."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from spidey_project.base.net.urls import WEB_SCHEMES
from spidey_project.base.version import VERSION
from spidey_project.base.wording import printable
from spidey_project.fixes.edits import Editor
from spidey_project.fixes.respelling import Edit
from spidey_project.reports.arrangement import Place, by_page, fingerprints
from spidey_project.reports.model import Report
from spidey_project.reports.text import advice_of, message_of

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# In a message, brackets make a link and braces an argument.
_SYNTAX = re.compile(r"([\\\[\]])|([{}])")


def render(report: Report) -> Iterator[str]:
    sure = [finding for finding in report.findings if finding.suggestion and finding.suggestion.sure]
    edits = Editor(report.results.crawl, report.broken).edits(sure) if sure else {}
    by_place = {referrer.at_source: edit for referrer, edit in edits.items()}
    places = [place for page in by_page(report.findings) for place in page.places]
    kinds = sorted({finding.verdict.kind for finding in report.findings})
    rules = [{"id": kind, "shortDescription": {"text": f"Link: {kind.replace('-', ' ')}"}} for kind in kinds]
    run = {
        "tool": {"driver": {"name": "Spidey", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": report.crawl.complete and not report.error}],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(place, fingerprint, by_place.get(place.referrer))
            for place, fingerprint in zip(places, fingerprints(places), strict=True)
        ],
    }
    yield json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _result(place: Place, fingerprint: str, edit: Edit | None) -> dict[str, Any]:
    finding, referrer = place.finding, place.referrer
    location: dict[str, Any] = {"artifactLocation": _artifact(referrer.name if finding.referrers else finding.url)}
    if referrer.line:
        location["region"] = {"startLine": referrer.line} | (
            {"startColumn": referrer.column} if referrer.column else {}
        )
    result: dict[str, Any] = {
        "ruleId": finding.verdict.kind,
        "level": "error" if finding.is_broken else "warning",
        "message": _message(message_of(finding, referrer)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"link/v1": fingerprint},
    }
    if edit:
        result["fixes"] = [{"description": _message(advice_of(finding)), "artifactChanges": [_change(edit)]}]
    return result


def _change(edit: Edit) -> dict[str, Any]:
    file, link = edit.found.file, edit.found.link
    ends = (*file.position(link.start), *file.position(link.end))
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), ends, strict=True))
    replacement = {"deletedRegion": region, "insertedContent": {"text": edit.new}}
    return {"artifactLocation": _artifact(file.name), "replacements": [replacement]}


def _artifact(name: str) -> dict[str, str]:
    return {"uri": name if name.startswith(WEB_SCHEMES) else quote(name, errors="surrogateescape")}


def _message(text: str) -> dict[str, str]:
    return {"text": _SYNTAX.sub(lambda sign: f"\\{sign[1]}" if sign[1] else sign[2] * 2, printable(text))}
