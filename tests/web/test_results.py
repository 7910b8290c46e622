"""A run's findings, pages, sources and files, in a browser."""

import csv
import io
import re
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.processors.site_audit.sites import FILES
from tests.site import Reply, page, redirect
from tests.support import write_files
from tests.web.visiting import button, download, finished, link, start

CHECK = {"processors": "link-checker", "check_anchors": True, "links": "all"}


def test_findings_are_grouped_and_filtered(tab, server, serve):
    guides = [f"/guide{number:02}" for number in range(30)]
    site = serve({"/": page(*guides, "/private"), "/private": Reply(status=403)})
    site.routes |= dict.fromkeys(guides, '<p>\n<a href="/gone">the old guide</a>')
    finished(server, url=site.url(), **CHECK)
    site.routes["/guide03"] += '\n<a href="/#nowhere">up</a>'
    tab.goto(server.origin + finished(server, url=site.url(), **CHECK))
    findings = tab.locator("#findings ~ ol.findings > li")
    expect(findings).to_contain_text(["#nowhere", "/gone", "/private"])

    tab.get_by_label("Filter").fill("GUIDE29")
    tab.keyboard.press("Enter")
    expect(findings.locator("li")).to_have_text([f"{site.url('/guide29')} line 2:1 the old guide /gone"])
    tab.get_by_label("Filter").fill("")
    tab.get_by_label("Kind").select_option("unverified")
    button(tab, "Apply").click()
    expect(findings).to_have_text([re.compile("/private")])

    tab.get_by_label("Kind").select_option("")
    tab.get_by_label("Group").select_option("page")
    button(tab, "Apply").click()
    expect(findings).to_have_count(31)
    expect(findings.first.locator("li")).to_contain_text(["/gone", "#nowhere"])
    tab.get_by_label("Only new").check()
    button(tab, "Apply").click()
    expect(findings.locator("li")).to_have_text([re.compile("line.3.*#nowhere", re.DOTALL)])

    link(tab, "Results").click()
    tab.get_by_text("Linked from 30 places").click()
    link(tab, "All 30 places").click()
    expect(tab.locator(".referrers li")).to_have_count(30)


def test_a_link_of_a_template_is_listed_once(tab, server, serve, spidey_process):
    guides = [f"/guide{number}" for number in range(6)]
    site = serve({"/": page(*guides)} | dict.fromkeys(guides, '<a href="/gone">Shop</a>'))
    write_files(spidey_process.folder, {"theme/base.html": '{{ content }}\n<a href="/gone">Shop</a>'})
    spidey_process.check(site.url(), "--sources", "theme", "--crawl-id", "themed")
    tab.goto(f"{server.origin}/crawls/themed")
    expect(tab.locator(".referrers li")).to_have_text([re.compile(r"theme/base\.html:2.*on 6 pages", re.DOTALL)])


def test_the_table_leads_to_a_page_with_its_links_and_notices(tab, serve):
    site = serve({"/old": redirect("/caf%C3%A9"), "/caf%C3%A9": page("/"), "/a": page("/caf%C3%A9")})
    site.routes["/"] = page("/a", "/old", "/gone", "/a#none", "mailto:a@site.test", text="<title>Home</title>")
    tab.get_by_label("Audit").check()
    expect(tab.get_by_label("Add the pages of its sitemap")).to_be_checked()
    start(tab, site.url())
    expect(tab.locator("#notice-missing-title")).to_contain_text("2 pages with no title")

    link(tab, "Pages").click()
    urls = tab.locator("tbody th")
    expect(urls).to_have_text([site.url(path) for path in ("/", "/a", "/old", "/café", "/gone")])
    link(tab, "Links in").click()
    expect(urls.first).to_have_text(site.url("/café"))
    tab.get_by_label("Show").select_option("Errors")
    button(tab, "Apply").click()
    expect(urls).to_have_text([site.url("/gone")])
    tab.get_by_label("Show").select_option("")
    tab.get_by_role("searchbox").fill("CAFÉ")
    button(tab, "Apply").click()
    expect(urls).to_have_count(1)

    urls.get_by_role("link").click()
    expect(tab.locator("#live li")).to_have_text([site.url("/a"), f"{site.url('/old')} redirects here"])
    expect(tab.get_by_text("missing-title")).to_be_visible()
    tab.locator("#links ~ .rows").get_by_role("link", name=site.url(), exact=True).click()
    verdicts = ["broken.*/gone.*not-found", "broken.*#none.*missing-anchor", "fine.*/a", "fine.*/old.*redirects to"]
    expect(tab.locator("#links ~ .rows li")).to_have_text([re.compile(each, re.DOTALL) for each in verdicts])

    link(tab, "Tree").click()
    tab.locator("summary").press("Enter")
    expect(link(tab, site.url("/gone"))).to_be_visible()


