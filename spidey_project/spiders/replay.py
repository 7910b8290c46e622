"""The spider of `spidey replay`."""

from typing import Any, ClassVar

from spidey_project.crawls.archive import Archive
from spidey_project.spiders.spidey import SpideySpider


class ReplaySpider(SpideySpider):
    """Crawls a page archive. The class has no name, since only that command can run it."""

    name = ""
    _transport = "spidey_project.download.transports.archive.ArchiveTransport"
    # There is no network, so there is no host to spare and no address to check.
    custom_settings: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "DOWNLOADER_MIDDLEWARES_BASE": {"spidey_project.middlewares.terms.TermsMiddleware": 10_000}
    }

    def __init__(self, archive: Archive) -> None:
        super().__init__("replay")
        self.archive = archive
