from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.download.responses import headers_of
from spidey_project.download.visit import Purpose, terms_of, visit_of
from spidey_project.spiders.spidey import only_if

# It tells the planner that a loop of redirects is worth walking again, and is itself never sent.
_STAND_IN = "in-the-jar=; Max-Age=0"


class JarMiddleware:
    """Keeps a signed-in crawl's cookies in its jar, where no other component, nor the store, sees them.

    It is last in line, so that a request which has waited for its host has the newest cookies.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        only_if(crawler, lambda run: run.config.signs_in)
        return cls()

    def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        login = visit.policy.login
        if not (login and _uses_jar(request)):
            return
        session = visit.session or login.session
        visit._replace(session=session).attach(request)
        headers = terms_of(request).headers
        cookies = [headers.get("Cookie"), session.jar.header_for(request.url)]
        if any(cookies):
            headers["Cookie"] = "; ".join(filter(None, cookies))

    def process_response(self, request: Request, response: Response) -> Response:
        session = visit_of(request).session
        if session and "Set-Cookie" in response.headers and _uses_jar(request):
            for header in headers_of(response).getlist("set-cookie"):
                session.jar.add(request.url, header)
            response.headers["Set-Cookie"] = _STAND_IN
        return response


def _uses_jar(request: Request) -> bool:
    """A login may pass through other sites, each of which gets its own cookies."""
    visit = visit_of(request)
    return not visit.is_anonymous and (visit.purpose is Purpose.LOGIN or visit.policy.uses_jar(request.url))
