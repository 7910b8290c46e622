import json
from dataclasses import replace

import pytest

from spidey_project.news.feeds.articles import extract_article
from spidey_project.news.feeds.config import Site, site_of
from spidey_project.news.feeds.config_files import load_config
from spidey_project.news.feeds.dates import parse_date
from spidey_project.news.feeds.items import Item, NotAFeedError
from spidey_project.news.feeds.parsing import parse_feed
from tests.news.feeds.documents import article, prose
from tests.support import ROOT

URL = "http://news.test/feeds/rss"
RUSSIAN = "Переговоры прошли в дружественной обстановке, и стороны договорились о новой встрече"


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("Wed, 17 Mar 2021 08:15:00 MSK", "2021-03-17T05:15:00"),
        ("2021/3/17 08:15:00", "2021-03-17T08:15:00"),
        ("2021-03-17T08:15:00.123-03:30", "2021-03-17T11:45:00"),
        ("17 Mar 21 08:15 GMT+0300", "2021-03-17T05:15:00"),
        ("March 17, 2021 12:15 AM EST", "2021-03-17T05:15:00"),
        ("Ср, 17 марта 2021 08:15:00 +0300", "2021-03-17T05:15:00"),
        ("mer., 17 févr. 2021 08:15 +0100", "2021-02-17T07:15:00"),
        ("17 jui 2021", None),
        ("17 Mar 2021 08:15 EST+1", None),
        ("17.03.2021", "2021-03-17T00:00:00"),
        *((text, None) for text in ("01/02/2021", "2021-02-30", "17 Mar 2021 08:15 XYZ", "2021", "soon", "0001-01-01")),
    ],
)
def test_a_date_is_right_or_null(text, moment):
    assert parse_date(text) == (moment and f"{moment}+00:00")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1251", "koi8-r"])
@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("header", [None, "utf-8", "iso-8859-1"])
def test_bad_labels_bare_ampersands_and_control_bytes_lose_nothing(encoding, declared, header):
    start = f'\n<?xml version="1.0" encoding="{encoding if declared else "utf-8"}"?>'
    item = f"<item><title>AT&T\x0b &laquo;{RUSSIAN}&raquo;&#1;</title><link>a?x=1&copy=2&amp;z</link></item>"
    items = parse_feed(f"{start}<rss><channel>{item * 2}</channel></rss>".encode(encoding), URL, header)
    assert [(each.title, each.url) for each in items] == [
        (f"AT&T «{RUSSIAN}»", "http://news.test/feeds/a?x=1&copy=2&z")
    ] * 2


def test_a_feed_that_declares_nothing_takes_the_servers_charset():
    feed = "<rss><channel><item><title>5 €</title></item></channel></rss>"
    assert parse_feed(feed.encode("iso-8859-15"), URL, "iso-8859-15")[0].title == "5 €"


def test_a_meta_tag_in_an_items_html_is_not_the_feeds_encoding():
    html = "<meta charset=windows-1251>café"
    rss = f"<rss><channel><item><description><![CDATA[{html}]]></description></item></channel></rss>"
    assert parse_feed(rss.encode(), URL)[0].summary == "café"
    json_feed = json.dumps({"items": [{"content_html": html}]}, ensure_ascii=False)
    assert parse_feed(json_feed.encode(), URL)[0].content == "café"


