"""Checks in a git repository, and the pre-commit hook."""

import shlex
import subprocess

import pytest
import yaml

from tests.support import ROOT, places, program, write_files


@pytest.fixture
def git(tmp_path):
    def run(*arguments):
        subprocess.run(
            [program("git", "apt-get install git"), *arguments], cwd=tmp_path, check=True, capture_output=True
        )

    run("init")
    return run


def test_what_git_ignores_is_left_out_and_githubs_own_pages_are_no_fault(git, spidey, monkeypatch, tmp_path):
    files = {
        ".gitignore": "venv/\nsite/\n",
        "README.md": "[bugs](../../issues) [new](../../issues/new?a=1) [typo](../../isues)",
        "docs/a.md": "[wiki](../../../wiki) [up](../README.md) [top](/README.md) [short](../../issues)",
        ".github/CONTRIBUTING.md": "[x](gone.md)",
        "venv/lib/README.md": "[x](gone.md)",
        "site/index.html": "Home",
        "site/guide/index.html": "<a href=gone>x</a>",
    }
    write_files(tmp_path, files)
    assert [file for file, _, _ in places(spidey.check("."))] == [".github/CONTRIBUTING.md", "README.md", "docs/a.md"]
    assert places(spidey.check("./site")) == [("site/guide/index.html", 1, "not-found")]
    monkeypatch.chdir(tmp_path / "docs")
    assert "1 broken link" in spidey("check", "a.md").out


@pytest.mark.parametrize(
    ("edit", "stage", "code"),
    [
        ({"draft.md": "[x](gone.md)", "template.html": "<a href={{url}}>"}, ["add", "template.html"], 0),
        ({}, ["rm", "-f", "logo.png"], 3),
        ({}, ["rm", "--cached", "docs/guide.md"], 3),
        ({"docs/guide.md": "# Installing"}, ["add", "docs"], 3),
        ({"docs/guide.md": "# Set up\n![x](new.png)", "docs/new.png": ""}, ["add", "docs/guide.md"], 3),
        ({}, ["rm", "-f", "README.md", "docs/guide.md"], 0),
    ],
)
def test_the_hook_judges_the_repository_as_it_would_be_committed(git, spidey, tmp_path, edit, stage, code):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert (hook["always_run"], hook["pass_filenames"]) == (True, False)
    readme = "![x](logo.png) [x](docs/guide.md#set-up) [x](docs) <https://site.test/>"
    write_files(tmp_path, {"README.md": readme, "logo.png": "", "docs/guide.md": "# Set up"})
    git("add", ".")
    write_files(tmp_path, edit)
    git(*stage)
    run = spidey(*shlex.split(hook["entry"])[1:])
    assert (run.code, bool(run.out), run.err) == (code, bool(code), "")


def test_staged_needs_a_repository(spidey):
    write_files(spidey.folder, {"a.md": ""})
    spidey.check(".", "--staged").assert_one_line(2, "git repository")
