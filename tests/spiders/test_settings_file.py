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
def test_a_pipeline_sees_every_page(serve, project_copy, is_folder):
    files = {"index.html": '<a href="a.html">a</a>', "a.html": "word"}
    write_files(project_copy.folder / "site", files)
    site = serve({f"/{name}": body for name, body in files.items()})
    add(project_copy, PIPELINE)
    run = project_copy.check("site" if is_folder else site.url("/index.html"), "-q", program=SPIDEY)
    assert run.code == 0
    assert {"saw index.html", "saw a.html"} <= set(run.out.splitlines())


def test_a_setting_stands_in_for_its_option_unless_the_command_gives_another(serve, project_copy):
    site = serve({"/": "word"})
    add(project_copy, 'USER_AGENT = "FromFile/1"\n')
    project_copy.crawl(site.url(), program=SPIDEY)
    project_copy.crawl(site.url(), "-s", "USER_AGENT=FromFlag/1", program=SPIDEY)
    assert [hit.headers["User-Agent"] for hit in site.hits if hit.path == "/"] == ["FromFile/1", "FromFlag/1"]


@pytest.mark.parametrize(("text", "cause"), [("oops(", "SyntaxError"), ("X = oops", "NameError")])
def test_a_mistake_in_the_file_gets_one_line(project_copy, text, cause):
    add(project_copy, text)
    run = project_copy.check(".", program=SPIDEY)
    run.assert_one_line(2)
    assert run.err.startswith(f"spidey: settings.py: {cause}: ")
