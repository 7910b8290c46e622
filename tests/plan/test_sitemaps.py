"""Sitemaps add the pages that nothing links to."""

import gzip
import signal

import pytest

from spidey_project.base.net.responses import ContentType
from spidey_project.readers.sitemap import MOST_BYTES, MOST_ENTRIES, read_sitemap
from tests.site import Reply, page, redirect
from tests.support import places, wait_until, write_files

AUTO = ("--sitemap", "auto")


def xml(root, entry, urls):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>\n" for url in urls)
    return f'<?xml version="1.0"?>\n<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entries}</{root}>'


def urlset(site, *paths):
    return Reply(xml("urlset", "url", map(site.url, paths)), content_type="application/xml")


def index(site, *paths):
    return Reply(xml("sitemapindex", "sitemap", map(site.url, paths)), content_type="text/xml")


def text(body):
    return Reply(body, content_type="text/plain")


def referrers(run, site):
    return {
        each["url"].removeprefix(site.url()): [(place["page"], place["line"]) for place in each["referrers"]]
        for each in run.findings
    }


@pytest.fixture
def site(serve):
    site = serve(
        {"/": page("/linked", "/unlisted", "/logo.txt"), "/linked": "", "/unlisted": "", "/logo.txt": text("")}
    )
    site.routes |= {"/orphan": page("#top", "/behind"), "/old": redirect("/linked")}
    site.routes["/sitemap.xml"] = urlset(site, "/orphan", "/", "/dead", "/old")
    return site


def test_listed_pages_come_after_the_linked_ones(site, spidey):
    run = spidey.check(site.url(), *AUTO)
    assert list(run.pages) == ["/", "/linked", "/unlisted", "/logo.txt", "/orphan", "/dead", "/old", "/behind"]
    assert referrers(run, site) == {"behind": [(site.url("/orphan"), 1)], "dead": [(site.url("/sitemap.xml"), 5)]}
    assert run.report["sitemap"] == {"orphans": [site.url("/orphan")], "unlisted": [site.url("/unlisted")]}
    assert run.warnings == []
    assert "1 page listed but never linked" in run.out
    assert "sitemap" not in spidey.check(site.url()).report


def test_a_start_url_that_is_a_sitemap_is_read_as_one(site, spidey):
    site.routes["/all"] = index(site, "/sitemap.xml")
    for start in ("/sitemap.xml", "/all"):
        run = spidey.check(site.url(start))
        assert set(referrers(run, site)) == {"behind", "dead"}
        assert run.report["sitemap"]["orphans"] == [site.url("/orphan"), site.url()]
        assert run.warnings == []
    assert "/orphan" in spidey.crawl(site.url("/sitemap.xml")).pages
    assert list(spidey.crawl(site.url("/sitemap.xml"), "--max-depth", 0).pages) == ["/sitemap.xml"]


def test_robots_txt_an_index_gzip_text_and_a_sitemap_that_is_linked_too(serve, spidey):
    site = serve({"/": page("/index.xml"), "/a": "", "/b": "", "/moved": redirect("/list")})
    site.routes |= {
        "/robots.txt": text(f"User-agent: *\nDisallow:\nSITEMAP : {site.url('/index.xml')}"),
        "/index.xml": index(site, "/a.xml.gz", "/moved", "/index.xml", "/gone.xml"),
        "/a.xml.gz": Reply(gzip.compress(urlset(site, "/a").body.encode()), content_type="application/octet-stream"),
        "/list": text(f"\ufeff{site.url('/b')}\r\n\r\n"),
    }
    run = spidey.check(site.url(), *AUTO)
    assert run.report["sitemap"]["orphans"] == [site.url("/a"), site.url("/b")]
    assert referrers(run, site) == {"gone.xml": [(site.url("/index.xml"), 6)]}
    assert "/sitemap.xml" not in [hit.path for hit in site.hits]


def test_the_page_limit_counts_pages_and_not_sitemaps(site, spidey):
    assert list(spidey.crawl(site.url(), *AUTO, "--max-pages", 5).pages)[-1] == "/orphan"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Reply(status=404), "answered 404"),
        (Reply("<h1>Welcome</h1>"), "is not a sitemap"),
        (Reply("\n\n<urlset>\n<url><loc>http://a.test/</lo"), "on line 4"),
        (Reply(xml("urlset", "url", ["https://live.test/"])), "only pages of another site"),
        (Reply(xml("sitemapindex", "sitemap", ["https://live.test/a.xml"])), "is on another site"),
        (Reply(gzip.compress(b"<urlset>")[:-4]), "damaged"),
    ],
    ids=range(6),
)
def test_a_sitemap_that_is_of_no_use_is_a_warning(serve, spidey, answer, words):
    site = serve({"/": "Home", "/sitemap.xml": answer})
    run = spidey.check(site.url(), *AUTO, "--no-check-external")
    assert (run.code, run.warnings) == (0, ["sitemap-not-read"])
    assert words in run.json("run.json")["warnings"][0]["message"]


