import os

# Scrapy's cookies middleware would download the list of public suffixes.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
