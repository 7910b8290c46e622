import gzip

import pytest
from warcio.cli import main as warcio

from tests.processors.mirror.copies import records
from tests.site import Raw, Reply, page, redirect


@pytest.mark.parametrize("name", ["site.warc", "site.warc.gz"])
def test_every_answer_is_archived_in_crawl_order_with_true_headers(name, serve, spidey, tmp_path):
    home = page("/slow", "/old", "/gone", "/zipped", "/chunked", "/empty")
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n2\r\nab\r\n0\r\n\r\n"
    site = serve(
        {
            "/": home,
            "/slow": Reply(b"\0\xff", content_type="image/png", delay=0.2),
            "/old": redirect("/new?q=é".encode().decode("latin-1")),
            "/new?q=%C3%A9": "new",
            "/gone": Reply("sorry", 404),
            "/zipped": Reply(gzip.compress(b"silk" * 99), headers={"Content-Encoding": "gzip", "Content-MD5": "x"}),
            "/chunked": Raw([chunked]),
            "/empty": Reply(status=204),
        }
    )
    run = spidey.crawl(site.url(), "--warc", f"new/{name}")
    path = tmp_path / "new" / name
    found = records(path)
    assert [(each.url.removeprefix(site.origin), each.status, each.payload) for each in found] == [
        ("/", "200", home.body.encode()),
        ("/slow", "200", b"\0\xff"),
        ("/old", "301", b""),
        ("/new?q=%C3%A9", "200", b"new"),
        ("/gone", "404", b"sorry"),
        ("/zipped", "200", b"silk" * 99),
        ("/chunked", "200", b"ab"),
        ("/empty", "204", b""),
    ]
    assert run.report["results"]["warc"] == [each.url for each in found]
    assert found[2].headers["Location"] == "/new?q=%C3%A9"
    for each in found:
        assert each.headers["Content-Length"] == str(len(each.payload))
        assert set(each.headers) <= {"Content-Length", "Content-Type", "Location", "Server"}
    assert path.read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")
    with pytest.raises(SystemExit) as checked:
        warcio(["check", str(path)])
    assert checked.value.code == 0


def test_it_holds_no_credentials(serve, spidey, tmp_path):
    site = serve({"/old": redirect("/", **{"Set-Cookie": "a=hush-1"})})
    headers = {"Set-Cookie": "b=hush-2", "X-CSRF-Token": "hush-3", "X-Echo": "got hush-4", "X-Plain": "kept"}
    site.routes["/"] = page(headers=headers)
    start = site.url("/old").replace("://", "://me:hush-5@")
    spidey.crawl(start, "--header", "X-Key: hush-4", "--warc", "a.warc")
    assert records(tmp_path / "a.warc")[1].headers["X-Plain"] == "kept"
    archive = (tmp_path / "a.warc").read_bytes().lower()
    assert not [word for word in (b"hush", b"cookie", b"authorization") if word in archive]


def test_a_run_that_finds_the_site_gone_leaves_its_archive(serve, spidey, tmp_path):
    site = serve({"/": "silk"})
    spidey.crawl(site.url(), "--warc", "a.warc")
    site.routes.clear()
    assert spidey.crawl(site.url(), "--warc", "a.warc").code == 1
    assert [each.payload for each in records(tmp_path / "a.warc")] == [b"silk"]


def test_a_crawl_that_kept_no_responses_gives_no_empty_archive(serve, spidey, tmp_path):
    spidey.crawl(serve({"/": "a"}).url(), "--crawl-id", "c")
    spidey("report", "c", "--warc", "a.warc").assert_one_line(2, "ran without warc")
    assert not (tmp_path / "a.warc").exists()
