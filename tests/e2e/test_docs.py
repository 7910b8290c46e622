"""The docs' examples, run in order against a loopback site."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.news.feeds.documents import rss
from tests.site import page
from tests.support import ROOT, environment, write_files

BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}


@pytest.mark.parametrize(
    "doc", [doc for doc in PAGES if re.search(r"^```(sh|python)$", doc.read_text(), re.M)], ids=lambda doc: doc.name
)
def test_examples_run(doc, serve, programs, tmp_path):
    site = serve(
        {"/": page("/docs/", text="<title>Home</title>A spider spins silk."), "/docs/": page("/", text="Docs")}
    )
    site.routes["/rss"] = rss({"title": "Spiders spin silk", "link": "/docs/", "content": "A spider spins silk."})
    if doc.name == "README.md":
        write_files(tmp_path, {"site/index.html": "Home", "README.md": "[Home](site/)"})
    path = os.pathsep.join(map(str, (programs, Path(sys.executable).parent, os.environ["PATH"])))
    env = environment(PATH=path, SCRAPY_SETTINGS_MODULE="spidey_project.settings")
    for language, title, text in BLOCK.findall(doc.read_text().replace("https://site.test/", site.url())):
        if title:
            (tmp_path / title).write_text(text)
        elif language in RUNNERS:
            done = subprocess.run([*RUNNERS[language], text], cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, text + done.stdout + done.stderr


def test_the_architecture_page_lists_every_package():
    listed = set(re.findall(r"^  (\w+)/ ", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE))
    assert listed == {path.parent.name for path in (ROOT / "spidey_project").glob("*/__init__.py")}
