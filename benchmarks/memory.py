"""The peak memory of all processes while sixteen bodies of 99 MB are in flight."""

import gzip
import json
import random
import sys
from contextlib import closing

from benchmarks.measuring import measure, scratch, spidey_crawl
from tests.site import Reply, Site, page

BODIES = 16
SIZE = 99_000_000


def _cases():
    """Each name, with the reply and the processor that reads it."""
    paragraph = b"<p>" + b"a spider spins its web " * 43 + b"</p>\n"
    html = paragraph * (SIZE // len(paragraph))
    tagged = {"ETag": '"1"'}
    coded = {"Content-Encoding": "gzip", **tagged}
    binary = "application/octet-stream"
    yield "binary, gzip", Reply(gzip.compress(bytes(SIZE)), 200, coded, binary), "file-output"
    yield "random bytes, plain", Reply(random.Random(0).randbytes(SIZE), 200, tagged, binary), "file-output"
    yield "HTML, gzip, links", Reply(gzip.compress(html), 200, coded), "link-checker"
    yield "HTML, gzip, words", Reply(gzip.compress(html), 200, coded), "word-counter"
    yield "HTML, plain, links", Reply(html, 200, tagged), "link-checker"


def memory():
    print("| bodies | cache | seconds | peak MB | failed |\n|---|---|---|---|---|")
    for name, reply, processor in _cases():
        routes = {f"/{number}": reply for number in range(BODIES)}
        with scratch() as folder, closing(Site(routes | {"/": page(*routes)})) as site:
            for cache in ("cold", "warm"):
                measured = measure(spidey_crawl(site.url(), "--processors", processor), folder, sample_seconds=0.01)
                errors = [each["error"] for each in json.loads((folder / "out/run.json").read_text())["errors"]]
                if "timeout" in errors:
                    sys.exit(f"{name}: a body timed out while it waited")
                print(f"| {name} | {cache} | {measured.seconds:.1f} | {measured.megabytes:.0f} | {len(errors)} |")
