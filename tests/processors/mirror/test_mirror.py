import json

import pytest

from tests.processors.mirror.copies import tree
from tests.site import Reply, page, redirect
from tests.support import write_files

REGISTER = ".spidey-mirror.json"


def css(text):
    return Reply(text, content_type="text/css")


def tagged(reply, tag="1"):
    reply.headers["ETag"] = f'"{tag}"'
    return reply


def mirror(spidey, *arguments):
    run = spidey.reporting("mirror", *arguments)
    assert run.code == 0, run.err
    return run


def test_a_site_is_copied_with_relative_links_and_the_rest_point_at_the_site(serve, spidey, tmp_path):
    svg = '<svg><p>a</p><image href="{0}"/><foreignObject><div/></foreignObject><use xlink:href="{1}"/></svg>'
    script = """document.write("<img src='" + name + "'>")"""
    offer = {"Content-Disposition": 'attachment; filename="a; b.docx"; size=2'}
    site = serve(
        {
            "/": page("/old#a", "/moved#a", "/gone", "index.html", "/docs/a?x=1"),
            "/index.html": page("/old#a", "/moved#a", "/gone", "index.html", "/docs/a?x=1"),
            "/old": redirect("/docs/"),
            "/moved": redirect("/old#b"),
            "/docs/": '<link rel=stylesheet href="/s?v=1"><a href="/"><img src=/a.svg><script src=/js.php>',
            "/a.svg": Reply(svg.format("/font", "/get.php?id=7"), content_type="image/svg+xml"),
            "/get.php?id=7": Reply("PK", content_type="application/octet-stream", headers=offer),
            "/js.php": script,
            "/docs/a?x=1": page("./"),
            "/s?v=1": css('@import "/css/b.css";'),
            "/css/b.css": css("a { src: url(/font) }"),
            "/font": Reply(b"\0\xff", content_type="font/woff2"),
        }
    )
    run = mirror(spidey, site.url(), "copy")
    files = tree(tmp_path / "copy")
    del files[REGISTER]
    links = ("docs/index.html#a", "docs/index.html#b", site.url("/gone"), "index.html", "docs/a@x=1.html")
    assert files == {
        "index.html": page(*links).body.encode(),
        "docs/index.html": b'<link rel=stylesheet href="../s@v=1.css"><a href="../index.html">'
        b"<img src=../a.svg><script src=../js.php.html>",
        "a.svg": svg.format("font.woff2", "get.php@id=7.docx").encode(),
        "get.php@id=7.docx": b"PK",
        "js.php.html": script.encode(),
        "docs/a@x=1.html": page("index.html").body.encode(),
        "s@v=1.css": b'@import "css/b.css";',
        "css/b.css": b"a { src: url(../font.woff2) }",
        "font.woff2": b"\0\xff",
    }
    assert run.report["results"]["mirror"][site.url("/font")] == "font.woff2"
    assert "9 files mirrored; open copy/index.html" in run.out + run.err


def test_a_deep_start_gets_a_way_in_and_another_host_a_folder(serve, spidey, tmp_path):
    other = serve({"/a": page()}, host="127.0.0.2")
    site = serve({"/docs/": page(other.url("/a"), "/Index.html"), "/Index.html": "twin"})
    mirror(spidey, site.url("/docs/"), other.url("/a"), "copy")
    files = tree(tmp_path / "copy")
    assert b'url=docs/index.html"' in files["index.html"]
    assert f'"../127.0.0.2_{other.port}/a.html"'.encode() in files["docs/index.html"]
    assert "Index.html" not in files


def test_the_deepest_pages_get_their_parts(serve, spidey, tmp_path):
    site = serve(
        {
            "/": page("/deeper", text="<link rel=stylesheet href=a.css>"),
            "/a.css": css("a { b: url(c.png) }"),
            "/c.png": Reply("c", content_type="image/png"),
        }
    )
    run = mirror(spidey, site.url(), "copy", "--max-depth", 0)
    assert site.paths == ["/", "/a.css", "/c.png"]
    assert run.json("run.json")["counts"]["cut_off"] == 1


def test_a_pages_parts_are_copied_wherever_they_lie_and_what_failed_is_named(serve, spidey, tmp_path):
    image = Reply("image", content_type="image/png")
    cdn = serve({"/a.css": css("a { b: url(b.png) }"), "/b.png": image, "/c.png": image}, host="127.0.0.2")
    cdn.routes["/frame"] = page("/page", text="<img src=/ad.png>")
    parts = f"<link rel=stylesheet href={cdn.url('/a.css')}><object data={cdn.url('/frame')}></object>"
    late = '<img data-src="/late.png" data-srcset="/moved.png 2x"><img data-src="{{ url }}"><img src=/gone.png>'
    site = serve({"/": page(cdn.url("/page"), text=parts + late), "/late.png": image})
    site.routes["/moved.png"] = redirect(cdn.url("/c.png"))
    run = mirror(spidey, site.url(), "copy")
    folder = f"127.0.0.2_{cdn.port}"
    files = tree(tmp_path / "copy")
    assert set(files) == {
        REGISTER,
        "index.html",
        "late.png",
        *(f"{folder}/{name}" for name in ("a.css", "b.png", "c.png")),
    }
    assert f'data-src="late.png" data-srcset="{folder}/c.png 2x"'.encode() in files["index.html"]
    assert sorted(cdn.paths) == ["/a.css", "/b.png", "/c.png", "/frame"]
    assert f"{site.url('/gone.png')} - broken (not-found, 404)" in run.out


