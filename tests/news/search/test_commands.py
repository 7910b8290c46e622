"""`spidey search` and its API, from the outside."""

import json
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import feedparser
import httpx
import pytest

from spidey_project.news.search.language import detect_language
from spidey_project.store import open_store
from spidey_project.store.entries import Entry, Revision
from tests.news.feeds.documents import rss
from tests.news.feeds.newsroom import Newsroom
from tests.site import page
from tests.support import environment

FEED = "http://news.test/rss"


def story(number, text="The mayor spoke.", **fields):
    defaults = {
        "url": f"http://news.test/{number}",
        "title": f"Story {number}",
        "published": f"2026-03-{number:02}T00:00:00+00:00",
        "feed": FEED,
        "language": "en",
    }
    return Entry(**defaults | fields, key=f"k{number}", content=text, chunks=[text])


@pytest.fixture
def put(store_url):
    with closing(open_store(store_url)) as store:
        yield lambda *entries: store.entries.put(entries)


@pytest.fixture
def search(spidey, store_url):
    return lambda *words: spidey("search", *words, "--store", store_url)


def keys(finished):
    return [hit["key"] for hit in json.loads(finished.out)]


def test_listing_sorting_counting_and_revisions(put, search):
    revised = story(3, "The mayor left.", revisions=[Revision("Scandal", "The mayor fled.")])
    put(story(1, "Mayor, mayor."), story(2, feed="http://other.test/"), revised)
    assert keys(search("--json")) == ["k3", "k2", "k1"]
    assert keys(search("--json", "--feed", "HTTP://user:secret@News.test/rss")) == ["k3", "k1"]
    assert keys(search("--json", "--feed", "feed://news.test/rss")) == ["k3", "k1"]
    assert keys(search("--json", "mayor"))[0] == "k1"
    assert keys(search("--json", "mayor", "--sort", "date")) == ["k3", "k2", "k1"]
    assert search("mayor", "--count", "--limit", 1).out == "3\n"
    assert search("fled", "--count").out == "0\n"
    assert search("fled").out == "Nothing found.\n"
    assert search("fled", "--all-revisions").out.splitlines()[:3] == [
        "Scandal",
        "http://news.test/3  2026-03-03  en  (an earlier text)",
        "The mayor **fled**.",
    ]
    assert search("--feed", "http://news.test/rs").out == "Nothing found: the store has no entries of that feed.\n"
    search("--feed", "ftp://news.test/").assert_one_line(2, "--feed")
    search("mayor", "--sort", "size").assert_one_line(2, "--sort")
    search("mayor", "--new", " ").assert_one_line(2, "--new")


def test_a_correction_in_one_feed_outdates_the_feed_that_has_dropped_the_story(spidey, serve, store_url):
    item = {"title": "Mayor", "link": "/mayor", "content": "The mayor was arrested."}
    site = serve({"/slow": rss(item), "/fast": rss(item)})
    news = Newsroom(spidey, store_url)
    news.subscribe(site.url("/slow"), site.url("/fast"))
    news.poll()
    site.routes |= {"/slow": rss(), "/fast": rss(item | {"content": "The mayor was questioned."})}
    news.poll()
    assert news.search("arrested") == []
    [hit] = news.search("mayor", "--feed", site.url("/slow"))
    assert hit["snippet"] == "The <mark>mayor</mark> was questioned."
    assert news.show(hit["key"])["content"] == "The mayor was questioned."
    assert [hit["earlier"] for hit in news.search("arrested", "--all-revisions")] == [True]


def test_an_alert_prints_each_story_once_and_otherwise_nothing(put, search):
    put(*map(story, range(1, 13)))
    assert search("mayor", "--new", "desk", "--count").out == "12\n"
    assert len(keys(search("mayor", "--new", "desk", "--json"))) == 12
    quiet = search("mayor", "--new", "desk")
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")
    assert keys(search("mayor", "--new", "desk", "--json")) == []
    put(story(13), replace(story(1), key="copy", feed="http://other.test/"))
    assert search("mayor", "--new", "desk").out.count("Story") == 1
    assert search("mayor", "--new", "another desk").out.count("Story") == 13


