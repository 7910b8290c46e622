"""`broken-link-detector`: the URLs that answered 404."""

from spidey_project.net.responses import HttpResponse
from spidey_project.processors.base import BuiltinProcessor
from spidey_project.processors.monoids import list_monoid


class BrokenLinkDetector(BuiltinProcessor[list[str]]):
    name = "broken-link-detector"
    monoid = list_monoid()

    async def apply(self, url: str, response: HttpResponse) -> list[str]:
        return [url] if response.status == 404 else []
