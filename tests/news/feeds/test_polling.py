import asyncio
import json
import re
import signal
import threading
from itertools import chain, repeat

from scripts.local_cluster import free_port
from spidey_project.news.search.manticore import ManticoreIndex
from tests.news.feeds.documents import article, prose, rss
from tests.news.feeds.newsroom import Newsroom
from tests.searchd import Searchd
from tests.site import Raw, Reply, page, redirect
from tests.support import SCRAPY, manual, nginx, outside_data, wait_until

TEASER = {"title": "Talks", "link": "/a", "description": "A teaser."}
SAMPLES = {
    "encoding_ISO-8859-1": 40,
    "encoding_WINDOWS-1251": 50,
    "koi8r": 2,
    "large_atom": 25,
    "large_rss": 25,
    "no_encoding_ISO-8859-1": 10,
    "rdf_UTF8": 60,
    "small_atom": 20,
    "urdu_UTF8": 26,
}


def test_real_feeds_give_all_their_entries_once_and_survive_a_backup(news, serve, tmp_path):
    folder = outside_data("feeds")
    site = serve({f"/{name}": Reply((folder / f"{name}.xml").read_bytes()) for name in SAMPLES})
    news.subscribe(*(site.url(path) for path in site.routes), fetch_articles="never")
    assert news.poll().code == 0
    assert {url.rpartition("/")[2]: feed["entries"] for url, feed in news.feeds().items()} == SAMPLES
    exported = news("feeds", "export").out
    assert not re.findall(r"\ufffd|Ã[\x80-¿]|â€|[À-ÿ]{4}|\\u00[01]", exported)

    # Other bytes, so that the entries are really compared.
    for reply in site.routes.values():
        reply.body += b"\n"
    assert "updated: 0" in news.poll().out and news("feeds", "export").out == exported

    (tmp_path / "backup.jsonl").write_text(exported)
    restored = Newsroom(news.spidey, "sqlite:///restored.db")
    assert restored("feeds", "import", "backup.jsonl").code == 0 and "updated: 0" in restored.poll().out
    assert (
        restored("feeds", "export").out == exported and len(restored.search("Linux")) == len(news.search("Linux")) > 0
    )


def test_a_bad_backup_changes_nothing(local, tmp_path):
    local.subscribe("http://127.0.0.1:9/")
    (tmp_path / "bad.jsonl").write_text('{"url": "http://news.test/"}\n{"url": "x", "chunks": "no"}\n')
    local("feeds", "import", "bad.jsonl").assert_one_line(2, "line 2", "chunks")
    assert local.entries() == []


def test_a_teasers_article_is_fetched_then_grows_then_shrinks(local, serve):
    site = serve({"/old": redirect("/rss"), "/a": redirect("/full")})
    local.subscribe(site.url("/old"))

    def publish(day, *topics):
        site.routes["/rss"] = rss(TEASER | {"updated": f"2021-03-0{day}T00:00:00Z"})
        site.routes["/full"] = article(*(prose(topic, 40) for topic in topics))
        local.poll()
        [entry] = local.entries()
        return len(entry["chunks"]), [len(local.search(word)) for word in ("ship", "ports")]

    assert publish(1, "ships") == (1, [1, 0])
    assert publish(1, "ignored") == (1, [1, 0])
    assert publish(2, "ships", "cranes", "ports") == (3, [1, 1])
    assert local.search("ports")[0]["chunk"] == 2 and local.search("ship", "-ports") == []
    assert publish(3, "ships") == (1, [1, 0]) and site.paths.count("/full") == 3


def test_a_failing_article_recovers_while_its_feed_answers_304(news, serve):
    site = serve({"/rss": rss(TEASER, TEASER | {"link": "/private"}, ETag='"1"'), "/a": Reply(status=500)})
    site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /private")
    news.subscribe(site.url("/rss"))
    assert news.poll().code == 0 and len(news.search("teaser")) == 2
    site.routes["/a"] = article(prose("ships"))
    news.poll()
    assert [hit["url"] for hit in news.search("ships")] == [site.url("/a")]
    assert news.show(site.url("/private"))["content"] == "A teaser."
    assert [hit.status for hit in site.hits if hit.path == "/rss"] == [200, 304] and "/private" not in site.paths


