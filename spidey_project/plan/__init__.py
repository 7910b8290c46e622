"""What a crawl fetches next. It has no I/O and no clock."""
