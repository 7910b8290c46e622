import re
from xml.etree import ElementTree

import pytest

from spidey_project import check_monoid_laws
from spidey_project.processors.site_audit.survey import SURVEYS, PageFacts, survey_of
from tests.download.test_tls import HOST, certificate, context
from tests.processors.site_audit.sites import IMAGE, audit, canonical, html, locations, notices, plant, sitemap, table
from tests.site import Reply, redirect
from tests.support import write_files


def test_a_planted_site_gives_each_kind_once(serve, spidey, tmp_path):
    plain = serve({"/logo.gif": IMAGE})
    site = serve(host=HOST, tls=context(tmp_path, certificate("site", "site", address=HOST)))
    plant(site, plain.url("/logo.gif"))
    run = audit(spidey, site.url(), "--no-verify-tls")
    assert notices(run, site) == [
        ("missing-title", ["/untitled"]),
        ("duplicate-title", ["/twin-a", "/twin-b"]),
        ("duplicate-content", ["/copy-a", "/copy-b"]),
        ("permanent-redirect", ["/moved", "/"]),
        ("redirect-chain", ["/hop-1", "/hop-2", "/twin-a"]),
        ("redirect-to-home", ["/gone", "/"]),
        ("bad-canonical", ["/misled"]),
        ("noindex-in-sitemap", ["/hidden"]),
        ("orphan", ["/lonely"]),
        ("mixed-content", ["/mixed"]),
        ("missing-alt", ["/unnamed"]),
    ]
    kinds = [kind for kind, _ in notices(run)]
    assert run.code == 0
    assert re.findall(r"^Notice \((.*?)\)", run.out, re.MULTILINE) == kinds
    assert re.findall(r'<section id="notice-(.*?)">', (run.folder / "report.html").read_text()) == kinds
    assert f"replace {site.url('/moved')} with {site.url('/twin-b')} on 1 page" in run.out
    assert len(site.paths) == len(set(site.paths))


def test_a_clean_site_gives_none(serve, spidey):
    project = serve({"/": "Elsewhere"}, host="127.0.0.3")
    other = serve({"/short": redirect(project.url(), 302)}, host="127.0.0.2")
    images = '<img src="/a.gif" alt=""><img src="/a.gif" role="presentation"><img src="/a.gif" width=1 height=1>'
    linked = {
        "/index.html": html("Home"),
        "/shoes": html("Shoes", head=canonical("/shoes")),
        "/shoes?sort=price": html("Shoes", head=canonical("/shoes")),
        "/shoes?print": html("Shoes", headers={"Link": '</shoes>; rel="canonical"'}),
        "/draft": html("Shoes", headers={"X-Robots-Tag": "noindex"}),
        "/stub": Reply('<meta http-equiv="refresh" content="0; url=/shoes">'),
        "/today": redirect("/shoes", 302),
        "/photo-1": html("Photo 1", text=images, head='<meta name=robots content="max-image-preview:none">'),
        "/photo-2": html("Photo 2", text=images),
    }
    site = serve(linked | {"/": html("Home", *linked, other.url("/short")), "/a.gif": IMAGE})
    site.routes["/sitemap.xml"] = sitemap(site, "/", "/shoes")
    run = audit(spidey, site.url(), "--strict")
    assert notices(run) == []
    assert run.code == 0
    assert locations(run.folder / "sitemap.xml") == list(map(site.url, ["/", "/shoes", "/photo-1", "/photo-2"]))


def test_strict_fails_on_a_notice_and_every_report_says_why(serve, spidey):
    site = serve({"/": html("Home", "/a", "/b"), "/a": html("<b>=1", text="a"), "/b": html("<b>=1", text="b")})
    assert audit(spidey, site.url(), "-q").out == ""
    run = audit(spidey, site.url(), "-q", "--strict", "--formats", "html,junit,markdown,csv")
    assert run.code == 3
    assert run.out == f'Notice (duplicate-title): 2 pages with the title "<b>=1" (first: {site.url("/a")})\n'
    assert ElementTree.parse(run.folder / "report.junit.xml").getroot().get("failures") == "1"
    assert [row["kind"] for row in table(run, "report.csv")] == ["duplicate-title"]
    for name in ("report.html", "report.md"):
        assert "&lt;b&gt;=1" in (run.folder / name).read_text()


