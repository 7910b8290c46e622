import json

import pytest

from spidey_project.base.errors import UsageError
from spidey_project.news.feeds.backup import read_entries


@pytest.mark.parametrize(
    ("keys", "word"),
    [
        ({"title": 7}, "title"),
        ({"title": "\ud800"}, "surrogate"),
        ({"chunks": ["a", 1]}, "chunks"),
        ({"resource_id": True}, "resource_id"),
        ({"resource_id": -1}, "resource_id"),
        ({"has_article": "yes"}, "has_article"),
        ({"format": 3}, "upgrade Spidey"),
        ({"format": "1"}, 'format "1", and this Spidey reads 1 and 2$'),
        ({"updated": "01/02/2021"}, "updated"),
        ({"seen": "soon"}, "seen"),
        ({"revisions": [{"title": 1}]}, "revisions"),
        ({"revisions": [{"seen": "soon"}]}, "revisions"),
        ({"enclosures": ["a.mp3"]}, "enclosures"),
    ],
)
def test_a_wrong_value_is_named(keys, word):
    with pytest.raises(UsageError, match=f"^backup, line 2: .*{word}"):
        list(read_entries(["", json.dumps({"url": "http://a.test/", **keys})], "backup"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_is_imported_as_shells_save_it(spidey, tmp_path, encoding):
    record = {"url": "http://a.test/", "title": "<meta charset=koi8-r>é\u2028я", "author": None}
    (tmp_path / "backup").write_bytes(f"{json.dumps(record, ensure_ascii=False)}\r\n".encode(encoding))
    assert spidey("feeds", "import", "backup").code == 0
    assert json.loads(spidey("feeds", "export").out)["title"] == record["title"]


@pytest.mark.parametrize("command", ["export", "opml"])
def test_a_backup_of_the_wrong_store_says_that_it_is_empty(spidey, command):
    assert "is empty" in spidey("feeds", command).err


def test_importing_opml_names_the_command_that_takes_it(spidey, tmp_path):
    (tmp_path / "feeds.opml").write_text('<?xml version="1.0"?>\n<opml/>')
    spidey("feeds", "import", "feeds.opml").assert_one_line(2, "OPML", "feeds add")
