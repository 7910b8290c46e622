"""The options of a crawl, and the files and settings that they come from."""
