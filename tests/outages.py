"""A small site that a test can take down."""

import math
import threading
import time
from contextlib import contextmanager

from tests.site import Raw, Reply, page

UNAVAILABLE = Reply(status=503)


class Shaky:
    """Thirty pages below the home page, each with one more below it."""

    def __init__(self, site):
        self.site = site
        site.fallback = self._answer
        self._pages = {"/": page(*(f"/{number}" for number in range(30)))}
        for number in range(30):
            self._pages[f"/{number}"] = page(f"/{number}/leaf")
            self._pages[f"/{number}/leaf"] = page(text="leaf")
        self._outages = {}
        self._fault = None
        self._down_until = 0

    def go_down(self, at, fault=UNAVAILABLE, seconds=math.inf):
        """From the next request for the path `at`, every answer is `fault` for this long."""
        self._outages[at] = fault, seconds

    def come_back(self):
        self._down_until = 0

    def _answer(self, hit):
        with self.site.lock:
            if hit.path in self._outages:
                self._fault, seconds = self._outages.pop(hit.path)
                self._down_until = time.monotonic() + seconds
        if time.monotonic() < self._down_until:
            return self._fault
        return self._pages.get(hit.path, Reply(status=404))

    @contextmanager
    def refusing(self, at, seconds):
        """From the next request for the path `at`, nothing listens on the site's port for this long."""
        back = threading.Timer(seconds, self.site.listen_again)

        def stop_listening(hit):
            del self.site.routes[at]
            self.site.stop_listening()
            back.start()
            return self._answer(hit)

        self.go_down(at, Raw([]), seconds)
        self.site.routes[at] = stop_listening
        yield
        back.join()
