"""The life of a crawl in a store, with no Scrapy: starting, sharing out, watching and pruning."""
