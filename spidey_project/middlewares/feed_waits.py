from scrapy import Request
from scrapy.http import Response

from spidey_project.download.responses import headers_of
from spidey_project.download.visit import Purpose, visit_of
from spidey_project.news.feed_client import BUSY_STATUS
from spidey_project.news.feeds.client import asked_wait

_LONGEST_WAIT_IN_A_POLL = 5


class FeedWaitMiddleware:
    """Leaves a long Retry-After to the poller, which keeps it in the store and goes on with the other feeds."""

    def process_response(self, request: Request, response: Response) -> Response:
        if visit_of(request).purpose is not Purpose.FEED or response.status < 400:
            return response
        if asked_wait(response.status, headers_of(response).get("retry-after")) <= _LONGEST_WAIT_IN_A_POLL:
            return response
        request.meta["dont_retry"] = True
        request.meta[BUSY_STATUS] = response.status
        # For a 429, the politeness middleware would hold up the round's other requests to the host.
        return response.replace(status=503)
