import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.base.net import urls
from spidey_project.plan.scope import trusted_origins
from spidey_project.processors.page_links import PageLinks
from spidey_project.readers.documents import Part, References
from spidey_project.readers.html import read_tree
from spidey_project.readers.registry import read_document
from spidey_project.readers.trees import parse
from tests.support import outside_data

BASE = "http://site.test/dir/page.html?q=1"


def links(html, content_type="text/html"):
    body = html.encode() if isinstance(html, str) else html
    found = read_document(body, BASE, content_type, Part.LINKS).links
    return [link.removeprefix("http://site.test") for link in found]


def references(base, href):
    """The URL that a page's one link names, and the URLs that the crawl takes from it."""
    tree = parse("<a></a>")
    tree.select_one("a").attrs["href"] = href
    document = read_tree(base, tree, "", "utf-8", Part.LINKS | Part.REFERENCES)
    return list(document.references.valid_urls), list(document.links)


def test_links_come_by_group_then_in_document_order():
    html = """<meta http-equiv=Refresh content="5; URL='/9'"><object data=/8></object><video poster=/7 src=/3></video>
        <img srcset="/w_1,h_1/6a.png 1x,/6b.png 2x" src=/4><map><area href=/5></map><link href=/2 rel=next>
        <a href=/0></a><a href=/1#x></a><a href=/0></a>
        <link rel=preconnect href=/no><link rel="DNS-Prefetch" href=/no><div href=/no data=/no poster=/no></div>"""
    assert links(html) == ["/0", "/1", "/2", "/3", "/4", "/5", "/w_1,h_1/6a.png", "/6b.png", "/7", "/8", "/9"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<base target=x><base href="/sub/"><base href="/no/"><a href="ok.html">', ["/sub/ok.html"]),
        ('<base href="http://[oops"><a href="ok.html">', ["/dir/ok.html"]),
        ('<a href="http://[oops"></a><a href=" \n/go\tod ">', ["/good"]),
        ("<a href=mailto:a@site.test></a><a href=file:///etc/passwd></a><a href=javascript:x></a>", []),
        ("<a href=?b=2&amp;a=%7e></a><a href=#top>", ["/dir/page.html?b=2&a=%7e", "/dir/page.html?q=1"]),
        ("<!-- <a href=/no> --><script>'<a href=/no>'</script><template><a href=/no></a></template>", []),
        ("<noscript><img src=/yes></noscript>", ["/yes"]),
        ("<a href=http://bücher.test/>", ["http://xn--bcher-kva.test/"]),
    ],
)
def test_links_resolve_as_in_a_browser(html, expected):
    assert links(html) == expected


def test_a_query_is_encoded_in_the_pages_own_encoding():
    assert links("<a href=/я?я>".encode("cp1251"), "text/html; charset=windows-1251") == ["/%D1%8F?%FF"]


def test_web_platform_url_cases():
    cases = [case for case in json.loads(outside_data("urls/urltestdata.json").read_text()) if isinstance(case, dict)]
    checked = 0
    for case in cases:
        href, base, expected = case["input"], case.get("base"), case.get("href", "")
        if re.search("[\ud800-\udfff]", href):
            continue  # Decoded HTML never holds a lone surrogate.
        if expected.startswith(urls.WEB_SCHEMES):
            assert references(base or "about:blank", href) == ([expected], [expected.partition("#")[0]]), case
            checked += 1
        elif case.get("failure") and (base or href).startswith(urls.WEB_SCHEMES):
            assert references(base or "about:blank", href) == ([], []), case
            checked += 1
    assert checked > 400


@given(
    st.sampled_from(
        [BASE, "https://u:p@site.test:8/", "http://site.test/a/b/?x/y", "http://site.test/a/#f/g", "http://a//b//"]
    ),
    st.lists(
        st.sampled_from([*"/./..?#\\: a-_~%\t'", "..", "../", "`", "%2e", "//", "http:", "é", "b.html"]), max_size=7
    ),
)
def test_shortcuts_agree_with_the_url_parser(base, parts):
    href = "".join(parts)
    try:
        url = urls.resolve(base, href)
    except ValueError:
        url = None
    assert references(base, href) == (([url], [urls.without_fragment(url)]) if url else ([], []))


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("site.test", "https://site.test/"),
        ("site.test:8443/a#b", "https://site.test:8443/a"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1/x", "http://127.0.0.1/x"),
        ("[::1]:80", "http://[::1]/"),
        ("HTTP://Site.Test", "http://site.test/"),
    ],
)
def test_start_urls(typed, url):
    assert urls.start_url(typed) == url


def test_headers_go_to_the_start_origin_and_its_https_and_www_forms():
    hosts = ("site.test", "www.site.test")
    assert trusted_origins(["http://site.test/a"]) == {f"{s}://{h}" for s in ("http", "https") for h in hosts}
    assert trusted_origins(["https://www.site.test:8/"]) == {f"https://{host}:8" for host in hosts}


LINE = st.text("a#é\0 ", max_size=3)


@given(st.lists(st.tuples(LINE, LINE, st.none() | st.integers(1, 9), st.booleans())))
def test_references_come_back_from_the_store_as_they_were(rows):
    stored = PageLinks("page", References.of(rows), None).to_stored()
    assert [each[:4] for each in PageLinks.from_stored(json.loads(json.dumps(stored))).references] == rows
