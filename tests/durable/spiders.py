"""Spiders as people write them. They know nothing of Spidey. SPIDER in the environment picks the one that runs."""

import asyncio
import os
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum

import attrs
import pydantic
import scrapy
from form2request import form2request
from itemloaders.processors import TakeFirst
from scrapy import signals
from scrapy.exceptions import DropItem
from scrapy.http import JsonRequest
from scrapy.linkextractors import LinkExtractor
from scrapy.loader import ItemLoader
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider

SITE = os.environ["SITE"]


def title_of(response):
    return response.css("h1::text").get()


class Pages(scrapy.Spider):
    start_urls = [f"{SITE}/list/0"]

    def parse(self, response):
        for book in response.css("a.book"):
            yield {"title": book.css("::text").get(), "page": response.url, "depth": response.meta["depth"]}
        yield from response.follow_all(css="a[rel=next]")


class Book(scrapy.Item):
    listed_as = scrapy.Field()
    title = scrapy.Field()
    price = scrapy.Field(serializer=lambda price: f"£{price}")


class Details(scrapy.Spider):
    async def start(self):
        yield scrapy.Request(f"{SITE}/list/{self.first}")

    def __init__(self, first="0", **arguments):
        super().__init__(**arguments)
        self.first = first

    def parse(self, response):
        for link in response.css("a.book"):
            book = Book(listed_as=link.css("::text").get())
            yield response.follow(link, self.parse_book, cb_kwargs={"book": book})
        yield from response.follow_all(css="a[rel=next]")

    def parse_book(self, response, book):
        loader = ItemLoader(book, response=response)
        loader.default_output_processor = TakeFirst()
        loader.add_css("title", "h1::text")
        loader.add_css("price", ".price::text")
        return loader.load_item()


class Login(scrapy.Spider):
    start_urls = [f"{SITE}/login"]

    def parse(self, response):
        form = form2request(response.css("form"), {"user": "reader", "password": "correct-horse-battery"})
        yield scrapy.FormRequest(
            form.url, method=form.method, headers=form.headers, body=form.body, callback=self.orders
        )

    def orders(self, response):
        yield from response.follow_all(css="a", callback=self.order)

    def order(self, response):
        yield {"order": title_of(response)}


class Api(scrapy.Spider):
    async def start(self):
        for word in ("silk", "web"):
            yield self.search(word, 0)

    def search(self, word, offset):
        query = {"word": word, "offset": offset}
        return JsonRequest(f"{SITE}/search", data=query, headers={"X-Key": "k"}, meta={"query": query})

    def parse(self, response):
        yield from response.json()["found"]
        if response.json()["has_more"]:
            yield self.search(response.meta["query"]["word"], response.meta["query"]["offset"] + 5)


class Rules(CrawlSpider):
    allowed_domains = ["127.0.0.1"]
    start_urls = [f"{SITE}/list/0"]
    rules = (
        Rule(LinkExtractor(allow="/book/"), callback="parse_book", cb_kwargs={"shop": "one"}, follow=True),
        Rule(LinkExtractor()),
    )

    def parse_book(self, response, shop):
        yield {"url": response.url, "title": title_of(response), "shop": shop}


class Sitemap(SitemapSpider):
    sitemap_urls = [f"{SITE}/robots.txt"]
    sitemap_rules = [("/book/", "parse_book")]

    def parse_book(self, response):
        yield {"title": title_of(response), "referer": response.request.headers["Referer"].decode()}


