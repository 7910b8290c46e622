"""Telling a Request that is only a link from one that must be stored whole."""

from scrapy import Request, Spider

from spidey_project.base.net.urls import WEB_SCHEMES

_BEYOND_A_LINK = ("meta", "body", "cb_kwargs", "cookies", "dont_filter", "errback", "flags", "headers")


def is_link(request: Request, spider: Spider, *, but: tuple[str, ...] = ()) -> bool:
    """Whether it says no more than a link does, and is for `parse`. `but` names attributes that do not count."""
    if request.method != "GET" or request.callback not in (None, spider.parse):
        return False
    says_more = any(getattr(request, name) for name in _BEYOND_A_LINK if name not in but)
    return not says_more and request.url.lower().startswith(WEB_SCHEMES)
