"""Fetching: the downloader, its transports, and what the middlewares share."""
