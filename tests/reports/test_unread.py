"""What can't be read gives no all-clear."""

import os

from tests.site import page
from tests.support import SPIDEY, places, program, write_files


def test_a_page_that_is_not_read_fails_the_check_until_it_is_named(serve, spidey, tmp_path):
    site = serve({"/": page("/big"), "/big": "large " * 1000})
    command = (site.url(), "--max-size", 1000)
    run = spidey.check(*command, "--formats", "junit")
    assert (run.code, [finding["kind"] for finding in run.findings]) == (3, ["not-read"])
    assert f"Not read: {site.url('/big')}: the body is over 1,000 bytes" in run.out
    assert "bytes\nTo take larger ones, raise --max-size" in spidey("mirror", site.url(), "copy", *command[1:]).out
    assert 'failures="1"' in (run.folder / "report.junit.xml").read_text()
    assert [spidey.check(*command, "--fail-on", "new").code for _ in range(2)] == [3, 0]
    assert spidey.check(*command, "--exclude", "big").code == 0
    spidey.check(*command, "--baseline", "known.txt", "--update-baseline")
    assert "* -> /big" in (tmp_path / "known.txt").read_text()
    assert spidey.check(*command, "--baseline", "known.txt").code == 0


def test_another_sites_page_that_is_not_read_fails_nothing(serve, spidey):
    other = serve({"/": "large " * 1000}, host="127.0.0.2")
    run = spidey.check(serve({"/": page(other.url("/#a"))}).url(), "--max-size", 1000, "--check-external-anchors")
    assert (run.code, [finding["kind"] for finding in run.findings]) == (0, ["not-read"])


def test_a_file_or_a_folder_with_no_permission_fails_and_can_be_excluded(spidey_process, tmp_path):
    write_files(tmp_path, {"s/index.html": "Home", "s/secret.html": "", "s/locked/a.html": ""})
    for name in ("s/secret.html", "s/locked"):
        (tmp_path / name).chmod(0)
    command = SPIDEY
    if os.geteuid() == 0:
        command = [program("setpriv", "apt-get install util-linux"), "--bounding-set=-all", *SPIDEY]
    run = spidey_process.check("./s", program=command)
    (tmp_path / "s/locked").chmod(0o700)
    assert (run.code, [finding["error"] for finding in run.findings]) == (3, ["no-permission"] * 2)
    (tmp_path / "s/locked").chmod(0)
    assert spidey_process.check("./s", "--exclude", "secret|locked", program=command).code == 0
    (tmp_path / "s/locked").chmod(0o700)


def test_a_large_table_and_a_deep_list_are_read_to_their_ends(spidey):
    rows = "".join(
        f"| [row {number}](deep.md) | [the top][top] | `code` | some more words |\n" for number in range(8000)
    )
    table = f"[top]: deep.md#{'a' * 100}\n\n| a | b | c | d |\n|-|-|-|-|\n{rows}\n[last][end]\n\n[end]: gone.md"
    deep = f"# {'a' * 100}\n" + "".join(f"{'  ' * level}- item\n" for level in range(200)) + "\n[last](lost.md)"
    write_files(spidey.folder, {"docs/table.md": table, "docs/deep.md": deep})
    assert places(spidey.check("./docs")) == [("docs/deep.md", 203, "not-found"), ("docs/table.md", 8006, "not-found")]


def test_documents_of_other_kinds_are_counted(spidey):
    files = {"docs/a.md": "[x](.old/b.md)", "docs/.old/b.md": "", "docs/c.rst": "", "docs/d.rst": "", "docs/e.adoc": ""}
    write_files(spidey.folder, files)
    run = spidey.check("./docs")
    assert (run.code, run.skipped) == (0, {"documents": 4})
    assert "Not checked: 4 documents passed over (.adoc, .md, .rst)." in run.out
