"""Subclasses of Spidey's spider, as a user would write them."""

import asyncio
import os
from typing import ClassVar

from spidey_project import SpideySpider


class Asking(SpideySpider):
    name = "asking"

    async def parse(self, response):
        await asyncio.sleep(0)
        yield {"url": response.url, "class": type(response).__name__}
        yield response.follow("/hidden#part", priority=1)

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
