"""Feeds as sites really write them."""

import json
from xml.sax.saxutils import escape

import pytest

from spidey_project.news.feeds.parsing import parse_feed
from spidey_project.store.entries import Enclosure

URL = "http://news.test/rss"
NAMESPACES = """xmlns:media="http://search.yahoo.com/mrss/" xmlns:m="http://search.yahoo.com/mrss/"
    xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:atom="http://www.w3.org/2005/Atom" """
RUSSIAN = "Переговоры прошли в дружественной обстановке, и стороны договорились о новой встрече"


def rss_item(inside, channel=""):
    feed = f'<rss version="2.0" {NAMESPACES}><channel>{channel}<item>{inside}</item></channel></rss>'
    [item] = parse_feed(feed.encode(), URL)
    return item


def atom_item(inside, head=""):
    [item] = parse_feed(f'<feed xmlns="http://www.w3.org/2005/Atom">{head}<entry>{inside}</entry></feed>'.encode(), URL)
    return item


@pytest.mark.parametrize(
    "caption",
    [
        "<media:description>A photo</media:description>",
        '<m:content url="a.jpg"><m:title>Photo</m:title><m:description type="html">A photo</m:description></m:content>',
        "<media:title>Photo</media:title><media:description/>",
        "<itunes:summary><![CDATA[A photo]]></itunes:summary>",
        "<dc:description>A photo</dc:description>",
    ],
)
def test_a_caption_is_not_the_story(caption):
    own = "<title>Talks</title><description>Teaser</description>"
    for item in rss_item(own + caption), rss_item(caption + own):
        assert (item.title, item.summary, item.content) == ("Talks", "Teaser", "")
    item = rss_item(f"{caption}<content:encoded>Text</content:encoded>")
    assert (item.summary, item.content) == ("", "Text")


def test_a_caption_is_the_teaser_of_an_item_that_has_nothing_else():
    item = rss_item(
        "<media:group><media:title>Film</media:title><media:description>On bees</media:description></media:group>"
    )
    assert (item.title, item.summary, item.content) == ("Film", "On bees", "")


@pytest.mark.parametrize(
    "between",
    [
        '<script src="x.js"/>',
        '<SCRIPT src="x.js" />',
        '<script src="x.js">',
        '<script src="x.js"/><script>hidden()</script>',
        '<iframe src="x"/>',
        '<iframe src="x">',
        '<iframe src="x"><a href="x">No frames</a></iframe>',
        "<noembed><b>No plugin</b></noembed>",
        "<style/><textarea/><title/>",
    ],
)
def test_an_element_swallows_no_text_and_leaves_no_markup(between):
    html = f"<p>One</p>{between}<p>Two</p>"
    assert rss_item(f"<content:encoded>{escape(html)}</content:encoded>").content == "One\n\nTwo"
    assert rss_item(f"<description><![CDATA[{html}]]></description>").summary == "One\n\nTwo"
    assert parse_feed(json.dumps({"items": [{"content_html": html}]}).encode(), URL)[0].content == "One\n\nTwo"


def test_html_under_a_wrong_label_is_not_stored_as_text():
    html = "<p>One</p><p>Two</p>"
    inline = '<div xmlns="http://www.w3.org/1999/xhtml"><p>One</p><script src="x.js"/><p>Two</p></div>'
    assert atom_item(f'<content type="xhtml">{inline}</content>').content == "One\n\nTwo"
    assert atom_item(f"<content>{escape(html)}</content>").content == "One\n\nTwo"
    assert rss_item(f"<description>{escape(escape(html))}</description>").summary == "One\n\nTwo"
    assert rss_item(f"<description>{escape(f'<![CDATA[{html}]]>')}</description>").summary == "One\n\nTwo"
    assert parse_feed(json.dumps({"items": [{"summary": html}]}).encode(), URL)[0].summary == "One\n\nTwo"


def test_prose_about_html_keeps_its_tags():
    prose = "Write <p> before and </p> after"
    assert atom_item(f"<content>{escape(prose)}</content>").content == prose
    assert rss_item(f"<description>{escape(escape(prose))}</description>").summary == prose


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Why </p> is optional", "Why </p> is optional"),
        ("Why <p> needs no </p>", "Why <p> needs no </p>"),
        ("The <br> tag &amp; its uses", "The <br> tag & its uses"),
        ("Vec<T> and 1 < 2", "Vec<T> and 1 < 2"),
        ("A <em>big</em> win", "A big win"),
        ("<p>Wrapped</p>", "Wrapped"),
        ("It&#8217;s AT&T", "It’s AT&T"),
    ],
)
def test_a_title_keeps_a_tag_that_marks_nothing_up(written, title):
    assert rss_item(f"<title>{escape(written)}</title>").title == title
    assert rss_item(f"<title><![CDATA[{written}]]></title>").title == title


@pytest.mark.parametrize("namespace", ["http://purl.org/rss/1.0/", "http://news.test/own", None])
@pytest.mark.parametrize("root", ["rss", "rss:rss", "rdf:RDF"])
def test_a_prefixed_channel(root, namespace):
    declared = f'xmlns:rss="{namespace}"' if namespace else ""
    item = "<rss:title>T</rss:title><rss:link>/a</rss:link><rss:description>D</rss:description>"
    channel = f"<rss:channel><rss:title>News</rss:title><rss:item>{item}</rss:item></rss:channel>"
    [item] = parse_feed(f"<{root} {declared}>{channel}</{root}>".encode(), URL)
    assert (item.feed_title, item.title, item.url, item.summary) == ("News", "T", "http://news.test/a", "D")


