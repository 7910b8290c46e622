"""Downloader middlewares, which hold all policy, and one spider middleware. spider_settings.py has their order."""
