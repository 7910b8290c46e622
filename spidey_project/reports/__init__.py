"""From a stored crawl to its reports."""
