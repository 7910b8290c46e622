"""Custom processors, as a user would write them."""

import asyncio
import json
import operator
import os
import signal
import time
from pathlib import Path

from spidey_project import Monoid, Processor


class Paths(Processor[list[str]]):
    """Its monoid is not commutative."""

    name = "paths"
    monoid = Monoid(identity=list, combine=operator.add)

    async def apply(self, url, response):
        return ["/" + url.split("/", 3)[3]]


class Fussy(Paths):
    name = "fussy"

    async def apply(self, url, response):
        if url.endswith("/bad"):
            raise KeyError("no good")
        if url.endswith("/stuck"):
            await asyncio.sleep(600)
        if url.endswith("/poison"):
            os.kill(os.getpid(), signal.SIGKILL)
        return await super().apply(url, response)


class Waiting(Paths):
    """If WAIT_FOR names a file, its crawl's reports wait for that."""

    def write_files(self, result, crawl):
        if "WAIT_FOR" in os.environ:
            Path("waiting").touch()
            while not Path(os.environ["WAIT_FOR"]).exists():
                time.sleep(0.02)


class Held(Paths):
    """It holds 20.html, and says so with the file `held`, until there is a file `go`."""

    async def apply(self, url, response):
        while url.endswith("/20.html") and not Path("go").exists():
            Path("held").touch()
            await asyncio.sleep(0.02)
        return await super().apply(url, response)


class Statuses(Processor[set[int]]):
    name = "statuses"
    monoid = Monoid(identity=set, combine=operator.or_)

    async def apply(self, url, response):
        return {response.status}


class EncodedStatuses(Statuses):
    def encode(self, value):
        return sorted(value)

    def decode(self, data):
        return set(data)


_CLASSES = {
    "paths": "Paths",
    "fussy": "Fussy",
    "waiting": "Waiting",
    "statuses": "Statuses",
    "encoded": "EncodedStatuses",
}
CUSTOM = ("-s", "SPIDEY_PROCESSORS=" + json.dumps({name: f"{__name__}.{cls}" for name, cls in _CLASSES.items()}))