def test_a_round_that_ends_while_a_save_waits_for_a_thread_loses_no_feeds_state(local, serve, monkeypatch):
    to_thread = asyncio.to_thread
    save_is_waiting = threading.Event()

    async def busy_threads(function, *arguments):
        if function.__name__ == "put_feeds" and first in arguments[0] and not save_is_waiting.is_set():
            save_is_waiting.set()
            await asyncio.sleep(1)
        return await to_thread(function, *arguments)

    def last_to_answer(hit):
        save_is_waiting.wait(20)
        return Reply(status=410)

    first, last = serve({}).url(), serve({"/": last_to_answer}).url()
    local.subscribe(first, last)
    monkeypatch.setattr(asyncio, "to_thread", busy_threads)
    local.poll()
    assert save_is_waiting.is_set()
    errors = {url: feed["last_error"] for url, feed in local.feeds().items()}
    assert errors == {first: "the server answered 404", last: "the server answered 410"}


def test_dead_and_oversized_feeds_beside_a_live_one(local, serve):
    endless = Raw(chain([b"HTTP/1.1 200 OK\r\n\r\n<rss>"], repeat(b"x" * 65536)))
    site = serve({"/rss": rss(TEASER | {"content": "Whole."}), "/endless": endless, "/html": "<p>Moved"})
    urls = [
        site.url("/rss"),
        f"http://127.0.0.1:{free_port()}/",
        site.url("/endless"),
        site.url("/html"),
        site.url("/404"),
    ]
    local.subscribe(*urls, max_size="1MB")
    assert local.poll().code == 0 and "/a" not in site.paths
    feeds = local.feeds()
    assert (feeds[urls[0]]["entries"], feeds[urls[0]]["last_error"]) == (1, None)
    for url, cause in zip(urls[1:], ("connection-refused", "too-large", "not an RSS", "404"), strict=True):
        assert cause in feeds[url]["last_error"] and feeds[url]["last_success"] is None
    local.subscribe(*urls[1:2])
    assert local.poll().code == 1


def test_sigkill_mid_poll_loses_and_duplicates_nothing(news, spidey_process, serve):
    items = [TEASER | {"link": f"/a{number}"} for number in range(24)]
    site = serve({"/rss": rss(*items, ETag='"1"')})
    site.fallback = lambda hit: Reply(article(prose(hit.path[1:])), delay=0.1)
    # With its language and a selector, no process that is killed has to load a model or the extractor first.
    feed = {"url": site.url("/rss"), "lang": "en"}
    news.subscribe(parsers=[feed], workers=2, sites={"127.0.0.1": {"content": "p"}})
    for requests in (1, 8, 16):
        process = spidey_process.start("feeds", "poll", "--once", "--config", "feeds.yaml", "--store", news.store)
        wait_until(lambda requests=requests: len(site.paths) >= requests)
        process.kill()
        process.wait()
    assert news.poll().code == 0
    assert sorted(entry["content"] for entry in news.entries()) == sorted(prose(item["link"][1:]) for item in items)
    assert len(news.search("report", "--limit", 99)) == 24
    assert not any(entry["revisions"] for entry in news.entries())


def test_the_service_keeps_polling_backs_off_and_outlasts_its_index(local, spidey_process, serve, tmp_path):
    site = serve({"/rss": rss(TEASER | {"content": "First ships."}), "/stuck": page(delay=600)})
    with Searchd(tmp_path) as searchd:
        local.subscribe(*map(site.url, ("/stuck", "/rss", "/dead")), delay="0.1s", timeout=600, index=searchd.url)
        service = spidey_process.start("feeds", "poll", "--store", local.store, env={"CONFIG_PATH": "feeds.yaml"})
        wait_until(lambda: site.paths.count("/rss") >= 20)
        assert site.paths.count("/dead") < 10
        local("search", "ships").assert_one_line(1, "index")

        site.routes["/rss"] = rss(TEASER | {"content": "Second ports."})
        searchd.start()
        wait_until(ManticoreIndex(searchd.url).languages)
        wait_until(lambda: local.search("ports"))
        service.send_signal(signal.SIGTERM)
        assert spidey_process.finish(service).code == 0 and local.search("ships") == []
        assert "1" in local("feeds", "reindex").out and len(local.search("ports")) == 1


