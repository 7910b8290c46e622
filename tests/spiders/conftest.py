import json
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import ROOT, SCRAPY, Finished, Spidey, write_files

HERE = Path(__file__).parent


class Project(Spidey):
    """A Scrapy project in a folder of its own, and the `scrapy` command there."""

    def add_spiders(self, package, name):
        shutil.copy(HERE / name, self.folder / package / "spiders")

    def start(self, *arguments, **options):
        path = os.pathsep.join(map(str, (self.folder, ROOT)))
        return super().start(*arguments, **{"program": SCRAPY, "env": {"PYTHONPATH": path}} | options)

    def finish(self, process, folder=None, input=None):
        """Scrapy logs a user's exception with its traceback, as that user would wish."""
        out, err = process.communicate(input)
        return Finished(process.returncode, out, err, folder and self.folder / folder)

    def lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]


@pytest.fixture
def project_copy(tmp_path):
    """A copy of this project, for a test that changes its files. Each command loads it anew, which is slow."""
    folder = tmp_path / "copy"
    shutil.copytree(ROOT / "spidey_project", folder / "spidey_project")
    shutil.copy(ROOT / "scrapy.cfg", folder)
    with closing(Project(folder)) as copy:
        yield copy


@pytest.fixture
def project(tmp_path):
    """This project's settings and commands, with one more folder of spiders."""
    folder = tmp_path / "ours"
    settings = "from spidey_project.settings import *\nSPIDER_MODULES = [*SPIDER_MODULES, 'ours.spiders']"
    files = {"ours/settings.py": settings, "ours/spiders/__init__.py": ""}
    write_files(folder, files | {"scrapy.cfg": "[settings]\ndefault = ours.settings"})
    with closing(Project(folder)) as ours:
        yield ours
