"""News feeds: their configuration, parsing, articles and updates, with no Scrapy."""
