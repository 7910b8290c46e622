"""Overrides of `scrapy` commands. For an ordinary spider they do just what Scrapy's do."""
