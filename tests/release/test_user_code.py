"""Settings modules, processors and library calls, written as 0.1.0's docs show them."""

import json

import pytest

from tests.release.site import AWAY, HOME
from tests.release.snapshots import written_json

pytestmark = pytest.mark.xdist_group("release")

SETTINGS = """
from spidey_project.settings import *

# 1 is also the value in a new Scrapy project, and it must still count as the user's choice.
DOWNLOAD_DELAY = 1
DEPTH_LIMIT = 1
USER_AGENT = "Weaver/2"
SPIDEY_PROCESSORS["sizes"] = "mine.Sizes"
DEFAULT_REQUEST_HEADERS["X-Team"] = "weavers"
ITEM_PIPELINES = {"mine.Ledger": 300}
"""

MINE = """
import operator

from itemadapter import ItemAdapter

from spidey_project import HttpResponse, Monoid, Processor


class Sizes(Processor[dict[str, int]]):
    name = "sizes"
    monoid = Monoid(identity=dict, combine=operator.or_)

    async def apply(self, url: str, response: HttpResponse) -> dict[str, int]:
        return {url: len(response.body)}


class Types(Processor[set[str]]):
    name = "types"
    monoid = Monoid(identity=set, combine=operator.or_)

    async def apply(self, url, response):
        return {response.content_type.mime_type} if response.is_success else set()

    def wants_body(self, content_type):
        return False

    def encode(self, value):
        return sorted(value)

    def decode(self, data):
        return set(data)


class Ledger:
    def process_item(self, item):
        with open("ledger.txt", "a") as ledger:
            print(ItemAdapter(item)["url"], file=ledger)
        return item
"""

PROGRAM = """
import asyncio
import json
import sys

from mine import Sizes, Types
from spidey_project import (
    ContentType, FetchError, HttpResponse, SpideyConfig, SpideyError, UsageError, check_monoid_laws, crawl, crawl_sync,
)

home, chain, large = sys.argv[1:]
seen = {}

config = SpideyConfig(max_depth=2).replace(max_depth=1)
seen["sizes"] = crawl_sync(chain, config, Sizes())
types = crawl_sync([home], SpideyConfig(store="sqlite:///types.db"), Types())
assert isinstance(types, set)
seen["types"] = sorted(types)
seen["results"] = asyncio.run(crawl(home))

try:
    crawl_sync(large, SpideyConfig(tolerate_errors=False, max_size=10), Sizes())
except FetchError as error:
    assert isinstance(error, SpideyError)
    assert error.detail
    seen["cause"] = error.cause

try:
    SpideyConfig(max_depth="deep")
except UsageError as error:
    seen["is_value_error"] = isinstance(error, ValueError)

check_monoid_laws(Sizes.monoid, [{}, {"a": 1}, {"a": 2, "b": 3}])
response = HttpResponse(200, {"Content-Type": "text/plain; charset=utf-8"}, b"silk")
assert asyncio.run(Sizes().apply("page", response)) == {"page": 4}
assert response.text == "silk"
assert response.headers.getlist("content-type") == ["text/plain; charset=utf-8"]
assert isinstance(response.content_type, ContentType)
assert response.content_type == "text/plain"
assert response.content_type.charset == "utf-8"
assert not response.content_type.is_html
assert not response.is_client_error
assert not response.is_server_error

print(json.dumps(seen))
"""

CHAIN = [f"{HOME}/chain/0", f"{HOME}/chain/1"]


def sizes(site):
    return {url: len(site.routes[url].body) for url in CHAIN}


@pytest.mark.parametrize("command", ["spidey", "scrapy"])
def test_a_settings_module_builds_on_the_project_settings(user, site, command):
    user.write("my_settings.py", SETTINGS)
    user.write("mine.py", MINE)
    user.env["SCRAPY_SETTINGS_MODULE"] = "my_settings"
    if command == "spidey":
        user.spidey("crawl", CHAIN[0], "--processors", "sizes", "--output-dir", "out")
    else:
        user.scrapy("crawl", "spidey", "-a", f"url={CHAIN[0]}", "-a", "processors=sizes", "-a", "output_dir=out")

    assert user.json("out/report.json")["results"] == {"sizes": sizes(site)}
    assert user.read("ledger.txt").decode().split() == CHAIN
    assert [hit.url for hit in site.page_hits] == CHAIN
    first, second = site.page_hits
    # The margin is for a busy machine, where the server may note the first request late.
    assert second.time - first.time > 0.5
    for hit in (first, second):
        assert hit.headers["User-Agent"] == "Weaver/2"
        assert hit.headers["X-Team"] == "weavers"
        assert "text/html" in hit.headers["Accept"]


def test_a_program_uses_every_public_name(user, site):
    user.write("mine.py", MINE)
    user.write("program.py", PROGRAM)
    seen = json.loads(user.python("program.py", f"{HOME}/", CHAIN[0], f"{AWAY}/fine.html"))
    assert seen["sizes"] == sizes(site)
    assert seen["types"] == ["image/png", "text/css", "text/html", "text/plain"]
    assert seen["results"] == written_json("crawl.report.json")["results"]
    assert seen["cause"] == "too-large"
    assert seen["is_value_error"]
