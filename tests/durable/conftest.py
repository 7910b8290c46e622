import json
import shutil
from pathlib import Path

import pytest

from tests.durable.shop import stock
from tests.support import Finished, Spidey


class Runner(Spidey):
    """Runs users' spiders against the shop."""

    def __init__(self, folder, site):
        super().__init__(folder)
        self.site = site
        self.spider = "Pages"
        shutil.copy(Path(__file__).with_name("spiders.py"), folder / "books.py")

    def start(self, *arguments, **options):
        return super().start(*arguments, env={"SITE": self.site.origin, "SPIDER": self.spider}, **options)

    def finish(self, process, folder=None, input=None):
        """Scrapy logs a user's exception with its traceback, as that user would wish."""
        out, err = process.communicate(input)
        return Finished(process.returncode, out, err, folder and self.folder / folder)

    def write(self, body, name="own.py", parent="scrapy.Spider"):
        """A spider with this body."""
        lines = "\n".join(f"    {line}" for line in body.splitlines())
        head = "import os, scrapy, spidey_project\nfrom scrapy import Request\nSITE = os.environ['SITE']"
        (self.folder / name).write_text(f"{head}\nclass Own({parent}):\n    name = 'own'\n{lines}\n")

    def read(self, name):
        return (self.folder / name).read_bytes()

    def items(self, name):
        return [json.loads(line) for line in self.read(name).splitlines()]


@pytest.fixture
def shop(serve):
    return stock(serve())


@pytest.fixture
def runner(tmp_path, shop):
    command = Runner(tmp_path, shop)
    yield command
    command.close()