def test_a_named_sitemap_that_is_missing_is_broken(site, spidey):
    run = spidey.check(site.url(), "--sitemap", site.url("/gone.xml"))
    assert (run.code, referrers(run, site)) == (3, {"gone.xml": []})


def test_indexes_without_end_are_cut(serve, spidey):
    site = serve({"/": "Home"})
    site.fallback = lambda hit: index(site, f"{hit.path}x")
    assert spidey.check(site.url(), *AUTO).warnings == ["sitemap-not-read"]
    assert len(site.hits) < 10


def test_the_sitemap_of_a_folder(spidey):
    listed = [f"https://site.test/{path}" for path in ("", "a", "gone.html")]
    write_files(spidey.folder, {"s/index.html": "", "s/a.html": "", "s/sitemap.xml": xml("urlset", "url", listed)})
    run = spidey.check("s", *AUTO, "--base-url", "https://site.test/")
    assert places(run) == [("s/sitemap.xml", 5, "not-found")]
    assert run.report["sitemap"]["orphans"] == [(spidey.folder / "s/a").as_uri()]


def read(body):
    return read_sitemap("http://site.test/sitemap.xml", body, ContentType.parse("application/xml"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sitemap_as_generators_write_it(encoding):
    source = """
    <?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet href="a.xsl"?><!-- made today -->
    <s:urlset xmlns:s="x"><s:url><s:loc>
      http://site.test/é?a&amp;b
    </s:loc><image:image><image:loc>http://site.test/no.png</image:loc></image:image></s:url>
    <s:url><s:loc><![CDATA[/b]]></s:loc></s:url></s:urlset>"""
    sitemap = read(source.encode(encoding))
    assert [(each.url, each.line) for each in sitemap.pages] == [
        ("http://site.test/%C3%A9?a&b", 3),
        ("http://site.test/b", 6),
    ]
    assert sitemap.problem == ""


def test_the_limits_of_the_protocol():
    urls = "".join(f"http://site.test/{number}\n" for number in range(MOST_ENTRIES)).encode()
    assert read(urls).problem == ""
    assert "50,000" in read(urls + b"http://site.test/more").problem
    assert "50 MiB" in read(gzip.compress(b"<urlset>" + b" " * MOST_BYTES, 1)).problem


def test_other_xml_and_text_are_no_sitemaps():
    assert read(b"<rss><channel><link>http://site.test/</link></channel></rss>") is None
    assert read(b"See\nhttp://site.test/\nfor more.") is None


def test_a_killed_crawl_resumes_to_the_same_report(serve, spidey_process, store_url):
    site = serve({"/": page("/page/3")} | {f"/page/{number}": page(f"/behind/{number % 5}") for number in range(30)})
    site.routes |= {
        "/sitemap.xml": index(site, "/a.xml", "/b.xml"),
        "/a.xml": urlset(site, *(f"/page/{number}" for number in range(20))),
        "/b.xml": urlset(site, *(f"/page/{number}" for number in range(10, 35))),
    }
    arguments = ("check", site.url(), *AUTO, "--store", store_url, "--cache", "off")
    spidey_process(*arguments, "--output-dir", "whole")
    # Once among the sitemaps, and once among their pages.
    for held in ("/b.xml", "/page/25"):
        answer, site.routes[held] = site.routes[held], Reply(delay=60)
        site.hits.clear()
        process = spidey_process.start(*arguments, "--crawl-id", "killed", "--output-dir", "resumed")
        wait_until(lambda held=held: held in site.paths)
        process.send_signal(signal.SIGKILL)
        process.wait()
        site.routes[held] = answer
    assert spidey_process("resume", "killed", "--store", store_url).code == 3
    whole, resumed = (spidey_process.folder / name / "report.json" for name in ("whole", "resumed"))
    assert resumed.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize(("entry", "warnings"), [("/a&nbsp;", []), ("/a?x=1&y=2", []), ("/a<", ["sitemap-not-read"])])
def test_a_bad_entry_costs_no_other(serve, spidey, entry, warnings):
    site = serve({"/": "Home", "/a": "A", "/a?x=1&y=2": "A"})
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>\n" for path in ("/", entry, "/gone"))
    site.routes["/sitemap.xml"] = Reply(f"<urlset>\n{entries}</urlset>", content_type="application/xml")
    run = spidey.check(site.url(), "--sitemap", "auto")
    assert [(each["url"], each["referrers"][0]["line"]) for each in run.findings] == [(site.url("/gone"), 4)]
    assert run.warnings == warnings


@pytest.mark.parametrize(("limit", "orphans"), [([], ["/alone"]), (["--max-depth", 1], [])])
def test_a_limit_makes_no_orphan(serve, spidey, limit, orphans):
    site = serve({"/": page("/a"), "/a": page("/b"), "/b": page("/c"), "/c": "C", "/alone": "Alone"})
    site.routes["/sitemap.xml"] = Reply(f"{site.url('/c')}\n{site.url('/alone')}", content_type="text/plain")
    run = spidey.check(site.url(), "--sitemap", "auto", *limit)
    assert run.report["sitemap"]["orphans"] == list(map(site.url, orphans))
    assert ("never linked" in run.out) == bool(orphans)
