"""Spiders as Scrapy's documentation teaches them. They know nothing of Spidey."""

import os
from typing import ClassVar

import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider

ORIGIN = os.environ.get("SITE", "")


class Tutorial(scrapy.Spider):
    name = "tutorial"
    allowed_domains = ("127.0.0.1",)
    start_urls = (f"{ORIGIN}/",)

    def parse(self, response):
        """Give the title, and follow every link.

        @url SITE/
        @returns items 1 1
        @scrapes title
        """
        yield {"url": response.url, "title": response.css("title::text").get()}
        yield from response.follow_all(css="a")


Tutorial.parse.__doc__ = Tutorial.parse.__doc__.replace("SITE", ORIGIN)


class Rules(CrawlSpider):
    name = "rules"
    allowed_domains = ("127.0.0.1",)
    start_urls = (f"{ORIGIN}/",)
    rules = (Rule(LinkExtractor(deny="flaky"), callback="parse_item", follow=True),)
    custom_settings: ClassVar = {"DEPTH_LIMIT": 2}

    def parse_item(self, response):
        yield {"url": response.url, "depth": response.meta["depth"]}


class Listed(SitemapSpider):
    name = "listed"
    sitemap_urls = (f"{ORIGIN}/sitemap.xml",)

    def parse(self, response):
        yield {"url": response.url}


class Member(scrapy.Spider):
    name = "member"
    start_urls = (f"{ORIGIN}/login",)

    def parse(self, response):
        token = response.css("[name=token]::attr(value)").get()
        yield scrapy.FormRequest(f"{ORIGIN}/session", formdata={"token": token}, callback=self.parse_account)

    def parse_account(self, response):
        yield {"text": response.text}
