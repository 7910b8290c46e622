"""The same work with Crawlee's ParselCrawler: python crawlee_crawler.py URL

It requests the start URL's origin only, keeps its queue in memory and holds 16 requests in flight.
"""

import asyncio
import re
import sys
from collections import Counter

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient

VISIBLE_TEXT = "//text()[not(parent::script or parent::style)]"


async def crawl(start):
    words = Counter()
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(min_concurrency=16, desired_concurrency=16, max_concurrency=16),
        storage_client=MemoryStorageClient(),
        max_request_retries=0,
        use_session_pool=False,
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        if "html" in context.http_response.headers.get("content-type", ""):
            words.update(re.findall(r"\w+", " ".join(context.selector.xpath(VISIBLE_TEXT).getall())))
            await context.enqueue_links(selector="a, link", strategy="same-origin")

    await crawler.run([start])
    print(f"{words.total()} words")


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1]))
