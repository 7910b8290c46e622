"""A page that is as it was in the last run is not read again, and nothing else is ever taken for such a page."""

import sqlite3
from contextlib import closing
from typing import ClassVar

from spidey_project import SpideyConfig, crawl_sync
from spidey_project.processors.word_counter import WordCounter
from spidey_project.store.packing import pack
from tests.site import Reply, page

WORDS = ("--processors", "word-counter")


def forge_words(folder):
    """Change what the runs so far have stored. Only a page that is not read again can show it."""
    with closing(sqlite3.connect(folder / ".spidey/spidey.db")) as db, db:
        db.execute("UPDATE page_values SET data = ? WHERE name = 'word-counter'", (pack("forged"),))


def words(run):
    return run.report["results"]["word-counter"]


def test_only_an_unchanged_page_is_taken_over(serve, spidey, tmp_path):
    tagged = {"ETag": '"1"'}
    before = {
        "/tagged": Reply("one", headers=tagged),
        "/untagged": Reply("two"),
        "/edited": Reply("three"),
        "/recoded": Reply(b"\xe9", content_type="text/html; charset=cp1252"),
        "/linked": Reply("five"),
    }
    site = serve({"/": page(*before), **before})
    spidey.check(site.url(), *WORDS)
    forge_words(tmp_path)
    site.routes |= {
        "/edited": Reply("silk"),
        "/recoded": Reply(b"\xe9", content_type="text/html; charset=cp1251"),
        "/linked": Reply("five", headers={"Link": "</gone>; rel=next"}),
    }
    run = spidey.check(site.url(), *WORDS)
    assert words(run) == {"forged": 2, "silk": 1, "й": 1, "five": 1}
    assert [finding["url"] for finding in run.findings] == [site.url("/gone")]
    assert run.json("changes.json")["pages"]["text_changed"] == [site.url("/edited")]
    # It is the same series, but its pages are read for other links.
    assert "forged" not in words(spidey.check(site.url(), *WORDS, "--links", "html"))


def test_an_unchanged_pages_links_are_judged_anew(serve, spidey, store_url):
    site = serve({"/": page("/a#part", "/b", headers={"ETag": '"1"'}), "/a": "<p id=part>", "/b": "B"})
    assert spidey.check(site.url(), "--store", store_url, "--keep", 1).code == 0
    site.routes["/a"] = "<p id=other>"
    del site.routes["/b"]
    fresh = spidey.check(site.url(), "--store", "sqlite:///fresh.db")
    assert len(fresh.findings) == 2
    for _ in range(2):
        assert spidey.check(site.url(), "--store", store_url, "--keep", 1).report_bytes == fresh.report_bytes


def test_a_page_is_read_again_for_a_processor_that_saves_it(serve, spidey, tmp_path):
    site, options = serve({"/": "silk"}), ("--processors", "word-counter,file-output")
    spidey.check(site.url(), *options)
    forge_words(tmp_path)
    assert words(spidey.check(site.url(), *options)) == {"silk": 1}


def test_a_users_instance_of_a_built_in_processor_is_always_applied(serve, tmp_path):
    site, config = serve({"/": "Silk"}), SpideyConfig(store=f"sqlite:///{tmp_path}/store.db")
    assert crawl_sync(site.url(), config, WordCounter()) == {"Silk": 1}
    assert crawl_sync(site.url(), config, WordCounter(ignore_case=True)) == {"silk": 1}


def test_a_body_that_another_series_has_cached_since_is_read(serve, spidey):
    site = serve({"/": Reply("one", headers={"ETag": '"1"'})})
    spidey.check(site.url(), *WORDS)
    site.routes["/"] = Reply("two", headers={"ETag": '"2"'})
    spidey.crawl(site.url())
    assert words(spidey.check(site.url(), *WORDS)) == {"two": 1}


def test_a_link_header_that_comes_with_a_304_is_checked(serve, spidey):
    site = serve({"/": Reply("one", headers={"ETag": '"1"'})})
    spidey.check(site.url())
    site.routes["/"] = Reply("", status=304, headers={"ETag": '"1"', "Link": "</gone>; rel=next"})
    assert [finding["url"] for finding in spidey.check(site.url()).findings] == [site.url("/gone")]


class BodyRecorder:
    bodies: ClassVar[list] = []

    def process_response(self, request, response):
        if response.status == 200:
            self.bodies.append(response.body)
        return response


def test_a_users_middleware_is_given_an_unchanged_pages_body(serve, spidey):
    site = serve({"/": Reply("silk", headers={"ETag": '"1"'})})
    setting = f'DOWNLOADER_MIDDLEWARES={{"{__name__}.BodyRecorder": 500}}'
    for _ in range(2):
        spidey.check(site.url(), "-s", setting)
    assert BodyRecorder.bodies == [b"silk", b"silk"]