def test_atom():
    feed = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/news/" xml:lang="pt-BR">
        <entry xml:base="2021/"><id>tag:1</id><title>1 &lt; 2</title><link rel="enclosure" href="no"/><link href="a"/>
          <author><name>Desk</name></author><summary>Teaser</summary><updated>2021-03-17T08:15:00Z</updated>
          <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
            <p>One <b>t</b>wo</p><p>Three</p></div></content></entry>
        <entry><id>http://news.test/by-id</id><title type="html">&lt;i&gt;B&lt;/i&gt;</title>
          <summary>Only</summary></entry></feed>"""
    moment = "2021-03-17T08:15:00+00:00"
    first, second = parse_feed(feed.encode(), URL)
    assert replace(first, enclosures=(), html="", base="") == Item(
        "http://news.test/news/2021/a", "tag:1", "1 < 2", "Teaser", "One two\n\nThree", "Desk", "pt", moment, moment
    )
    assert (second.url, second.title, second.content, second.published) == ("http://news.test/by-id", "B", "", None)


def test_json_feed_and_a_guid_that_is_no_link():
    items = [
        {"id": 7, "url": "/a", "content_html": "<p>A<p>B", "authors": [{"name": "Desk"}]},
        {"id": "x", "title": "T"},
        3,
    ]
    first, second = parse_feed(json.dumps({"items": items, "language": "de"}).encode(), URL)
    assert (first.url, first.guid, first.content, first.author, first.language) == (
        "http://news.test/a",
        "7",
        "A\n\nB",
        "Desk",
        "de",
    )
    assert (
        second.url
        == parse_feed(b"<rss><channel><item><guid>7</guid><title>T</title></item></channel></rss>", URL)[0].url
        == ""
    )


@pytest.mark.parametrize("body", [b"", b"<html><p>Sorry</html>", b"{}", b"{", b"/etc/passwd", b"http://127.0.0.1:9/"])
def test_what_is_no_feed_is_refused_not_opened(body):
    with pytest.raises(NotAFeedError):
        parse_feed(body, URL)


def test_entities_neither_grow_nor_open_anything(serve, tmp_path):
    site, secret = serve(), tmp_path / "secret"
    secret.write_text("classified")
    laughs = "".join(f'<!ENTITY l{n} "{f"&l{n - 1};" * 10}">' for n in range(1, 10))
    dtd = f"""<!DOCTYPE rss SYSTEM "{site.url("/dtd")}" [<!ENTITY l0 "ha">{laughs}<!ENTITY big "{"x" * 50_000}">
        <!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY % web SYSTEM "{site.url("/web")}">%web;]>"""
    [item] = parse_feed(
        f"{dtd}<rss><channel><item><title>&l0; &l9; &file; {'&big;' * 999}</title></item></channel></rss>".encode(), URL
    )
    assert (
        item.title.startswith("ha ") and len(item.title) < 10_000 and "classified" not in item.title and site.hits == []
    )


def test_selectors_are_used_where_they_match_and_extraction_where_not():
    page = article(prose("ships"), prose("ports")) + "<b class=no>No. 7</b>"
    chosen = extract_article(page, Site(title="h1", content="article p:last-child", number=".no", author=".absent"))
    assert chosen == (prose("ports"), "Headline", "", "No. 7", "")
    general = extract_article(page, Site(content=".absent")).content
    assert f"{prose('ships')}\n\n{prose('ports')}" in general and "Menu" not in general


def test_the_presets_and_the_example_config():
    config = load_config(str(ROOT / "examples/feeds.yaml"))
    assert [(feed.resource_id, feed.min_update_gap) for feed in config.feeds] == [(1, 0)] * 2 + [(2, 21600)] * 6 + [
        (3, 0)
    ]
    page = "<h3 class=announcement__title>T</h3><div class=announcement__doc-num>5</div>"
    page += "<div class=announcement__text><p>A</div>"
    site = site_of(config.feeds[2].url, config.sites)
    assert (extract_article(page, site), site.delay) == (("A", "T", "", "5", ""), 10)


def test_a_guid_does_not_change_when_its_feed_moves():
    feed = b"<rss><channel><item><guid>7</guid></item><item><guid>/a/8</guid></item></channel></rss>"
    for url in (URL, "https://moved.test/rss"):
        assert [item.guid.lstrip("/") for item in parse_feed(feed, url)] == ["7", "a/8"]
    assert parse_feed(feed, URL) == parse_feed(feed, URL.replace("http:", "https:"))
