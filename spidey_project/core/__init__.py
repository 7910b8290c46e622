"""Rules and values, with no Scrapy, I/O or clock."""
