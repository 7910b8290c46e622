"""Subclasses of Spidey's spider, as a user would write them."""

import asyncio
import os
from typing import ClassVar

from scrapy import Request

from spidey_project import SpideySpider


class Starting(SpideySpider):
    name = "starting"

    async def start(self):
        yield Request(os.environ["SITE"])


class Asking(SpideySpider):
    """It yields the Request that an argument describes."""

    name = "asking"
    keyword = "priority"

    async def parse(self, response):
        await asyncio.sleep(0)
        asked = {"method": "POST", "callback": self.closed, "meta": {"a": 1}, "headers": {"A": "b"}, "priority": 0}
        yield {"url": response.url, "class": type(response).__name__}
        yield response.follow("/hidden#part", **{self.keyword: asked[self.keyword]})

    def closed(self, reason):
        self.run = self.report = self.error = None
        print(f"closed as {reason}")


class Unwritable(SpideySpider):
    name = "unwritable"

    def parse(self, response):
        return {"url": response.url, "extra": object() if response.url.endswith("/a") else 1 / len(response.body)}


class Titles(SpideySpider):
    name = "titles"
    start_urls: ClassVar = [os.environ.get("SITE", "")]
    options: ClassVar = {"max_depth": 2}

    def parse(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
