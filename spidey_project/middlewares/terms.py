from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from spidey_project.download.cookies import cookie_header
from spidey_project.download.visit import Purpose, Terms, Visit, visit_of
from spidey_project.options.settings import dict_setting
from spidey_project.plan.unsafe import has_credentials
from spidey_project.spider_settings import user_settings

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
# RFC 9309 asks that at least the first 500 KiB be read.
_ROBOTS_BYTES = 1024 * 1024


class TermsMiddleware:
    """Turns a crawl's options into the headers and limits of one attempt, for the transport."""

    def __init__(self, default_headers: dict[str, str | None]) -> None:
        headers = {"Accept": _ACCEPT} | {name.title(): value for name, value in default_headers.items()}
        self._default_headers = {name: str(value) for name, value in headers.items() if value is not None}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(dict_setting(user_settings(crawler.settings), "DEFAULT_REQUEST_HEADERS"))

    def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        config = visit.policy.config
        is_robots_txt = visit.purpose is Purpose.ROBOTS_TXT
        terms = Terms(
            headers=self._headers(request, visit),
            timeout=request.meta.get("download_timeout", config.timeout),
            verify_tls=config.verify_tls,
            wants_body=visit.wants_body,
            max_size=_max_size(visit),
            body=visit.form.body if visit.form else None,
            cuts_body=is_robots_txt,
            keeps_archives=visit.purpose is Purpose.PAGE,
        )
        visit._replace(terms=terms).attach(request)

    def _headers(self, request: Request, visit: Visit) -> dict[str, str]:
        headers = self._default_headers | {"User-Agent": visit.policy.config.agent}
        if request.headers:
            headers.update(request.headers.to_tuple_list())
        for name, value in visit.policy.headers_for(request.url):
            headers[name.title()] = value
        if visit.is_anonymous:
            return {name: value for name, value in headers.items() if not has_credentials([name])}
        if visit.cookies:
            cookies = [headers.get("Cookie"), cookie_header(request.url, visit.cookies)]
            if any(cookies):
                headers["Cookie"] = "; ".join(filter(None, cookies))
        return headers


def _max_size(visit: Visit) -> int:
    if visit.purpose is Purpose.ROBOTS_TXT:
        return _ROBOTS_BYTES
    if visit.purpose is Purpose.RESOURCE:
        return visit.policy.max_rendered_size
    return visit.policy.config.max_size