def test_prefixed_atom():
    entry = '<a:title>1 &lt; 2</a:title><a:link href="/a"/><a:summary>D</a:summary>'
    head = "<a:author><a:name>Desk</a:name></a:author>"
    feed = f'<a:feed xmlns:a="http://www.w3.org/2005/Atom">{head}<a:entry>{entry}</a:entry></a:feed>'
    [item] = parse_feed(feed.encode(), URL)
    assert (item.title, item.url, item.summary, item.author) == ("1 < 2", "http://news.test/a", "D", "Desk")


@pytest.mark.parametrize(
    "links",
    [
        '<link type="text/html">/a</link>',
        '<link rel="canonical" target="_blank"><![CDATA[/a]]></link>',
        '<link href="">/a</link>',
        '<link xmlns="http://news.test/own">/a</link>',
        '<link href="/a"></link>',
        '<atom:link rel="self" href="/self"/><link>/a</link>',
        '<link type="application/pdf" href="/a.pdf"/><link type="text/html" href="/a"/><link href="/b"/>',
    ],
)
def test_the_link_is_the_items_web_page(links):
    assert rss_item(links).url == "http://news.test/a"


def test_a_pdf_is_the_link_only_if_there_is_no_page():
    pdf = '<link rel="alternate" type="application/pdf" href="/a.pdf"/>'
    assert atom_item(f'{pdf}<link href="/a"/>').url == "http://news.test/a"
    assert atom_item(pdf).url == "http://news.test/a.pdf"


def test_every_author_is_kept_and_an_atom_feeds_own_stands_in():
    desk, city = "<author><name>Desk</name></author>", "<author><name>City</name><email>c@news.test</email></author>"
    assert atom_item(desk + city).author == "Desk, City"
    assert atom_item("<title>T</title>", head=desk + city).author == "Desk, City"
    assert atom_item(city, head=desk).author == "City"
    assert atom_item(f"<source>{city}</source>", head=desk).author == "City"
    assert rss_item("<dc:creator>Desk</dc:creator><dc:creator>City</dc:creator>").author == "Desk, City"
    assert rss_item("<author>d@news.test (Desk)</author><dc:creator>Desk</dc:creator>").author == "Desk"
    assert rss_item("<title>T</title>", "<managingEditor>e@news.test (Editor)</managingEditor>").author == ""


@pytest.mark.parametrize(("declaration", "header"), [("ISO-2022-JP", None), ("", "iso-2022-jp"), ("", None)])
def test_iso_2022_jp(declaration, header):
    start = f'<?xml version="1.0" encoding="{declaration}"?>' if declaration else ""
    feed = f"{start}<rss><channel><item><title>東京の天気</title></item></channel></rss>"
    assert parse_feed(feed.encode("iso-2022-jp"), URL, header)[0].title == "東京の天気"


@pytest.mark.parametrize("header", [None, "utf-8", "iso-8859-1"])
@pytest.mark.parametrize(
    ("start", "encoding", "stray"),
    [
        ('<?xml version="1.0" encoding="windows-1251"?>', "utf-8", b""),
        ("", "windows-1251", b""),
        ("", "utf-8", b""),
        ("", "utf-8", b"\xd0"),
    ],
)
def test_a_wrong_label_or_a_stray_byte_garbles_nothing(start, encoding, stray, header):
    feed = f"{start}<rss><channel><item><title>{RUSSIAN}</title><description>".encode(encoding)
    assert parse_feed(feed + stray + b"</description></item></channel></rss>", URL, header)[0].title == RUSSIAN


def test_feed_titles_categories_and_enclosures():
    kept = ("News", ("World", "Sport"), (Enclosure("http://news.test/a.mp3", "audio/mpeg", 7),))
    rss = rss_item(
        '<category>World</category><category domain="d">Sport</category><category>World</category>'
        '<enclosure url="/a.mp3" type="audio/mpeg" length="7"/><enclosure url="javascript:x" length="?"/>',
        "<title>News</title><image><title>Logo</title></image>",
    )
    atom = atom_item(
        '<category term="World"/><category term="s" label="Sport"/>'
        '<link rel="enclosure" href="/a.mp3" type="audio/mpeg" length="7"/>',
        "<title>News</title>",
    )
    item = {
        "tags": ["World", "Sport", {}],
        "attachments": [{"url": "/a.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 7}],
    }
    [from_json] = parse_feed(json.dumps({"title": "News", "items": [item]}).encode(), URL)
    for each in rss, atom, from_json:
        assert (each.feed_title, each.categories, each.enclosures) == kept


def test_dates_are_read_in_the_feeds_language_or_the_configured_one():
    date = "<pubDate>3 listopada 2026</pubDate>"
    assert rss_item(date, "<language>pl-PL</language>").published == "2026-11-03T00:00:00+00:00"
    feed = f"<rss><channel><language>en</language><item>{date}</item></channel></rss>"
    assert parse_feed(feed.encode(), URL, None, "hr")[0].published == "2026-10-03T00:00:00+00:00"


def test_an_html_title_loses_an_escaped_cdata_wrapper():
    entry = f'<entry><title type="html">{escape("<![CDATA[Tom & Jerry]]>")}</title></entry>'
    [item] = parse_feed(f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'.encode(), "http://news.test/")
    assert item.title == "Tom & Jerry"
