import json
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, SCRAPY, Finished, Spidey

HERE = Path(__file__).parent


class Project(Spidey):
    """A Scrapy project in a folder of its own, and the `scrapy` command there."""

    def add_spiders(self, package, name):
        shutil.copy(HERE / name, self.folder / package / "spiders")

    def start(self, *arguments, **options):
        return super().start(*arguments, **{"program": SCRAPY, "env": {"PYTHONPATH": str(self.folder)}} | options)

    def finish(self, process, folder=None, input=None):
        """Scrapy logs a user's exception with its traceback, as that user would wish."""
        out, err = process.communicate(input)
        return Finished(process.returncode, out, err, folder and self.folder / folder)

    def lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]


@pytest.fixture
def project(tmp_path):
    """A copy of this project, so that spiders can be dropped into it."""
    folder = tmp_path / "ours"
    shutil.copytree(ROOT / "spidey_project", folder / "spidey_project")
    shutil.copy(ROOT / "scrapy.cfg", folder)
    copy = Project(folder)
    yield copy
    copy.close()
