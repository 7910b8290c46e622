import gzip
import ssl
import subprocess
import zlib
from itertools import chain, repeat

import brotli
import pytest

from spidey_project.store.packing import zstd
from tests.site import Raw, Reply, page
from tests.support import program

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
TEXT = b" ".join(b"word%d" % number for number in range(2000))
CODINGS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}


def encoded(coding, body):
    return Reply(body, headers={"Content-Encoding": coding})


def test_a_bad_body_fails_its_own_page_and_no_other(serve, spidey):
    bad = {
        "/endless": ("too-large", Raw(chain([HEAD, b"\r\n"], repeat(b"x" * 65536)))),
        "/declared": ("too-large", Raw([HEAD, b"Content-Length: 99999999999\r\n\r\n"])),
        "/dripped": ("timeout", Raw(chain([HEAD, b"\r\n"], repeat(b"x")), pause=0.05)),
        "/cut": ("truncated", Raw([HEAD, b"Content-Length: 99\r\n\r\nhalf"])),
        "/cut-chunks": ("truncated", Raw([HEAD, b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"])),
        "/not-http": ("bad-response", Raw([b"SSH-2.0\r\n\r\n"])),
        "/not-gzip": ("bad-response", encoded("gzip", TEXT)),
        "/nested": ("too-deep", "<div>" * 100_000),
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
