import json
import posixpath
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.processors.mirror.names import Names, is_safe, suits
from spidey_project.readers.documents import Part
from spidey_project.readers.places import Places, rewritten
from spidey_project.readers.registry import read_document

PAGE = "http://site.test/docs/page"


def local_link(url):
    """Everything whose path has `in` is saved, as NEW."""
    page, hash_sign, fragment = url.partition("#")
    return f"NEW{hash_sign}{fragment}" if "/in" in page else None


def rewrite(body, content_type="text/html"):
    stored = json.loads(json.dumps(read_document(body, PAGE, content_type, Part.PLACES).places))
    return rewritten(body, Places(*stored), local_link)


@pytest.mark.parametrize(
    "template",
    [
        '<A  HREF = "{}" >x</A>\r\n',
        "<a title='a > b' href='{}#top'>",
        "<a href={} href=/in/second>",
        '<img alt="<a href=/in>"src="{}"/>',
        '<img srcset="{0} 2x,{0}, data:image/png;base64,AA,BB 3x">',
        '<link rel=preload imagesrcset="{0} 100w">',
        '<video poster="{0}"><source src="{0}"></video><object data="{0}">',
        '<p style="color: red; background: url(&quot;{}&quot;) /* url(/in) */">',
        '<style>\r\n@import "{0}";\f a {{ content: "url(/in)"; b: URL( {0} ) }}</style>',
        "<meta content=\"0; URL='{}'\" http-equiv=Refresh>",
        '<meta property="og:image" content="{}"><meta name=description content="/in">',
        '<svg><title/><use xlink:href="{0}#a"/><image href="{0}"/></svg><p href="/in">',
        '<iframe srcdoc="&lt;img src=&quot;{}&quot;&gt;"></iframe>',
        '<noscript><img src="{}"></noscript>',
        '<form action="{}">',
        '<!--><a href="{}">',
        '<script>a < b</script ><a href="{}">',
    ],
)
def test_a_link_changes_and_nothing_around_it(template):
    assert rewrite(template.format("/in/a.png").encode()) == template.format("NEW").encode()


@pytest.mark.parametrize(
    "source",
    [
        '<!-- <a href="/in"> -->',
        "<script>document.write('<a href=\"/in\">')</script>",
        '<script><!-- <script></script> <a href="/in"> --></script>',
        '<textarea><a href="/in"></textarea><title><a href="/in"></title>',
        '<pre>&lt;a href="/in"&gt; url(/in)</pre>',
        '<svg><![CDATA[ > <a href="/in"> ]]></svg>',
        '<a data-href="/in" href="#in"><a href=""><a href="mailto:in@site.test"><a href="http://[/in">',
        '<a href="HTTPS://other.test/é?a&b">',
        '<script src="https://other.test/a.js" integrity="sha256-x" crossorigin></script>',
        "<style>@namespace url(/in); a { fill: url(#in) }</style>",
        '<a href="/in',
    ],
)
def test_what_is_no_link_to_change_stays(source):
    assert rewrite(source.encode()) == source.encode()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<a href="b?x=1&copy=2&amp;y#z">', '<a href="http://site.test/docs/b?x=1&amp;copy=2&amp;y#z">'),
        ("<a href='it&#39;s'>", "<a href='http://site.test/docs/it&#x27;s'>"),
        (r"<style>a{b:url(x\(1\).png)}</style>", "<style>a{b:url(http://site.test/docs/x%281%29.png)}</style>"),
        ('<img src="//other.test/a">', '<img src="http://other.test/a">'),
        ('<form method=post action="/in">', '<form method=post action="http://site.test/in">'),
        ('<link href="/in" integrity="sha256-x" crossorigin>', '<link href="NEW"  >'),
        ('<a href=a><base href="/in/" target=_top><a href="#x">', '<a href=NEW><base  target=_top><a href="NEW#x">'),
        ('<base href="/in/"><svg><use href="#x"/>', '<base ><svg><use href="#x"/>'),
    ],
)
def test_links_keep_their_meaning(source, expected):
    assert rewrite(source.encode()).decode() == expected


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis", "euc-jp", "iso-2022-jp", "gb18030", "utf-16"])
def test_no_other_byte_changes_in_any_encoding(encoding):
    page = '<meta charset="{0}">表示あ<a href="{1}">ソ</a><style>a{{content:"表";b:url({1})}}</style>ぁ'
    body = page.format(encoding, "/in/表").encode(encoding)
    assert rewrite(body) == page.format(encoding, "NEW").encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis", "windows-1252", "gbk"])
