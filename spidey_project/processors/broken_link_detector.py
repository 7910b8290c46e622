"""`broken-link-detector`: the URLs that answered 404."""

from spidey_project.core.monoids import list_monoid
from spidey_project.core.responses import HttpResponse
from spidey_project.processors.base import BuiltinProcessor


class BrokenLinkDetector(BuiltinProcessor[list[str]]):
    name = "broken-link-detector"
    monoid = list_monoid()

    async def apply(self, url: str, response: HttpResponse) -> list[str]:
        return [url] if response.status == 404 else []
