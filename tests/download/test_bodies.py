import gzip
import random
import ssl
import subprocess
import zlib
from functools import partial
from itertools import chain, repeat
from urllib.parse import urljoin

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request

from spidey_project.base.errors import FetchError
from spidey_project.download.budget import BUDGET_BYTES
from spidey_project.download.content_codings import decoded
from spidey_project.processors.base import Processor
from spidey_project.processors.monoids import list_monoid
from spidey_project.store.packing import zstd
from tests.site import Raw, Reply, page
from tests.support import program

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
TEXT = b" ".join(b"word%d" % number for number in range(2000))
CODINGS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}


def encoded(coding, body):
    return Reply(body, headers={"Content-Encoding": coding})


@pytest.mark.capped
def test_a_bad_body_fails_its_own_page_and_no_other(serve, spidey):
    bad = {
        "/endless": ("too-large", Raw(chain([HEAD, b"\r\n"], repeat(b"x" * 65536)))),
        "/declared": ("too-large", Raw([HEAD, b"Content-Length: 99999999999\r\n\r\n"])),
        "/dripped": ("timeout", Raw(chain([HEAD, b"\r\n"], repeat(b"x")), pause=0.05)),
        "/cut": ("truncated", Raw([HEAD, b"Content-Length: 99\r\n\r\nhalf"])),
        "/cut-chunks": ("truncated", Raw([HEAD, b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"])),
        "/not-http": ("bad-response", Raw([b"SSH-2.0\r\n\r\n"])),
        "/not-gzip": ("bad-response", encoded("gzip", TEXT)),
        "/bad-location": ("invalid-redirect", Reply(status=302, headers={"Location": "http://[oops"})),
    }
    for coding, compress in CODINGS.items():
        bad[f"/cut-{coding}"] = "truncated", encoded(coding, compress(TEXT)[:-20])
        bad[f"/bomb-{coding}"] = "too-large", encoded(coding, compress(bytes(3_000_000)))
    site = serve({path: reply for path, (_, reply) in bad.items()} | {"/": page(*bad, "/good"), "/good": "good"})
    run = spidey.crawl(site.url(), "--max-size", "1MB", "--timeout", 3)
    errors = {path: entry["error"] for path, entry in run.pages.items() if entry["state"] == "failed"}
    assert errors == {path: error for path, (error, _) in bad.items()}
    assert (run.code, run.report["results"]["word-counter"]) == (0, {"good": 1})
    assert len(run.json("run.json")["errors"]) == len(bad)


def test_files_are_saved_as_served_whatever_the_coding(serve, spidey):
    routes = {f"/{coding}": encoded(coding, compress(TEXT)) for coding, compress in CODINGS.items()}
    routes["/members"] = encoded("gzip", gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:]))
    routes["/raw-deflate"] = encoded("deflate", zlib.compress(TEXT, wbits=-15))
    routes["/a.bin"] = Reply(TEXT, content_type="application/octet-stream", headers={"X-Long": "x" * 20_000})
    site = serve(routes | {"/": page(*routes, "/missing")})
    run = spidey.crawl(site.url(), "--processors", "file-output")
    saved = run.report["results"]["file-output"]
    assert list(saved) == [site.url(path) for path in ("/", *routes)]
    assert {(run.folder / "files" / saved[site.url(path)]).read_bytes() for path in routes} == {TEXT}
    assert len(list((run.folder / "files").iterdir())) == len(saved)


def test_an_archive_keeps_its_own_packing(serve, spidey):
    small, large = gzip.compress(TEXT), gzip.compress(random.Random(0).randbytes(1_500_000))
    cases = {
        "/a.tar.gz": ("application/x-tar", small, small),
        "/large.tgz": ("application/x-gzip", large, large),
        "/twice.tar.gz": ("application/octet-stream", gzip.compress(small), small),
        "/a.tar": ("application/x-tar", small, TEXT),
        "/page.html.gz": ("text/html", small, TEXT),
    }
    routes = {path: Reply(sent, 200, {"Content-Encoding": "gzip"}, kind) for path, (kind, sent, _) in cases.items()}
    site = serve(routes | {"/": page(*routes)})
    run = spidey.crawl(site.url(), "--processors", "file-output")
    saved = run.report["results"]["file-output"]
    for path, (_, _, body) in cases.items():
        assert (run.folder / "files" / saved[site.url(path)]).read_bytes() == body


def test_large_bodies_are_saved_as_served_and_as_cached(serve, spidey):
    noise = random.Random(0).randbytes(1_500_000)
    bodies = {"/noise": noise, "/text": TEXT * 100}
    routes = {path: Reply(body, content_type="image/png") for path, body in bodies.items()}
    for path, body in bodies.items():
        for coding, compress in (CODINGS | {"br": partial(brotli.compress, quality=1)}).items():
            routes[f"{path}/{coding}"] = Reply(compress(body), 200, {"Content-Encoding": coding}, "image/png")
    site = serve(routes | {"/": page(*routes, "/cut"), "/cut": encoded("gzip", gzip.compress(noise)[:-20])})
    for options in (("--retries-on-error", 1), ("--offline",)):
        run = spidey.crawl(site.url(), "--processors", "file-output", *options)
        saved = run.report["results"]["file-output"]
        for path in routes:
            body = (run.folder / "files" / saved[site.url(path)]).read_bytes()
            assert body == bodies["/" + path.split("/")[1]]
    assert site.paths.count("/cut") == 2


class Holder:
    """A pipeline that holds each page for a while, and asks the same host for a large body meanwhile."""

    held = most_held = 0

    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_item(self, item):
        Holder.held += 1
        Holder.most_held = max(Holder.most_held, Holder.held)
        await self.crawler.engine.download_async(Request(urljoin(item.url, "/aside")))
        Holder.held -= 1
        return item


def test_large_bodies_take_turns_without_timing_out_or_holding_up_a_component(serve, spidey, monkeypatch):
    large = Reply(zstd.compress(bytes(BUDGET_BYTES * 2 // 5)), 200, {"Content-Encoding": "zstd"}, "image/png")
    site = serve({"/aside": Reply(bytes(2_000_000), delay=0.6)})
    site.fallback = large
    urls = [site.url(f"/{number}") for number in range(8)]
    monkeypatch.setenv("SPIDEY_PROCESSORS", f'{{"sizes": "{__name__}.Sizes"}}')
    options = ("--processors", "sizes", "--no-obey-robots", "--concurrency", 2, "--timeout", 2)
    for cache in ("0", "1h"):
        monkeypatch.setattr(Holder, "most_held", 0)
        run = spidey.crawl(*urls, *options, "--cache-ttl", cache, "-s", f'ITEM_PIPELINES={{"{__name__}.Holder": 1}}')
        assert run.report["results"]["sizes"] == [BUDGET_BYTES * 2 // 5] * 8
        assert Holder.most_held == 2
        site.routes["/aside"].delay = 0.1


class Sizes(Processor):
    name = "sizes"
    monoid = list_monoid()

    async def apply(self, url, response):
        return [len(response.body)]


@pytest.mark.parametrize("filler", [b"# " + b"x" * 98, None], ids=["small-as-sent", "large-as-sent"])
def test_a_long_gzipped_robots_txt_is_cut_like_a_plain_one(serve, spidey, filler):
    numbers = random.Random(0)
    lines = [filler or b"# " + numbers.randbytes(49).hex().encode() for _ in range(30_000)]
    rules = b"\n".join([b"User-agent: *", b"Disallow: /early", *lines, b"Disallow: /late"])
    site = serve({"/": page("/early", "/late"), "/robots.txt": encoded("gzip", gzip.compress(rules, 1))})
    spidey.crawl(site.url())
    assert site.paths == ["/", "/late"]


@given(st.sampled_from(list(CODINGS)), st.binary(min_size=1), st.integers(1, 40), st.integers(0, 40))
def test_a_body_decodes_whole_or_not_at_all_however_it_is_split_and_cut(coding, body, step, missing):
    whole = CODINGS[coding](body)
    sent = whole[: max(1, len(whole) - missing)]
    pieces = decoded((sent[start : start + step] for start in range(0, len(sent), step)), coding, len(body), 200)
    if len(whole) - len(sent) <= {"gzip": 8, "deflate": 4}.get(coding, 0):
        assert b"".join(pieces) == body
    else:
        with pytest.raises(FetchError):
            list(pieces)


def test_words_are_counted_in_2xx_text_only_and_sorted(serve, spidey):
    site = serve({"/": page("/t", "/j", "/404", text="The the b a"), "/404": Reply("missing", 404)})
    site.routes |= {"/t": Reply("<b> the", content_type="text/plain"), "/j": Reply("json", content_type="text/json")}
    results = spidey.crawl(site.url()).report["results"]
    assert list(results["word-counter"].items()) == [("b", 2), ("the", 2), ("The", 1), ("a", 1)]
    assert results["broken-link-detector"] == [site.url("/404")]
    assert spidey.crawl(site.url(), "--fold-case").report["results"]["word-counter"] == {"the": 3, "b": 2, "a": 1}


@pytest.fixture
def self_signed(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site.test".split()  # noqa: SIM905
    openssl = program("openssl", "apt-get install openssl")
    subprocess.run([openssl, *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def test_certificates_are_checked_unless_told_not_to(serve, spidey, self_signed):
    site = serve({"/": "secure"}, tls=self_signed)
    spidey.crawl(site.url()).assert_one_line(1, "tls", "certificate")
    assert spidey.crawl(site.url(), "--no-verify-tls").code == 0


@pytest.mark.parametrize(
    ("content_type", "words"), [("text/html", {"Silk": 1}), ("text/plain", {"Silk": 1, "meta": 1})]
)
def test_a_page_that_ends_in_the_middle_of_a_meta_tag_is_read(spidey, serve, content_type, words):
    site = serve({"/": Reply("Silk<meta", content_type=content_type)})
    assert spidey.crawl(site.url()).report["results"]["word-counter"] == words
