"""What the Scrapy components of one process share."""
