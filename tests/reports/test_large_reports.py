"""With very many findings, each report leads with the worst and loses none silently."""

import re

import pytest

from spidey_project import Finding, Monoid, Processor, Referrer, Verdict
from tests.site import page

FORMATS = ("--formats", "html,markdown")


class Planted(Processor[int]):
    monoid = Monoid(identity=int, combine=max)
    findings = ()

    async def apply(self, url, response):
        return 0

    def list_findings(self, result, crawl):
        return self.findings


class Many(Planted):
    def list_findings(self, result, crawl):
        pages = [f"https://site.test/docs/page-{number}.html" for number in range(20_000)]
        footers = [
            broken(f"https://site.test/footer-{n}", *(Referrer(each, "Legal", 9) for each in pages)) for n in range(4)
        ]
        return footers + [broken(f"{each}.png", Referrer(each, "A picture", 3)) for each in pages]


def broken(url, *referrers, kind="not-found"):
    return Finding(url, Verdict("broken", kind), list(referrers))


def using(name):
    return "--processors", "own", "-s", f'SPIDEY_PROCESSORS={{"own": "{__name__}.{name}"}}'


@pytest.fixture
def planted(serve, spidey, monkeypatch):
    def check(findings, *options):
        monkeypatch.setattr(Planted, "findings", findings)
        return spidey.check(serve({"/": "home"}).url(), *using("Planted"), *options)

    return check


def test_a_link_in_a_template_is_one_line_and_comes_first(serve, spidey):
    paths = [f"/{number}" for number in range(12)]
    site = serve({"/": page("/rare", *paths)} | dict.fromkeys(paths, '<a href="/legal">Legal</a>' * 2))
    run = spidey.check(site.url(), *FORMATS)
    spread = "24 places on 12 pages, probably in a shared template"
    first = f'{site.url("/legal")} "Legal" - broken (not-found, 404) in {spread}; first on {site.url("/0")}, line 1:1'
    assert run.out.splitlines()[:2] == [first, site.url()]
    assert run.out.count("/legal") == 1
    [row] = [line for line in (run.folder / "report.md").read_text().splitlines() if "/legal" in line]
    assert spread in row


def test_a_link_that_is_only_popular_is_not_blamed_on_a_template(planted):
    run = planted([broken("https://site.test/x", *(Referrer(f"https://site.test/{n}", str(n), n) for n in range(30)))])
    assert "in 30 places on 30 pages; first" in run.out


def test_a_link_in_generated_indexes_is_one_line_whatever_its_texts(planted):
    places = (Referrer(f"https://site.test/index-{n % 17}", str(n), n) for n in range(1451))
    [line, blank, *_] = planted([broken("https://site.test/changelog", *places)]).out.splitlines()
    assert "in 1,451 places on 17 pages, probably in a shared template" in line
    assert blank == ""


def test_many_links_on_one_page_are_said_to_be_on_one_page(planted):
    rare = broken("https://site.test/rare", Referrer("https://site.test/"))
    many = [broken(f"https://site.test/{n}", Referrer("https://site.test/list", "", n)) for n in range(6956)]
    run = planted([rare, *many], *FORMATS)
    assert run.out.splitlines()[0] == "https://site.test/list - 6,956 bad links on one page"
    for text in (run.out, *((run.folder / f"report.{ending}").read_text() for ending in ("md", "html"))):
        assert "6,956 bad links on one page" in text
        assert "/rare" in text


@pytest.mark.parametrize(("links", "pages", "text"), [(3000, 1, "я" * 200), (600, 20, "*" * 9000), (3, 1, "")])
def test_markdown_fits_a_comment_and_accounts_for_every_place(planted, links, pages, text):
    findings = [
        broken(f"https://site.test/{n}", *(Referrer(f"https://site.test/{n}/{p}", text, 1) for p in range(pages)))
        for n in range(links)
    ]
    source = (planted(findings, *FORMATS).folder / "report.md").read_text()
    assert len(source.encode()) < 60_000
    left_out = re.search(r"Left out.*: ([\d,]+) of", source)
    listed = source.count("| broken |") * pages
    assert listed + (int(left_out[1].replace(",", "")) if left_out else 0) == links * pages
    assert listed > 0


def test_every_report_shows_a_file_in_place_of_its_url(planted, tmp_path):
    top = tmp_path.as_uri()
    place = Referrer(f"{top}/docs/my%20page.md", "there", 7, "docs/my page.md")
    findings = [broken(f"{top}/docs/no%20such.md#x", place), broken("file:///C:/a.png", place, kind="invalid-url")]
    run = planted(findings, "--formats", "html,markdown,csv,junit")
    assert run.out.splitlines()[:2] == [
        'docs/my page.md:7: docs/no such.md#x "there" - broken (not-found)',
        'docs/my page.md:7: file:///C:/a.png "there" - broken (invalid-url)',
    ]
    for ending in ("html", "md", "junit.xml"):
        text = (run.folder / f"report.{ending}").read_text()
        assert "docs/my page.md" in text
        assert top not in text
    rows = (run.folder / "report.csv").read_text().splitlines()
    assert rows[1] == f"{top}/docs/no%20such.md#x,broken,not-found,,docs/my page.md,there,7,,,,,,,,"


def test_a_baseline_takes_any_processors_findings(planted):
    findings = [broken("# not\na URL", Referrer("https://site.test/"), kind="to-do")]
    assert planted(findings, "--baseline", "known.txt", "--update-baseline").code == 0
    assert planted(findings, "--baseline", "known.txt").code == 0
