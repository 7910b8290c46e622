"""`check` takes every URL that a browser would fetch or follow."""

import sys

import pytest

from spidey_project.readers.css import css_links
from tests.site import Reply, page, redirect

HTML = """<link rel=preload as=image imagesrcset="a.png 1x, b.png 2x">
<meta property="og:image" content="/c.png"><meta property="og:title" content="no">
<style>
  p { color: red }
  div { background: URL( d.png ) }
</style>
<div style="background-image: url('e.png')">
<svg><use href="f.svg#icon"/><use xlink:href="#added-by-script"/>
<image xlink:href="g.png"/><a xlink:href="h.html">x</a></svg>
<iframe srcdoc="<img src='i.png'><a href='#own'>x</a><p style='background: url(j.png)'>"></iframe>
<table background="k.png"><tr><td>url(no.png)</td></tr></table>
"""
LINES = {"a.png": 1, "b.png": 1, "c.png": 2, "d.png": 5, "e.png": 7, "f.svg": 8, "g.png": 9, "h.html": 9}
LINES |= {"i.png": 10, "j.png": 10, "k.png": 11}


def css(text):
    return Reply(text, content_type="text/css")


def pdf(*urls):
    links = " ".join(f"<</Type/Annot/Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({url})>>>>" for url in urls)
    objects = ["/Type/Catalog/Pages 2 0 R", "/Type/Pages/Kids[3 0 R]/Count 1", f"/Type/Page/Annots[{links}]"]
    body = "".join(f"{number} 0 obj\n<<{each}>>\nendobj\n" for number, each in enumerate(objects, 1))
    return Reply(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF", content_type="application/pdf")


def found(run, site):
    return {each["url"].removeprefix(site.url()): each["referrers"][0]["line"] for each in run.findings}


def test_links_in_a_page_beyond_its_link_attributes(serve, spidey):
    site = serve({"/": HTML})
    assert found(spidey.check(site.url()), site) == LINES
    assert spidey.check(site.url(), "--links", "html").findings == []
    assert list(spidey.crawl(site.url()).pages) == ["/"]
    assert len(spidey.crawl(site.url(), "--links", "all").pages) == 1 + len(LINES)


def test_links_in_style_sheets_and_svg_files(serve, spidey):
    svg = '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"><title/>\n<image href="x.png"/></svg>'
    routes = {
        "/": "<link rel=stylesheet href=css/a.css><img src=img/a.svg>",
        "/css/a.css": css("@import 'b.css';"),
        "/css/b.css": css("a {\r\n background: url(../y.png?v=1#z) }"),
        "/img/a.svg": Reply(svg, content_type="image/svg+xml"),
    }
    site = serve(routes)
    run = spidey.check(site.url(), "--processors", "link-checker,word-counter")
    assert found(run, site) == {"img/x.png": 3, "y.png?v=1": 2}
    assert run.report["results"]["word-counter"] == {}


@pytest.mark.parametrize(
    ("source", "urls"),
    [
        ("@import 'a' screen; @IMPORT url(b); p { content: 'no' }", ["a", "b"]),
        ("p { background: image-set('a' 1x, url(b) type('image/avif')), -webkit-image-set('c' 1x) }", ["a", "b", "c"]),
        ("@font-face { src: url('a') format('woff2'), local('no') }", ["a"]),
        ("/* url(no) */ p { content: 'url(no)'; fill: url(#no); x: url() }", []),
        ("@namespace svg url(http://no.test/); @supports (mask: url(no)) { p { mask: url(a) } }", ["a"]),
        (r"p { background: \75rl(a\).png) }", ["a).png"]),
        ("(" * 5000 + "url(a)", ["a"]),
    ],
    ids=range(7),
)
def test_what_is_a_url_in_css(source, urls):
    assert [link.url for link in css_links(source)] == urls


def test_links_in_headers(serve, spidey):
    links = '</a,b.css>; title="x, <y>"; rel=preload, </no>; rel="preconnect", </no>; rel=pingback, </c>; REL="next"'
    site = serve({"/": page("/file", headers={"Link": links})})
    site.routes["/file"] = Reply(content_type="application/zip", headers={"Refresh": "5; url=/d"})
    assert found(spidey.check(site.url()), site) == {"a,b.css": None, "c": None, "d": None}


def test_a_wrong_scheme_is_an_invalid_url(serve, spidey):
    wrong = ["htps://a.test/", "htp://a.test/", "hhttps://a.test", "ttp://a.test", "file:///x", "C:\\Users\\x.doc"]
    fine = ["mailto:a@a.test", "ftp://a.test", "ftps://a.test", "ssh://a.test", "git+https://a.test", "tel:1", "smtp:x"]
    unseen = "<link rel=canonical href=file:///build/index.html>"
    run = spidey.check(serve({"/": page(*wrong, *fine, text=unseen)}).url())
    assert {each["url"]: each["kind"] for each in run.findings} == dict.fromkeys(wrong, "invalid-url")


def test_links_in_pdfs(serve, spidey):
    site = serve({"/": page("a.pdf", "damaged.pdf"), "/damaged.pdf": Reply("%PDF", content_type="application/pdf")})
    site.routes["/a.pdf"] = pdf(site.url("/gone"), site.url(), "mailto:a@site.test")
    run = spidey.check(site.url())
    [[place]] = [each["referrers"] for each in run.findings]
    assert (place["page"], place["text"], place["line"]) == (site.url("/a.pdf"), "page 1", None)
    assert run.skipped == {"unread": 1}


def test_without_the_extra_one_line_says_how_to_read_pdfs(serve, spidey_process):
    site = serve({"/": page("a.pdf"), "/a.pdf": pdf("http://site.test/")})
    without = "import sys; sys.modules['pypdfium2'] = None; from spidey_project.cli import main; sys.exit(main())"
    run = spidey_process("check", site.url(), program=[sys.executable, "-c", without])
    assert run.code == 0
    assert len([line for line in run.out.splitlines() if 'pip install ".[pdf]"' in line]) == 1


@pytest.mark.parametrize("narrowing", [("--no-parent",), ("--include", "/docs/")])
def test_a_pages_own_parts_are_checked_outside_the_included_folder(serve, spidey, narrowing):
    parts = (
        "<link rel=stylesheet href=/s.css><img src=/moved.png><script src=/a.js></script><iframe src=/frame></iframe>"
    )
    routes = {
        "/docs/": page("/", "/docs-old/", "a", text=parts + "<link rel=next href=/next>"),
        "/docs/a": "",
        "/s.css": css("p { background: url(b.png) }"),
        "/moved.png": redirect("/c.png"),
    }
    site = serve(routes)
    run = spidey.check(site.url("/docs/"), *narrowing, "--no-check-external")
    assert set(found(run, site)) == {"a.js", "b.png", "moved.png"}
    assert run.skipped == {"not_included": 4}


@pytest.mark.parametrize("start", ["/docs", "/docs/", "/docs/index.html", "/old/", "/docs/?a=/b/c"])
def test_no_parent_keeps_to_the_folder_that_the_start_url_means(serve, spidey, start):
    index = page("/", "/docs/a", "/docs/b/c", "/docs2")
    routes = {"/docs": redirect("/docs/"), "/old/": redirect("/docs/"), "/docs/": index}
    site = serve(routes | {"/docs/index.html": index, "/docs/?a=/b/c": index})
    run = spidey.crawl(site.url(start), "--no-parent")
    assert [path for path, each in run.pages.items() if each["depth"]] == ["/docs/a", "/docs/b/c"]


def test_anchors_on_other_sites_are_checked_on_request(serve, spidey):
    routes = {"/a": "<p id=here><p id=user-content-readme><a href=/never>", "/moved": redirect("/a")}
    other = serve(routes | {"/app": "<script src=/app.js></script>"}, host="127.0.0.2")
    hrefs = ["/a#here", "/a#readme", "/a#L10-L12", "/app#x", "/a#gone", "/moved#lost"]
    site = serve({"/": page(*map(other.url, hrefs))})
    assert spidey.check(site.url()).findings == []
    run = spidey.check(site.url(), "--check-external-anchors")
    assert {each["url"]: each["kind"] for each in run.findings} == dict.fromkeys(
        map(other.url, hrefs[-2:]), "missing-anchor"
    )
    assert "/never" not in [hit.path for hit in other.hits]