def test_the_icon_that_a_sphinx_index_swaps_in_is_saved(serve, spidey, tmp_path):
    icon = Reply("icon", content_type="image/png")
    site = serve({"/": '<img src="_static/minus.png" class="toggler">'})
    site.routes |= {"/_static/minus.png": icon, "/_static/plus.png": icon}
    mirror(spidey, site.url(), "copy")
    assert set(tree(tmp_path / "copy/_static")) == {"minus.png", "plus.png"}


def test_the_processor_alone_takes_all_links_and_writes_beside_the_reports(serve, spidey):
    site = serve({"/": "<style>@import 'a.css';</style>", "/a.css": css("")})
    run = spidey.crawl(site.url(), "--processors", "mirror")
    assert set(tree(run.folder / "mirror")) == {REGISTER, "index.html", "a.css"}


def test_a_second_run_touches_only_what_changed_and_no_name_shifts(serve, spidey, tmp_path):
    site = serve({"/": tagged(page("/Page", "/same", "/flaky", "/dropped"))})
    site.routes |= {path: tagged(page(text=path)) for path in ("/Page", "/same", "/flaky", "/dropped")}
    mirror(spidey, site.url(), "copy")
    before = (tmp_path / "copy/same.html").stat()

    site.hits.clear()
    site.routes["/"] = tagged(page("/page", "/Page", "/same", "/flaky", "/dropped"), "2")
    site.routes |= {"/page": "lower", "/flaky": Reply(status=500), "/dropped": Reply(status=404)}
    names = mirror(spidey, site.url(), "copy", "--retries-on-error", 0).report["results"]["mirror"]

    after = (tmp_path / "copy/same.html").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert {hit.path for hit in site.hits if hit.status == 200} == {"/", "/page"}
    twin = names[site.url("/page")]
    assert twin.startswith("page-")
    links = page(twin, "Page.html", "same.html", "flaky.html", site.url("/dropped"))
    assert (tmp_path / "copy/index.html").read_text() == links.body
    assert (tmp_path / "copy/flaky.html").read_text() == "/flaky"


def test_reporting_an_old_crawl_leaves_the_newer_copy_and_archive(serve, spidey, tmp_path):
    site = serve()
    for text in ("old", "new"):
        site.routes["/"] = f"{text} text"
        mirror(spidey, site.url(), "copy", "--warc", "site.warc", "--crawl-id", text)
    run = spidey.reporting("report", "old")
    assert (tmp_path / "copy/index.html").read_text() == "new text"
    assert b"new text" in (tmp_path / "site.warc").read_bytes()
    assert (run.folder / "mirror/index.html").read_text() == "old text"
    assert (run.folder / "crawl.warc.gz").exists()
    spidey.reporting("report", "old", "--mirror-dir", "copy")
    assert (tmp_path / "copy/index.html").read_text() == "old text"


def test_a_home_page_that_has_moved_leads_to_the_new_one(serve, spidey, tmp_path):
    site = serve({"/": "old"})
    mirror(spidey, site.url(), "copy")
    site.routes = {"/": redirect("/en/"), "/en/": "new"}
    mirror(spidey, site.url(), "copy")
    assert "url=en/index.html" in (tmp_path / "copy/index.html").read_text()


def test_nothing_is_written_through_a_symbolic_link(serve, spidey, tmp_path):
    site = serve({"/": page("/docs/a", "/b", "/..%2F..%2Fc"), "/docs/a": "a", "/b": "b", "/..%2F..%2Fc": "c"})
    write_files(tmp_path, {"outside/b.html": "mine", "copy/notes.txt": "mine"})
    (tmp_path / "copy/docs").symlink_to(tmp_path / "outside")
    spidey("mirror", site.url(), "copy", "--crawl-id", "c", "-q").assert_one_line(1, "copy/docs", "symbolic link")

    (tmp_path / "copy/docs").unlink()
    (tmp_path / "copy/b.html").symlink_to(tmp_path / "outside/b.html")
    spidey("report", "c").assert_one_line(1, "copy/b.html")
    (tmp_path / "copy/b.html").unlink()
    assert spidey("report", "c").code == 0
    assert tree(tmp_path / "outside") == {"b.html": b"mine"}
    copied = set(tree(tmp_path / "copy"))
    assert copied == {
        REGISTER,
        "index.html",
        "notes.txt",
        "docs/a.html",
        "b.html",
        "_._.._c.html",
    }


@pytest.mark.parametrize("register", ["{", "[]", json.dumps({"format": 1, "files": {"/": "../out.html"}})])
def test_a_damaged_register_is_named(register, serve, spidey, tmp_path):
    write_files(tmp_path, {f"copy/{REGISTER}": register, "out.html": "mine"})
    spidey("mirror", serve({"/": "a"}).url(), "copy", "-q").assert_one_line(1, REGISTER)
    assert (tmp_path / "out.html").read_text() == "mine"


def test_bad_usage_is_refused_before_any_request(serve, spidey, tmp_path):
    site = serve({"/": "a"})
    write_files(tmp_path, {"file": "", "site/index.html": ""})
    spidey("mirror", site.url()).assert_one_line(2, "a URL and then a folder")
    spidey("mirror", "site.test").assert_one_line(2, "a URL and then a folder")
    spidey("mirror", site.url(), "c", "--mirror-dir", "d").assert_one_line(2, "both c and --mirror-dir")
    spidey("mirror", site.url(), "c", "d").assert_one_line(2, "c is no URL")
    spidey("mirror", site.url(), "file").assert_one_line(1, "cannot write")
    spidey("mirror", site.url(), "copy", "--warc", "site").assert_one_line(2, "is a folder")
    spidey("check", "./site", "--warc", "a.warc").assert_one_line(2, "serve the folder")
    assert site.hits == []