def test_bytes_that_are_no_text_stay(encoding):
    page = b'<meta charset="%s">\xff\x81 \xe3\x81<a href="%s">\0\xc3'
    assert rewrite(page % (encoding.encode(), b"/in")) == page % (encoding.encode(), b"NEW")


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        ("<p>Grüße".encode(), "text/html; charset=utf-8", "<p>Grüße".encode()),
        (b"<p>plain", "text/html; charset=koi8-r", b"<p>plain"),
        (b"<!DOCTYPE html><p>\xa4", "text/html;charset=l9", b'<!DOCTYPE html><meta charset="l9"><p>\xa4'),
        ("<meta charset=latin1>é".encode(), "text/html; charset=utf-8", "\ufeff<meta charset=latin1>é".encode()),
        (b'a{content:"\xe9"}', "text/css; charset=latin1", b'@charset "latin1";a{content:"\xe9"}'),
    ],
)
def test_a_charset_from_the_header_is_declared_only_if_the_text_would_be_misread(body, content_type, expected):
    assert rewrite(body, content_type) == expected


PIECES = ["<a href=", "<img src=", "/in", "b", '"', "'", " ", ">", "<!--", "-->", "<script>", "</script>", "<title>"]
PIECES += ["</title>", "</a ", "é", "&amp;", "<", "=", "<textarea>", "<?", "\n"]


@given(st.lists(st.sampled_from(['<a href="/in">', *PIECES]), max_size=25).map("".join))
def test_the_links_that_are_rewritten_are_those_that_a_browser_sees(source):
    document = read_document(source.encode(), PAGE, "text/html; charset=utf-8", Part.LINKS | Part.PLACES)
    seen, found = document.links, document.places.places
    assert {place[2].partition("#")[0] for place in found} - {PAGE} == set(seen) - {PAGE}


PARTS = ["a", "A", "a.html", "é", "e%CC%81", "%2e%2e", "%2F", "%5C", "%00", "CON", "nul.txt", ".", " ", "x" * 150, "?"]
ADDRESSES = st.lists(st.sampled_from([*PARTS, "/", "/", "/"]), max_size=30).map(lambda parts: "/" + "".join(parts))


@given(st.lists(st.tuples(ADDRESSES, st.sampled_from(["text/html", "text/plain", "image/png", "a/b"])), max_size=12))
def test_names_are_safe_short_and_distinct_on_any_disk(wanted):
    names = Names()
    paths = [names.new_path(address, mime_type) for address, mime_type in wanted]
    folded = [unicodedata.normalize("NFD", path).lower() for path in paths]
    assert len(set(folded)) == len(paths)
    for path, (_, mime_type) in zip(paths, wanted, strict=True):
        assert is_safe(path)
        assert suits(path, mime_type)
        assert posixpath.normpath(f"/{path}") == f"/{path}"
        assert len(path.encode()) <= 240
    assert not any(other.startswith(f"{path}/") for path in folded for other in folded)


@pytest.mark.parametrize(
    ("address", "mime_type", "expected"),
    [
        ("/docs/", "text/html", "docs/index.html"),
        ("/v1.2", "text/html", "v1.2.html"),
        ("/list.php?page=2", "text/html", "list.php@page=2.html"),
        ("/site.css?v=1.2", "text/css", "site@v=1_2.css"),
        ("/photo.JPEG", "image/jpeg", "photo.JPEG"),
        ("/avatar/7", "image/png", "avatar/7.png"),
        ("/raw/page.html", "text/plain", "raw/page.html.txt"),
        ("/a.tar.gz", "application/octet-stream", "a.tar.gz"),
        ("/caf%C3%A9%3A/aux.html", "text/html", "café_/_aux.html"),
        ("/.git/config", "a/b", "_git/config"),
    ],
)
def test_a_name_follows_its_url_and_type(address, mime_type, expected):
    assert Names().new_path(address, mime_type) == expected


@pytest.mark.parametrize(
    "before",
    [
        "<center>banner</center>",
        "<body title=first>",
        "<head><noscript><img></noscript></head>",
        "x<!-- <body background=/inn> -->",
    ],
)
def test_the_links_of_a_body_tag_that_comes_late_are_rewritten(before):
    page = before + """<BODY title='a > b' background=/in.png style="background:url(/in.gif)">hi"""
    assert rewrite(page.encode()).decode() == page.replace("/in.png", "NEW").replace("/in.gif", "NEW")
