"""The spiders that `scrapy crawl` runs. Yours go here too."""