class Covers(Details):
    custom_settings = {"ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1}}

    def parse_book(self, response, book):
        yield {"title": title_of(response), "file_urls": [response.urljoin(response.css("img").attrib["src"])]}


class Errors(scrapy.Spider):
    custom_settings = {"RETRY_TIMES": 1, "ROBOTSTXT_OBEY": True}

    async def start(self):
        for path in ("/private", "/gone", "/down", "/cut", "/book/1", "/book/2"):
            yield scrapy.Request(SITE + path, errback=self.on_error, cb_kwargs={"path": path})

    def parse(self, response, path):
        yield {"path": path}
        yield {"ratio": 1 / (int(path[-1]) - 1)}

    def on_error(self, failure):
        yield {"path": failure.request.cb_kwargs["path"], "error": failure.type.__name__}
        yield scrapy.Request(f"{SITE}/book/3", cb_kwargs={"path": "/book/3"})


class Redirects(scrapy.Spider):
    allowed_domains = ["127.0.0.1"]
    start_urls = [f"{SITE}/moved", f"{SITE}/list/0"]

    def parse(self, response):
        yield {"url": response.url, "hops": response.meta.get("redirect_times")}
        if "list" in response.url:
            yield from response.follow_all([*(f"/old/{each}" for each in range(2, 20)), "/refresh", "/away"])


class Shape(Enum):
    BOUND = "bound"


@dataclass(frozen=True)
class Edition:
    number: int
    on: date
    prices: list = field(default_factory=list)


@attrs.define
class Review:
    stars: int = attrs.field(converter=lambda stars: stars + 1)
    edition: Edition | None = None


class Author(pydantic.BaseModel):
    name: str
    books: tuple[int, ...] = ()


class Kinds(scrapy.Spider):
    async def start(self):
        yield Author(name="from the start")
        for number in range(8):
            review = Review(number, Edition(number, date(2020, 1, 1 + number), [Decimal("1.10")]))
            meta = {"raw": b"\xff", "pair": (1, 2), "seen": {number}, "by_number": {1: "a"}, "shape": Shape.BOUND}
            yield scrapy.Request(f"{SITE}/book/{number}", meta=meta, cb_kwargs={"review": review})

    async def parse(self, response, review):
        await asyncio.sleep(0)
        yield review
        yield Author(name=title_of(response), books=(review.stars,))
        yield {name: repr(response.meta[name]) for name in ("raw", "pair", "seen", "by_number", "shape")}


class Visitors(scrapy.Spider):
    """Each has a cookie jar of its own."""

    async def start(self):
        for number in range(8):
            yield scrapy.Request(f"{SITE}/visit/{number}", cookies={"lang": f"l{number}"}, meta={"cookiejar": number})

    def parse(self, response):
        for method in ("GET", "POST"):
            yield response.follow(
                "/echo",
                self.echo,
                method=method,
                body=b"\x00\xfe" if method == "POST" else None,
                headers={"X-Note": b"caf\xe9"},
                meta={"cookiejar": response.meta["cookiejar"]},
                dont_filter=True,
            )

    def echo(self, response):
        yield {"echo": response.json()}


class SlowFirst:
    async def process_item(self, item):
        number = int(item["title"].split()[1])
        await asyncio.sleep(0.01 * (2 - number % 3))
        if number % 5 == 0:
            raise DropItem("out of stock", log_level="DEBUG")
        return item | {"number": number}


class Stamp:
    async def process_spider_output(self, response, result):
        async for output in result:
            yield output | {"note": response.meta["note"]} if isinstance(output, dict) else output

    def process_request(self, request):
        request.meta["note"] = request.url[-1]


class Components(Pages):
    custom_settings = {
        "ITEM_PIPELINES": {SlowFirst: 300},
        "SPIDER_MIDDLEWARES": {Stamp: 500},
        "DOWNLOADER_MIDDLEWARES": {Stamp: 500},
        "DEPTH_LIMIT": 2,
        "AUTOTHROTTLE_ENABLED": True,
        "AUTOTHROTTLE_START_DELAY": 0.02,
    }


class Idle(scrapy.Spider):
    """It goes on once all else is done, and downloads within a callback."""

    start_urls = [f"{SITE}/book/{number}" for number in range(8)]

    @classmethod
    def from_crawler(cls, crawler):
        spider = super().from_crawler(crawler)
        crawler.signals.connect(spider.on_idle, signals.spider_idle)
        return spider

    def on_idle(self):
        self.crawler.engine.crawl(scrapy.Request(f"{SITE}/book/9", self.last))

    def parse(self, response):
        yield {"title": title_of(response)}

    async def last(self, response):
        other = await self.crawler.engine.download_async(scrapy.Request(f"{SITE}/book/10"))
        yield {"title": title_of(response), "other": title_of(other)}


class Chosen(globals()[os.environ["SPIDER"]]):
    name = "books"
