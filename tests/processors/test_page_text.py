"""pages.jsonl, and PDFs."""

import json
import sys

from spidey_project import check_monoid_laws
from spidey_project.processors.page_text import PageTexts
from tests.engine.cluster.conftest import Cluster
from tests.site import Reply, page, redirect
from tests.support import wait_until

TEXT = ("--processors", "page-text")


def pdf(text):
    stream = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/MediaBox[0 0 600 200]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>"
        "/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(http://site.test/)>>>>]>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        "<</Title(A paper)>>",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return Reply(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 6 0 R>>\n%%EOF", content_type="application/pdf")


def lines(run):
    return (run.folder / "pages.jsonl").read_bytes()


def rows(run):
    return [json.loads(line) for line in lines(run).decode().splitlines()]


def test_its_values_are_a_monoid():
    check_monoid_laws(PageTexts.monoid, [[], ["a"], ["b", "c"]])


def test_a_line_for_each_page_with_text_in_crawl_order(serve, spidey):
    links = page("/moved", "/gone", "/a.png", "/a.txt", "/a.pdf", "/bad.pdf").body
    site = serve(
        {
            "/": f"<html lang=en-GB><title>Home</title><nav>{links}</nav><h1>Gossamer</h1>",
            "/moved": redirect("/de"),
            "/de": "<p>Die Spinne webt ihr Netz, und sie wartet auf eine Fliege.",
            "/a.png": Reply("x", content_type="image/png"),
            "/a.txt": Reply("a\u2028b", content_type="text/plain; charset=utf-8", headers={"Content-Language": "fr"}),
            "/a.pdf": pdf("Orb weavers"),
            "/bad.pdf": Reply("%PDF", content_type="application/pdf"),
        }
    )
    run = spidey.crawl(site.url(), *TEXT)
    home, german, plain, paper = rows(run)
    assert home == {"url": site.url(), "title": "Home", "language": "en", "text": "Gossamer", "markdown": "# Gossamer"}
    assert (german["url"], german["language"]) == (site.url("/de"), "de")
    assert (plain["text"], plain["language"]) == ("a\u2028b", "fr")
    assert (paper["title"], paper["text"], paper["markdown"]) == ("A paper", "Orb weavers", "Orb weavers")
    assert run.report["results"]["page-text"] == [row["url"] for row in rows(run)]
    assert b"Gossamer" not in run.report_bytes
    assert "1 PDF not read (locked or damaged)" in run.out


def test_pdfs_are_searchable_and_their_links_are_not_followed(serve, spidey):
    site = serve({"/": page("/a.pdf"), "/a.pdf": pdf("Orb weavers")})
    run = spidey.crawl(site.url(), "--processors", "search-index")
    assert site.url("/a.pdf") in spidey("search", "weavers").out
    assert run.skipped == {}


def test_without_the_extra_the_summary_says_how_to_read_pdfs(serve, spidey_process):
    site = serve({"/": page("/a.pdf"), "/a.pdf": pdf("Orb weavers")})
    without = "import sys; sys.modules['pypdfium2'] = None; from spidey_project.cli import main; sys.exit(main())"
    run = spidey_process.crawl(site.url(), *TEXT, program=[sys.executable, "-c", without])
    assert len(rows(run)) == 1
    assert 'pip install ".[pdf]"' in run.out


def test_a_kill_workers_and_the_cache_give_the_same_text_and_words(serve, spidey_process, mongo_url, tmp_path):
    spidey = spidey_process
    leaves = {f"/{number}": f"<nav>Menu</nav><h1>Silk and web {number}</h1>" for number in range(20)}
    site = serve({"/": page(*leaves), **leaves})
    stop_words = tmp_path / "stop.txt"
    stop_words.write_text("web\n")
    options = (site.url(), "--processors", "page-text,word-counter", "--main-text", "--stop-words", stop_words)
    whole = spidey.crawl(*options)
    assert len(rows(whole)) == 21
    assert whole.report["results"]["word-counter"].keys() == {"Silk", "and", *map(str, range(20))}
    offline = spidey.crawl(*options, "--offline")
    cluster = Cluster(spidey, mongo_url)
    submitted = cluster.submit(*options)

    site.hits.clear()
    site.routes["/15"] = page(delay=600)
    process = spidey.start("crawl", *options, "--crawl-id", "killed", "--concurrency", 1)
    wait_until(lambda: "/15" in site.paths)
    process.kill()
    process.wait()
    site.routes["/15"] = leaves["/15"]
    stop_words.unlink()
    resumed = spidey.reporting("resume", "killed")
    cluster.workers(2)

    for run in (offline, resumed, cluster.report(submitted)):
        assert lines(run) == lines(whole)
        assert run.report["results"] == whole.report["results"]
