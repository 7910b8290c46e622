"""Waiting for a site that is down."""

import asyncio
import logging
from time import monotonic

from spidey_project.base.net.backoff import back_off
from spidey_project.crawls.warnings import OUTAGE, CrawlWarning
from spidey_project.download.policy import FetchPolicy

logger = logging.getLogger(__name__)


class Outage:
    """One spell of failures at one origin, from the request that met the first."""

    def __init__(self, policy: FetchPolicy, origin: str) -> None:
        self.failures = 0
        self._policy = policy
        self._origin = origin
        self._began = monotonic()

    async def wait(self, cause: str, asked: float | None = None) -> None:
        """Sleep until the next try, or for the seconds that the site `asked`.

        Once `outage_wait` is used up, it pauses the crawl and raises Halted.
        """
        patience = self._policy.config.outage_wait
        left = self._began + patience - monotonic()
        if left <= 0:
            message = (
                f"{self._origin} is down ({cause}), so the crawl was paused; "
                f"resume it when the site is back, or raise --outage-wait (now {patience:g} s)"
            )
            self._policy.pause(CrawlWarning(OUTAGE, message, self._origin))
        elif not self.failures:
            logger.info("%s is down (%s); waiting for up to %g s", self._origin, cause, patience)
        seconds = max(asked or 0, back_off(self.failures, first=0.25, longest=2))
        self.failures += 1
        # It lasts into the next try, so that it does not flicker.
        self._policy.note_wait(f"{self._origin} is down ({cause}); the crawl pauses in {left:.0f} s", seconds + 2)
        async with self._policy.halt.guard():
            await asyncio.sleep(min(seconds, left))
