"""Reports are for acting on, and crawled text stays text in each."""

import csv
import re
from html import escape
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.site import Reply, page

MARKUP = '<script>alert("x")</script> ]]> & <img src=x>'
MARKDOWN = "[a](b) ![c](d) *e* `f` | g www.site.test http://site.test"
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)"]
CONTROLS = "a\x1b[2J\x07\x08\x9b\u202e\uffffb"
CONTROL_CODE = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e\uffff]")


@pytest.fixture
def run(serve, spidey):
    texts = [MARKUP, MARKDOWN, *FORMULAS, CONTROLS]
    links = "".join(f'<a href="/gone">{escape(text)}</a>\n' for text in texts)
    invalid = f'<a href="http://[{escape(MARKUP + CONTROLS)}"></a>'
    routes = {
        "/": f'{links}{invalid}<a href="/a"></a>',
        "/a": page("/_static/x_(1)", "/403"),
        "/403": Reply(status=403),
    }
    site = serve(routes)
    finished = spidey.check(site.url(), "--formats", "html,csv,junit,markdown")
    finished.site = site
    return finished


def test_no_report_holds_a_control_code(run):
    files = [(run.folder / f"report.{suffix}").read_text() for suffix in ("html", "csv", "junit.xml", "md")]
    for text in (run.out, *files):
        assert "[2J" in text
        assert not CONTROL_CODE.search(text)
    assert run.findings[0]["referrers"][-1]["text"] == CONTROLS


def test_the_terminal_groups_findings_by_the_page_to_edit(run):
    lines, url = run.out.splitlines(), run.site.url
    assert lines[:2] == [url(), f'  line 1:1: {url("/gone")} "{MARKUP}" - broken (not-found, 404)']
    assert lines[lines.index(url("/a")) + 2] == f"  line 1:30: {url('/403')} <a> - unverified (forbidden, 403)"
    assert "3 broken links, 1 unverified" in lines


def test_a_link_that_is_everywhere_does_not_crowd_out_the_others(serve, spidey):
    site = serve({"/": page("/a", text='<a href="/common"></a>\n' * 300), "/a": page("/rare")})
    out = spidey.check(site.url()).out
    assert (out.count("/common"), out.count("/rare")) == (5, 1)
    assert "and 295 more places" in out


def test_csv_has_a_row_for_each_place_and_no_formula(run):
    with (run.folder / "report.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == sum(len(finding["referrers"]) for finding in run.findings)
    first = [run.site.url("/gone"), "broken", "not-found", "404", run.site.url(), MARKUP, "1", "1", "/gone"]
    assert list(rows[0].values()) == first + [""] * 6
    assert [row["text"] for row in rows[2:6]] == [f"'{formula}" for formula in FORMULAS]


def test_junit_fails_broken_links_and_skips_unverified_ones(run):
    suite = ElementTree.parse(run.folder / "report.junit.xml").find("testsuite")
    counts = [len(suite.findall(path)) for path in ("testcase", "testcase/failure", "testcase/skipped")]
    assert counts == [int(suite.get(name)) for name in ("tests", "failures", "skipped")] == [6, 3, 1]
    assert MARKUP in suite.find("testcase/failure").text


def test_junit_is_not_green_when_nothing_could_be_checked(serve, spidey):
    run = spidey.check(serve({"/": Reply(status=403)}).url(), "--formats", "junit")
    assert "403" in ElementTree.parse(run.folder / "report.junit.xml").find(".//error").get("message")


def test_markdown_renders_crawled_text_as_text(run):
    source = (run.folder / "report.md").read_text()
    rendered = MarkdownIt("commonmark").enable("table").render(source)
    for text in (MARKUP, MARKDOWN):
        assert f"<td>{escape(text)}</td>" in rendered
    assert [line for line in source.splitlines() if line.startswith("## ")] == [
        f"## {run.site.url()}",
        f"## {run.site.url('/a')}",
    ]
    # GitHub links bare addresses, and takes any backslash in one as part of it.
    assert "www.site.test" not in source
    assert "http://site.test" not in source
    assert f'href="{run.site.url("/_static/x_(1)")}"' in rendered