def test_an_alert_that_could_not_be_written_is_repeated(spidey_process, tmp_path):
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        store.entries.put([story(1)])
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "spidey_project", "search", "mayor", "--new", "desk"]
        failed = subprocess.run(command, cwd=tmp_path, env=environment(), stdout=full, stderr=subprocess.PIPE)
    assert failed.returncode != 0
    assert "Story 1" in spidey_process("search", "mayor", "--new", "desk").out


def test_the_api_and_the_page_take_the_same_filters_and_give_a_feed(spidey_process, tmp_path):
    hostile = story(2, "The mayor <script>x</script> \x0b spoke.", title="<b> & ]]>", url="javascript:x", feed="x")
    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        store.entries.put([story(1, "Mayor.", author="Jane Roe", revisions=[Revision("", "He fled.")]), hostile])
    origin = spidey_process.start("serve", "--port", 0, "--no-worker").stdout.readline().split()[3]
    with httpx.Client(base_url=origin, timeout=60) as server:

        def found(**query):
            return [hit["key"] for hit in server.get("/api/search", params=query).json()]

        assert found(q="mayor", sort="date") == ["k2", "k1"]
        assert found(feed=FEED) == ["k1"]
        assert found(q="fled") == []
        assert found(q="fled", all_revisions="true") == ["k1"]
        assert server.get("/api/search?q=mayor&count=true").json() == 2
        for query in ("q=a&sort=size", "q=a&feed=ftp://x"):
            assert server.get(f"/api/search.atom?{query}").status_code == 422

        answer = server.get("/api/search.atom", params={"q": "mayor OR <\x01>"})
        shown = server.get("/search?q=title:story+fled&all_revisions=true").text
        listed = server.get("/search?q=title:story&sort=date").text
    assert answer.headers["content-type"].startswith("application/atom+xml")
    feed = feedparser.parse(answer.content)
    assert (feed.version, feed.bozo) == ("atom10", False)
    newest, oldest = feed.entries
    assert newest.title == "<b> & ]]>"
    assert "&lt;script&gt;" in newest.content[0].value
    assert b"javascript:" not in answer.content
    assert (oldest.link, oldest.author) == ("http://news.test/1", "Jane Roe")
    assert "Nothing found" in shown
    assert "<mark>Story</mark> 1</a>" in listed
    assert "/api/search.atom?q=title%3Astory&amp;sort=date" in listed


def test_crawled_pages_with_one_canonical_url_are_one_hit_in_a_detected_language(spidey, serve):
    text = "<link rel='Canonical' href='/a#top'><title>Markt</title>Die Kinder gingen gestern über den großen Markt."
    broken = "<link rel=canonical href='http://['>Home"
    site = serve({"/": page("/a?from=home", "/a", "/print", text=broken), "/a": text, "/print": text})
    site.routes["/a?from=home"] = text
    assert spidey.crawl(site.url(), "--processors", "search-index").code == 0
    [hit] = json.loads(spidey("search", "gehen", "--json").out)
    assert (hit["url"], hit["language"]) == (site.url("/a"), "de")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Цены на рынке выросли после переговоров", "ru"),
        ("Les négociations continuent demain à Paris", "fr"),
        ("東京で新しい会議が開かれました", "ja"),
        ("Short", ""),
        ("12345 6789 000 111 222 333 444 555 666 \udcff", ""),
    ],
)
def test_a_language_is_detected_only_where_it_is_clear(text, language):
    assert detect_language(text) == language


def test_only_indexing_loads_a_dictionary(tmp_path):
    def run(*commands):
        """Run them in one new interpreter, and return their output and the large libraries that it has loaded."""
        script = f"from spidey_project.cli import main\nfor words in {commands!r}: assert main(words) == 0, words"
        command = [sys.executable, "-X", "importtime", "-c", script]
        done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True, check=True)
        return done.stdout, {name for name in ("simplemma", "py3langid", "numpy") if name in done.stderr}

    with closing(open_store(f"sqlite:///{tmp_path}/.spidey/spidey.db")) as store:
        store.entries.put([story(1, "Three mice.")])
    assert run(["feeds", "reindex"])[1] == {"simplemma"}
    out, loaded = run(["feeds", "list"], ["feeds", "export"], ["demo"], ["search", "mouse OR рынок"])
    assert out.endswith("Three **mice**.\n\n")
    assert loaded == set()
