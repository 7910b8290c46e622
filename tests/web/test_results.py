"""A run's findings, pages, sources and files."""

import csv
import io
import re
from urllib.parse import urlsplit
from zipfile import ZipFile

from tests.processors.site_audit.sites import FILES
from tests.site import Reply, page, redirect
from tests.support import write_files
from tests.web.visiting import CHECK, finished


def assert_match(texts, *patterns):
    assert len(texts) == len(patterns), texts
    assert all(map(re.search, patterns, texts)), texts


def test_findings_are_grouped_and_filtered(visitor, server, serve):
    guides = [f"/guide{number:02}" for number in range(30)]
    site = serve({"/": page(*guides, "/private"), "/private": Reply(status=403)})
    site.routes |= dict.fromkeys(guides, '<p>\n<a href="/gone">the old guide</a>')
    finished(server, url=site.url(), **CHECK)
    site.routes["/guide03"] += '\n<a href="/#nowhere">up</a>'
    visitor.open(finished(server, url=site.url(), **CHECK))
    findings = "#findings ~ ol.findings > li"
    assert_match(visitor.texts(findings), "#nowhere", "/gone", "/private")

    visitor.fill("Filter", "GUIDE29")
    visitor.press("Apply")
    assert visitor.texts(f"{findings} li") == [f"{site.url('/guide29')} line 2:1 the old guide /gone"]
    visitor.fill("Filter", "")
    visitor.choose("Kind", "unverified")
    visitor.press("Apply")
    assert_match(visitor.texts(findings), "/private")

    visitor.choose("Kind", "Every kind")
    visitor.choose("Group", "By page to edit")
    visitor.press("Apply")
    assert len(visitor.texts(findings)) == 31
    assert_match(visitor.texts(f"{findings}:first-child li"), "/gone", "#nowhere")
    visitor.tick("Only new")
    visitor.press("Apply")
    assert_match(visitor.texts(f"{findings} li"), "line 3.*#nowhere")

    visitor.follow("Results")
    assert "Linked from 30 places" in visitor.text
    visitor.follow("All 30 places")
    assert len(visitor.texts(".referrers li")) == 30


def test_a_link_of_a_template_is_listed_once(visitor, serve, spidey_process):
    guides = [f"/guide{number}" for number in range(6)]
    site = serve({"/": page(*guides)} | dict.fromkeys(guides, '<a href="/gone">Shop</a>'))
    write_files(spidey_process.folder, {"theme/base.html": '{{ content }}\n<a href="/gone">Shop</a>'})
    spidey_process.check(site.url(), "--sources", "theme", "--crawl-id", "themed")
    visitor.open("/crawls/themed")
    assert_match(visitor.texts(".referrers li"), r"theme/base\.html:2.*on 6 pages")


def test_the_table_leads_to_a_page_with_its_links_and_notices(visitor, serve):
    site = serve({"/old": redirect("/caf%C3%A9"), "/caf%C3%A9": page("/"), "/a": page("/caf%C3%A9", "/old")})
    site.routes["/"] = page("/a", "/old", "/gone", "/a#none", "mailto:a@site.test", text="<title>Home</title>")
    visitor.page.forms[0].fields["preset"] = "audit"
    visitor.start(site.url())
    visitor.wait_for_results()
    assert_match(visitor.texts("#notice-missing-title"), "2 pages with no title")

    visitor.follow("Pages")
    assert visitor.texts("tbody th") == [site.url(path) for path in ("/", "/a", "/old", "/café", "/gone")]
    visitor.follow("Links in")
    assert visitor.texts("tbody th")[0] == site.url("/old")
    visitor.choose("Show", "Errors")
    visitor.press("Apply")
    assert visitor.texts("tbody th") == [site.url("/gone")]
    visitor.choose("Show", "All of the site")
    visitor.fill("Search", "CAFÉ")
    visitor.press("Apply")
    assert visitor.texts("tbody th") == [site.url("/café")]

    visitor.follow(site.url("/café"))
    assert visitor.texts("#live li") == [site.url("/a"), f"{site.url('/old')} redirects here"]
    assert "missing-title" in visitor.text
    visitor.follow(site.url(), within="#links ~ .rows")
    verdicts = ["broken.*/gone.*not-found", "broken.*#none.*missing-anchor", "fine.*/a", "fine.*/old.*redirects to"]
    assert_match(visitor.texts("#links ~ .rows li"), *verdicts)


