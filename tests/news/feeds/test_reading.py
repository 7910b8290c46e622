"""Folders, marks and markup, as the commands keep them."""

import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.news.feeds.articles import extract_article
from spidey_project.news.feeds.config import Site
from spidey_project.news.feeds.folders import folder_name
from spidey_project.news.feeds.opml import Outline, read_opml, write_opml
from spidey_project.news.feeds.parsing import parse_feed
from spidey_project.news.feeds.sanitising import picture_hosts, sanitised
from spidey_project.store import open_store
from spidey_project.store.base import Selection
from tests.news.feeds.documents import prose, rss

URL = "http://news.test/2026/story"
OPML = """<opml><body><outline text="Tech"><outline title=" Python  news "><outline xmlUrl="http://a.test/"/></outline>
<outline xmlUrl="http://b.test/"/></outline><outline><outline xmlUrl="http://c.test/"/></outline>
<outline xmlUrl="http://d.test/" category="/Food/Bread,/Other"/><outline text="Again"><outline xmlUrl="http://a.test/"/>
</outline></body></opml>"""


def test_folders_are_kept_through_opml(local, spidey, tmp_path):
    def folders():
        return [feed["folder"] for feed in local.feeds().values()]

    local.subscribe()
    (tmp_path / "list.txt").write_text("http://a.test/")
    (tmp_path / "in.opml").write_text(OPML)
    for name in ("list.txt", "in.opml"):
        local("feeds", "add", name)
    assert folders() == ["Tech / Python news", "Tech", "", "Food / Bread"]
    local("feeds", "edit", "http://c.test/", "--folder", " A/V  / <&> ")
    local("feeds", "edit", "http://d.test/", "--folder", "")
    (tmp_path / "out.opml").write_text(local("feeds", "opml").out)
    local.store = "sqlite:///copy.db"
    local("feeds", "add", "out.opml", "--folder", "Rest")
    assert folders() == ["Tech / Python news", "Tech", "A/V / <&>", "Rest"]


@given(st.lists(st.text("ab /<&\x01\t", max_size=12).map(folder_name), min_size=1, max_size=5))
def test_any_folder_comes_back_from_opml(folders):
    outlines = [Outline(f"http://{number}.test/", folder=folder) for number, folder in enumerate(folders)]
    assert sorted(read_opml(write_opml(outlines), "file").feeds) == outlines


def test_marks_are_exported_and_a_star_outlasts_pruning(news, serve, store_url, tmp_path):
    items = [{"title": name, "link": f"/{name}", "content": name, "pubDate": "1 Mar 2020 10:00 GMT"} for name in "abc"]
    news.subscribe(serve({"/rss": rss(*items)}).url("/rss"))
    news.poll()
    keys = {each["title"]: each["key"] for each in news.entries()}
    with closing(open_store(store_url)) as store:
        store.marks.set(Selection(keys=[keys["a"]]), is_starred=True)
        store.marks.set(Selection(keys=[keys["b"]]), is_read=True)
    exported = news.entries()
    marks = {each["title"]: (each["read"], each["starred"]) for each in exported}
    assert marks == {"a": (False, True), "b": (True, False), "c": (False, False)}
    news("feeds", "prune", "--older-than", "30d")
    assert [each["title"] for each in news.entries()] == ["a"]
    # It was made before the star was given.
    (tmp_path / "backup").write_text("\n".join(json.dumps(each | {"starred": False}) for each in exported))
    news("feeds", "import", "backup")
    assert (news.entries(), [feed["unread"] for feed in news.feeds().values()]) == (exported, [2])


def test_a_story_keeps_its_markup_beside_its_plain_text(local, serve):
    markup = '<h2>Steps</h2><ol><li><a href="{}">Spin</a></li></ol><pre><code>x &lt; 1</code></pre><img src="{}">'
    site = serve({"/rss": rss({"link": "/2026/a", "content": markup.format("b", "/c.png")})})
    local.subscribe(site.url("/rss"))
    local.poll()
    [entry] = local.entries()
    assert entry["content"] == entry["chunks"][0] == "Steps\n\nSpin\n\nx < 1"
    link = f'{site.url("/2026/b")}" rel="noopener noreferrer'
    assert entry["html"] == markup.format(link, site.url("/c.png"))

    site.routes["/rss"] = rss({"link": "/2026/a", "content": "Withdrawn."})
    local.poll()
    assert [(each["content"], each["html"]) for each in local.entries()] == [("Withdrawn.", "")]


def test_a_picture_with_no_text_is_kept_with_its_summary():
    feed = rss({"link": URL, "description": "A <b>joke</b>", "content": '<img src="/1.png">'})
    [item] = parse_feed(feed.body.encode(), URL)
    assert item.html == '<img src="http://news.test/1.png">A <b>joke</b>'