def test_a_line_opens_the_whole_source_there_as_text(tab, server, serve):
    markup = "<script>alert(1)</script><img src=/ onerror=alert(2)>"
    source = f"{markup}\f\u2028\x85\x0b\r\n<p>\r" + "<p>Silk and more silk\n" * 12_000
    source += '<link rel=stylesheet href=/a.css><a href="/gone">&lt;img src=x onerror=alert(3)&gt;</a>\nThe end'
    style = Reply("a {}\f\u2028\nb { background: url(/lost.png) }", content_type="text/css")
    site = serve({"/": source, "/a.css": style})
    path = finished(server, url=site.url(), **CHECK)
    tab.goto(server.origin + path)
    link(tab, "line 2:17").click()
    expect(tab.locator(".source :target")).to_contain_text("lost.png")

    tab.go_back()
    expect(tab.get_by_text("<img src=x onerror=alert(3)>")).to_be_visible()
    link(tab, "line 12003:34").click()
    expect(tab.locator(".source :target")).to_contain_text('href="/gone"')
    expect(tab.locator(".source :target")).to_be_in_viewport()
    expect(tab.locator("#L1")).to_contain_text(markup)
    expect(tab.locator("#L12004")).to_have_text("The end")
    expect(tab.locator(".notice")).to_have_count(0)

    site.routes["/"] = "\n" * 25_000 + "Rewritten"
    finished(server, url=site.url(), **CHECK)
    tab.reload()
    expect(tab.locator("#source + .notice")).to_contain_text("This is not the copy that this run read")
    tab.locator("a", has_text="Later lines").click()
    expect(tab.locator("#L25001")).to_have_text("Rewritten")


def test_every_file_can_be_downloaded(tab, server, serve, spidey_process, tmp_path):
    site = serve({"/": page("/a", "/gone", text="<title>Home</title>"), "/a": "Silk"})
    processors = "site-audit,page-text,file-output,mirror,warc"
    run = spidey_process.check(site.url(), "--processors", processors, "--crawl-id", "c")
    tab.goto(f"{server.origin}/crawls/c")
    names = tab.locator("h2:text('Downloads') + p a").all_inner_texts()
    files = dict(download(tab, name) for name in names)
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


def test_the_table_counts_links_as_pages_csv_does(tab, server, serve):
    site = serve({"/": page("/", "/a", "/a#top", "/gone", text="<link rel=made href=/me>"), "/a": page("/")})
    path = finished(server, url=site.url(), **CHECK | {"processors": "link-checker,site-audit"})
    tab.goto(server.origin + path)
    row = next(csv.DictReader(io.StringIO(download(tab, "pages.csv")[1].decode("utf-8-sig"))))
    assert (row["inlinks"], row["outlinks"]) == ("1", "2")
    link(tab, "Pages").click()
    expect(tab.locator("tbody tr").first.locator("td")).to_have_text(["200", "text/html", "0", "1", "2", "1"])
