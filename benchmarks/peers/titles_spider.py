"""An ordinary spider: an item for each page, and a Request for each of its first `links` links."""

import scrapy


class Titles(scrapy.Spider):
    name = "titles"
    links = "40"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
        yield from response.follow_all(response.css("a::attr(href)").getall()[: int(self.links)])