@pytest.mark.parametrize(
    "attack",
    [
        "<script>evil()</script>",
        "<style>evil</style>",
        '<a href="jaVascript:evil()" onclick="evil()" style="evil" id="evil" class="evil" target="evil">a</a>',
        '<img src="data:text/html,evil" onerror="evil()" data-src="javascript:evil()">',
        '<img src="a.png" srcset="//evil.test/a 1x">',
        '<iframe src="//evil.test/"></iframe><video poster="//evil.test/"></video><object data="//evil.test/">',
        '<form action="//evil.test/"><input name="evil"><button>evil</button></form>',
        '<base href="//evil.test/"><meta http-equiv="refresh" content="0;//evil.test/"><link href="//evil.test/">',
        "<svg><a xlink:href='//evil.test/'>evil</a></svg><math><mi href='//evil.test/'></mi></math>",
    ],
)
def test_nothing_that_runs_or_loads_is_left(attack):
    clean = sanitised(f"<b>Kept</b>{attack}", URL)
    assert clean.startswith("<b>Kept</b>") and "evil" not in clean


@pytest.mark.parametrize("base", ["", "http://xn--a.test/", "http://a.test:99999/", "file:///etc/"])
def test_a_link_with_no_usable_base_leads_nowhere(base):
    assert sanitised('<a href="x">a</a>', base) == '<a rel="noopener noreferrer">a</a>'


@pytest.mark.parametrize(
    ("html", "clean"),
    [
        ("<section>One</section><center>Two</center><footer>3</footer>", "<div>One</div><div>Two</div><div>3</div>"),
        ("<math><mi>r</mi><annotation>TeX</annotation></math>", "r"),
        ("<ruby>雨<rt>あめ</rt></ruby><strike>10</strike>", None),
        ('<ol reversed=""><li value="5">Five</li></ol>', None),
    ],
)
def test_markup_keeps_its_blocks_and_its_meaning(html, clean):
    assert sanitised(f"<b>Kept</b>{html}", URL) == f"<b>Kept</b>{clean or html}"


def test_plain_text_beside_a_picture_keeps_its_paragraphs():
    item = {"id": "1", "url": URL, "content_html": '<img src="/1.png">', "content_text": "One\n\nTwo & three"}
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "News", "items": [item]}
    [item] = parse_feed(json.dumps(feed).encode(), URL)
    assert item.html == '<img src="http://news.test/1.png">One<p>Two &amp; three</p>'


def test_an_articles_markup_has_a_short_paragraph_outside_its_body():
    body = "".join(f"<p>{prose(f'topic{number}')}</p>" for number in range(12))
    body += "<p>A <b>close</b> vote.</p>"
    page = f"<article><p>Correction: nobody was hurt in the fire.</p><div>{body}</div></article>"
    article = extract_article(page, Site(), URL)
    assert "Correction" in article.content and "Correction" in article.html and "<b>close</b>" in article.html


def test_pictures_can_be_left_out():
    clean = sanitised('<img alt="A &quot;web&quot;" src="//cdn.test:8/a.png"><img src=" HTTP://news.test/b">', URL)
    assert picture_hosts(clean) == ["cdn.test", "news.test"]
    assert sanitised(clean, URL, with_pictures=False) == '<img alt="A &quot;web&quot;"><img>'


def test_an_articles_markup_is_found_in_its_page():
    page = f"""<nav><ul><li><a href="/">Home</a></li></ul></nav><main><article><h1>Headline</h1>
    <div class="share"><a href="/share">Share this with all of your friends</a></div>
    <p>{prose("ports")} Run <code>make</code>.</p><figure><img data-src="a.png"><figcaption>A quay</figcaption></figure>
    <h2>Ships</h2><p>{prose("ships")} <a href="more">More</a></p></article></main><footer>All rights ours</footer>"""
    html = extract_article(page, Site(), URL).html
    kept = ("<code>make</code>", '<img src="http://news.test/2026/a.png">', "<h2>Ships</h2>", "news.test/2026/more")
    assert [part for part in (*kept, "Headline", "Home", "Share", "rights") if part in html] == list(kept)


@pytest.mark.parametrize(
    "attributes",
    [
        'src="blank.gif" data-src="a.png"',
        'src="data:image/gif;base64,R0lG" data-lazy-src="/a.png"',
        'data-srcset="a.png 1x, b.png 2x"',
        'srcset="a.png 400w"',
        'src="a.png" srcset="b.png 2x" data-src="{{image}}"',
    ],
)
def test_a_picture_is_the_one_that_a_visitor_ends_up_seeing(attributes):
    clean = sanitised(f"<p>One &lt;b&gt;</p><img {attributes}>", "http://news.test/story")
    assert clean == '<p>One &lt;b&gt;</p><img src="http://news.test/a.png">'
    assert sanitised(f"<img {attributes}>", "http://news.test/story", with_pictures=False) == "<img>"