def test_scrapy_crawl_feeds_is_one_round_and_a_deleted_index_comes_back(local, spidey_process, serve, tmp_path):
    site = serve({"/rss": rss(TEASER | {"content": "На переговорах \x1b[31m."})})
    local.subscribe(site.url("/rss"))
    arguments = ("crawl", "feeds", "-aconfig=feeds.yaml", f"-astore={local.store}")
    assert (
        spidey_process(*arguments, program=SCRAPY, env={"SCRAPY_SETTINGS_MODULE": "spidey_project.settings"}).code == 0
    )
    (tmp_path / "news.index.db").unlink()
    shown = local("search", "переговоры").out
    assert "**переговорах**" in shown and "\x1b" not in shown


def test_a_crawls_pages_are_searchable_until_they_are_gone(spidey, serve):
    site = serve({"/": page("/a", text="<nav>menu</nav>Home"), "/a": "<html lang=de><title>T</title>Die Häuser"})

    def found_after_a_crawl():
        spidey.crawl(site.url(), "--processors", "search-index")
        return [[hit["url"] for hit in json.loads(spidey("search", word, "--json").out)] for word in ("Haus", "menu")]

    assert found_after_a_crawl() == [[site.url("/a")], []]
    del site.routes["/a"]
    assert found_after_a_crawl() == [[], []] and spidey("feeds", "export").out == ""


def test_the_python_manual_is_searchable(spidey_process, tmp_path):
    with nginx(manual("python3.11-doc"), tmp_path) as origin:
        spidey_process.crawl(f"{origin}/library/asyncio.html", "--max-depth", 1, "--processors", "search-index")
    hits = json.loads(spidey_process("search", "asyncio gather", "--json", "--limit", 3).out)
    assert f"{origin}/library/asyncio-task.html" in [hit["url"] for hit in hits]


def test_a_poll_brings_an_old_backup_up_to_date_in_a_new_store(local, serve, tmp_path):
    site = serve({"/rss": rss(TEASER | {"content": "Old."}, ETag="1")})
    local.subscribe(site.url("/rss"))
    local.poll()
    long_ago = dict.fromkeys(("first_seen", "seen"), "2020-01-01T00:00:00+00:00")
    (tmp_path / "backup").write_text(json.dumps(local.entries()[0] | long_ago))
    site.routes["/rss"] = rss(TEASER | {"content": "New."}, ETag="2")
    local.store = "sqlite:///new.db"
    local.poll()
    local("feeds", "import", "backup")
    assert [each["content"] for each in local.entries()] == ["Old."]
    local.poll()
    assert [each["content"] for each in local.entries()] == ["New."]


def test_an_old_backup_undoes_no_correction_and_a_damaged_index_says_what_to_do(local, serve, tmp_path):
    site = serve({"/rss": rss(TEASER | {"content": "Old."}, ETag="1")})
    local.subscribe(site.url("/rss"))
    local.poll()
    odd = '{"url": "http://news.test/", "content": "odd", "language": "русский"}\n'
    (tmp_path / "backup").write_text(local("feeds", "export").out + odd)
    site.routes["/rss"] = rss(TEASER | {"content": "New."}, ETag="2")
    local.poll()
    local("feeds", "import", "backup")
    assert [len(local.search(word)) for word in ("old", "new", "odd")] == [0, 1, 1]
    (tmp_path / "news.index.db").write_text("garbage" * 999)
    local("search", "new").assert_one_line(1, "index", "delete it")