@pytest.mark.parametrize(
    ("reply", "warnings"),
    [
        (Reply(status=404), []),
        (Reply(status=403), []),
        (html("Any path gives the app"), []),
        (Reply(status=500), ["sitemap-not-read"]),
    ],
)
def test_a_site_need_not_have_a_sitemap(serve, spidey, reply, warnings):
    site = serve({"/": html("Home"), "/sitemap.xml": reply})
    run = audit(spidey, site.url(), "--strict", "--retries-on-error", 0, "--outage-wait", 0)
    assert run.warnings == warnings
    assert run.code == (3 if warnings else 0)
    assert "Sitemap:" not in run.out


def test_other_processors_are_added_to_an_audit(serve, spidey):
    run = audit(spidey, serve({"/": html("Home")}).url(), "--processors", "page-text")
    assert sorted(run.report["results"]) == ["link-checker", "page-text", "site-audit"]
    assert run.warnings == []


def test_a_sitemap_that_robots_txt_names_must_be_there(serve, spidey):
    site = serve({"/": html("Home")})
    site.routes["/robots.txt"] = Reply(f"Sitemap: {site.url('/map.xml')}", content_type="text/plain")
    assert audit(spidey, site.url()).warnings == ["sitemap-not-read"]


def test_bad_canonicals_are_grouped_by_their_fault(serve, spidey):
    heads = {
        "/dead-1": canonical("/404"),
        "/dead-2": canonical("/404"),
        "/detour": canonical("/moved"),
        "/onward": canonical("/dead-1"),
        "/torn": canonical("/") + canonical("/torn"),
        "/local": canonical("file:///home/me/local.html"),
    }
    site = serve({path: html(path, head=head) for path, head in heads.items()})
    site.routes |= {"/": html("Home", *heads), "/moved": redirect("/torn")}
    run = audit(spidey, site.url())
    assert [each["message"].replace(site.origin, "") for each in run.report["results"]["site-audit"]] == [
        "2 pages with the canonical /404 which answers 404",
        "1 page with the canonical /moved which redirects to /torn",
        "1 page with the canonical /dead-1 which points on to another page",
        "1 page with several canonicals that differ",
        "1 page with a canonical that is no http or https URL",
    ]


def test_an_external_link_is_replaced_only_as_far_as_it_moved_for_good(serve, spidey):
    other = serve({"/a": redirect("/b"), "/b": redirect("/login", 302), "/login": "Sign in"}, host="127.0.0.2")
    site = serve({"/": html("Home", other.url("/a"))})
    [notice] = audit(spidey, site.url()).report["results"]["site-audit"]
    assert notice["message"] == f"replace {other.url('/a')} with {other.url('/b')} on 1 page"


def test_a_limit_makes_no_false_orphans(serve, spidey):
    site = serve({"/": html("Home", "/a"), "/a": html("A", "/b"), "/b": html("B", "/c"), "/c": html("C")})
    site.routes["/sitemap.xml"] = sitemap(site, "/c")
    assert notices(audit(spidey, site.url(), "--max-depth", 1)) == []


def test_a_folder(spidey, tmp_path):
    pages = {
        "index.html": html("Home", "guide/", "/about", head=canonical("https://site.test/")),
        "about.html": html("About", head=canonical("https://site.test/about")),
        "guide/index.html": html("Guide", text='<img src="../a.gif">'),
    }
    write_files(tmp_path / "site", {name: reply.body for name, reply in pages.items()} | {"a.gif": "GIF"})
    run = audit(spidey, "site", "--no-check-external", "--base-url", "https://site.test/")
    assert [kind for kind, _ in notices(run)] == ["missing-alt"]
    assert "1 page with no alt attribute for site/a.gif (site/guide/index.html)" in run.out
    assert run.warnings == []
    assert table(run, "redirects.csv") == []
    assert {row["title"]: row["inlinks"] for row in table(run, "pages.csv") if row["title"]} == {
        "Home": "0",
        "About": "1",
        "Guide": "1",
    }
    assert sorted(locations(run.folder / "sitemap.xml")) == [
        "https://site.test/",
        "https://site.test/about",
        "https://site.test/guide/",
    ]

    nowhere = audit(spidey, "site", "--no-check-external")
    assert "3 indexable pages; sitemap.xml needs --base-url" in nowhere.out
    assert not (nowhere.folder / "sitemap.xml").exists()


def test_surveys_are_a_monoid():
    pages = [
        PageFacts("a", is_page=True, title="T", digest="1", unnamed_images=["i"]),
        PageFacts("b", is_page=True, title="T", digest="2"),
        PageFacts("c", insecure_parts=["http://i"]),
    ]
    check_monoid_laws(SURVEYS, [survey_of(page, ["a", "r"], {"r"}) for page in pages])
