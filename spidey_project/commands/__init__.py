"""Overrides of `scrapy` commands."""
