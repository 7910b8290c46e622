"""Downloader middlewares, in the order that a request meets them in settings.py."""
