"""What a user adds to the project's settings.py holds for the `spidey` commands too."""

import pytest

from spidey_project.options.settings import added_to_project, has_scrapy_settings
from tests.support import SPIDEY, write_files

PIPELINE = """
class Note:
    def process_item(self, item):
        print("saw", item.url.rpartition("/")[2])
        return item

ITEM_PIPELINES = {Note: 300}
"""


def add(project, text):
    with (project.folder / "spidey_project/settings.py").open("a") as settings:
        settings.write(text)


def test_the_file_as_it_comes_leaves_the_fast_paths_open():
    assert not has_scrapy_settings(added_to_project())


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_pipeline_sees_every_page(serve, project, is_folder):
    files = {"index.html": '<a href="a.html">a</a>', "a.html": "word"}
    write_files(project.folder / "site", files)
    site = serve({f"/{name}": body for name, body in files.items()})
    add(project, PIPELINE)
    run = project.check("site" if is_folder else site.url("/index.html"), "-q", program=SPIDEY)
    assert run.code == 0
    assert {"saw index.html", "saw a.html"} <= set(run.out.splitlines())


def test_a_setting_stands_in_for_its_option_unless_the_command_gives_another(serve, project):
    site = serve({"/": "word"})
    add(project, 'USER_AGENT = "FromFile/1"\n')
    project.crawl(site.url(), program=SPIDEY)
    project.crawl(site.url(), "-s", "USER_AGENT=FromFlag/1", program=SPIDEY)
    assert [hit.headers["User-Agent"] for hit in site.hits if hit.path == "/"] == ["FromFile/1", "FromFlag/1"]


@pytest.mark.parametrize(("text", "cause"), [("oops(", "SyntaxError"), ("X = oops", "NameError")])
def test_a_mistake_in_the_file_gets_one_line(project, text, cause):
    add(project, text)
    run = project.check(".", program=SPIDEY)
    run.assert_one_line(2)
    assert run.err.startswith(f"spidey: settings.py: {cause}: ")