def test_a_line_leads_to_the_whole_source_as_text(visitor, server, serve):
    def follow_to_line(name):
        target = urlsplit(visitor.address(name)).fragment
        visitor.follow(name)
        return visitor.texts(f".source #{target}")

    markup = "<script>alert(1)</script><img src=/ onerror=alert(2)>"
    source = f"{markup}\f\u2028\x85\x0b\r\n<p>\r" + "<p>Silk and more silk\n" * 12_000
    source += '<link rel=stylesheet href=/a.css><a href="/gone">&lt;img src=x onerror=alert(3)&gt;</a>\nThe end'
    style = Reply("a {}\f\u2028\nb { background: url(/lost.png) }", content_type="text/css")
    site = serve({"/": source, "/a.css": style})
    path = finished(server, url=site.url(), **CHECK)
    visitor.open(path)
    assert_match(follow_to_line("line 2:17"), "lost.png")

    visitor.open(path)
    assert "<img src=x onerror=alert(3)>" in visitor.text
    assert_match(follow_to_line("line 12003:34"), 'href="/gone"')
    assert markup in visitor.texts("#L1")[0]
    assert (visitor.texts("#L12004"), visitor.texts(".notice")) == (["The end"], [])

    site.routes["/"] = "\n" * 25_000 + "Rewritten"
    finished(server, url=site.url(), **CHECK)
    visitor.open(visitor.url)
    assert_match(visitor.texts("#source + .notice"), "This is not the copy that this run read")
    visitor.follow("Later lines")
    assert visitor.texts("#L25001") == ["Rewritten"]


def test_every_file_can_be_downloaded(visitor, server, serve, spidey_process, tmp_path):
    site = serve({"/": page("/a", "/gone", text="<title>Home</title>"), "/a": "Silk"})
    processors = "site-audit,page-text,file-output,mirror,warc"
    run = spidey_process.check(site.url(), "--processors", processors, "--crawl-id", "c")
    visitor.open("/crawls/c")
    names = visitor.texts("h2:contains('Downloads') + p a")
    files = dict(map(visitor.download, names))
    prefix = f"127.0.0.1_{site.port}-{run.json('run.json')['created'][:10]}-"
    assert list(files) == [prefix + name for name in names]
    for name in (*FILES, "changes.json", "pages.jsonl"):
        assert files[prefix + name] == (run.folder / name).read_bytes()
    assert {"run.json", "report.html", "report.csv", "report.md", "report.junit.xml", "crawl.warc.gz"} < set(names)
    assert len(ZipFile(io.BytesIO(files[prefix + "files.zip"])).namelist()) == 2
    assert "mirror/a.html" in ZipFile(io.BytesIO(files[prefix + "mirror.zip"])).namelist()

    (tmp_path / "known.txt").write_bytes(files[prefix + "baseline.txt"])
    assert spidey_process.check(site.url(), "--baseline", "known.txt").code == 0
    assert server.get("/crawls/c/files/spidey.db").status_code == 404


def depths_and_counts(visitor, path):
    """Give each row's depth, links in and links out, once it is clear that pages.csv has the same."""
    visitor.open(path)
    rows = csv.DictReader(io.StringIO(visitor.download("pages.csv")[1].decode("utf-8-sig")))
    visitor.follow("Pages")
    shown = list(zip(*(visitor.texts(f"tbody td:nth-of-type({number})") for number in (3, 4, 5)), strict=True))
    assert shown == [(row["depth"], row["inlinks"], row["outlinks"]) for row in rows]
    return shown


def test_the_table_counts_links_as_pages_csv_does(visitor, server, serve):
    site = serve({"/": page("/", "/a", "/a#top", "/old", text="<link rel=made href=/a>"), "/a": page("/")})
    site.routes["/old"] = redirect("/a")
    path = finished(server, url=site.url(), **CHECK | {"processors": "link-checker,site-audit"})
    assert depths_and_counts(visitor, path) == [("0", "1", "2"), ("1", "1", "1"), ("1", "1", "0")]


def test_a_file_is_one_row_however_its_links_spell_it(visitor, spidey_process):
    home = "<a href=guide/></a><a href=guide/index.html></a><a href=guide></a>"
    files = {"site/index.html": home, "site/guide/index.html": "<a href=./></a>", "site/lone.html": ""}
    write_files(spidey_process.folder, files)
    spidey_process("audit", "./site", "--crawl-id", "c")
    assert depths_and_counts(visitor, "/crawls/c") == [("1", "1", "0"), ("0", "0", "1"), ("", "0", "0")]
    visitor.follow("Depth")
    assert visitor.texts("tbody td:nth-of-type(3)") == ["0", "1", ""]
