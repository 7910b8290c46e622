"""A folder is checked as a static host would serve it."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project import SpideyConfig, UsageError, crawl_sync
from spidey_project.base.net.urls import path_of, resolve
from spidey_project.options.paths import is_path
from spidey_project.plan.folders import Folders
from tests.pages import MEMORY_HOG
from tests.site import page, redirect
from tests.support import manual, places, write_files


def links(*hrefs):
    return "\n".join(f'<a href="{href}">x</a>' for href in hrefs)


def test_links_resolve_as_on_a_static_host(spidey):
    good = ["guide/", "guide", "/about", "about.html?v=2#team", "/", "caf%C3%A9 x.html", "guide//index.html", "blog"]
    bad = ["empty/", "empty", "About.html", "about/", "about.html/", "about#nobody", "guide/#none", "GUIDE/"]
    files = {
        "site/index.html": links(*good, *bad),
        "site/about.html": "<p id=team>",
        "site/café x.html": "",
        "site/guide/index.html": links("../about.html", "/guide/", "../../../index.html"),
        "site/empty/notes.txt": "",
        "site/blog.html": "",
        "site/blog/first.html": "",
    }
    write_files(spidey.folder, files)
    run = spidey.check("./site")
    assert run.code == 3
    assert sorted(line for _, line, _ in places(run)) == list(range(len(good) + 1, len(good + bad) + 1))
    assert {file for file, _, _ in places(run)} == {"site/index.html"}
    assert run.warnings == []


def test_every_page_is_checked_once_but_for_hidden_folders_and_node_modules(spidey):
    files = {
        "site/index.html": links("a/", "a/index.html", "a", ".hidden/x.html#here", "node_modules/p/p.css"),
        "site/a/index.html": links("gone-1"),
        "site/orphan.HTM": links("gone-2"),
        "site/unused.css": "\na { background: url(gone-3) }",
        "site/notes.md": "[x](gone-4)",
        "site/.hidden/x.html": "<p id=here>" + links("gone-5"),
        "site/node_modules/p/p.css": "@import 'gone-6';",
    }
    write_files(spidey.folder, files)
    assert places(spidey.check("site")) == [
        ("site/a/index.html", 1, "not-found"),
        ("site/notes.md", 1, "not-found"),
        ("site/orphan.HTM", 1, "not-found"),
        ("site/unused.css", 2, "not-found"),
    ]
    assert len(places(spidey.check("site", "--exclude", "orphan|notes"))) == 2


def test_the_reports_of_earlier_runs_are_left_out_but_not_a_page_of_that_name(spidey):
    write_files(spidey.folder, {"index.html": links("gone"), "docs/report.md": "[x](lost)"})
    expected = [("docs/report.md", 1, "not-found"), ("index.html", 1, "not-found")]
    for _ in range(2):
        assert places(spidey.check(".", "--formats", "html,markdown", "--no-check-external")) == expected


def test_no_link_leaves_the_folder_but_a_symbolic_link_is_a_file(spidey):
    secret = spidey.folder / "secret.html"
    escapes = ["../secret.html", "..%2Fsecret.html", "%2e%2e/secret.html", secret, "/.up/../secret.html", "pipe.html"]
    write_files(spidey.folder, {"secret.html": "", "site/index.html": links(*escapes, secret.as_uri(), "alias.html")})
    (spidey.folder / "site/alias.html").symlink_to(secret)
    (spidey.folder / "site/loop").symlink_to(".")
    os.mkfifo(spidey.folder / "site/pipe.html")
    run = spidey.check("./site")
    assert sorted(line for _, line, _ in places(run)) == list(range(1, len(escapes) + 2))
    assert secret.as_uri() not in [each["url"] for each in run.report["pages"]]


@given(st.lists(st.sampled_from(["..", ".", "a", "%2e%2e", ".up", "", "\\", "?", "#"])), st.booleans())
def test_a_page_of_a_folder_has_no_link_to_a_file_outside_it(segments, has_base):
    base_url = "https://docs.site.test/v2/" if has_base else None
    folders = Folders(SpideyConfig(path="file:///srv/site/", root_dir="/srv", base_url=base_url))
    page = "file:///srv/site/guide/index.html"
    mount = folders.mount_of(page)
    try:
        link = resolve(mount.served_url(page), "/".join(segments))
    except ValueError:
        return
    assert folders.on_disk(link, mount).startswith(("file:///srv/site/", "https://"))


def test_a_page_from_the_network_never_leads_to_a_file(serve, spidey):
    write_files(spidey.folder, {"site/index.html": "", "site/private.txt": ""})
    private = (spidey.folder / "site/private.txt").as_uri()
    site = serve({"/": page(private, "/moved"), "/moved": redirect(private)})
    run = spidey.check(site.url(), "./site", "--base-url", site.url())
    assert {each["url"]: each["kind"] for each in run.findings} == {
        private: "invalid-url",
        site.url("/moved"): "invalid-url",
    }
    assert private not in [each["url"] for each in run.report["pages"]]


def test_base_url_makes_absolute_links_files_and_the_rest_external(serve, spidey):
    site = serve({"/v1/": "old"})
    hrefs = [site.url("/v2/a.html#x"), "/v2/a", "/v2", "../v1/", site.url("/v2/gone.html"), "/a.html"]
    write_files(spidey.folder, {"site/index.html": links(*hrefs), "site/a.html": "<p id=x>"})
    run = spidey.check("site", "--base-url", site.url("/v2"))
    assert places(run) == [("site/index.html", 5, "not-found"), ("site/index.html", 6, "not-found")]
    assert sorted(hit.path for hit in site.hits) == ["/a.html", "/robots.txt", "/v1/"]


def test_remap_rewrites_links_redirects_and_start_urls(serve, spidey):
    site = serve({"/new/": page("https://live.test/a", "https://live.test", "b", "/moved", "https://live.test/gone")})
    site.routes |= {"/new/a": "", "/new/b": "", "/new/c": "", "/moved": redirect("https://live.test/c")}
    run = spidey.check("https://live.test/", "--remap", f"https://live.test {site.url('/new')}")
    assert [each["url"] for each in run.findings] == [site.url("/new/gone")]
    assert "/new/c" in run.pages

    write_files(spidey.folder, {"a.md": "https://live.test/a https://live.test/gone"})
    run = spidey.check("a.md", "--remap", f"https://live.test/ {site.url('/new/')}")
    assert [each["url"] for each in run.findings] == [site.url("/new/gone")]


def test_remap_into_a_subfolder_happens_once(serve, spidey):
    site = serve({"/docs/v2/": page("a", "/docs/b"), "/docs/v2/a": "", "/docs/v2/b": ""})
    run = spidey.check(site.url("/docs/"), "--remap", f"{site.url('/docs/')} {site.url('/docs/v2/')}")
    assert list(run.pages) == ["/docs/v2/", "/docs/v2/a", "/docs/v2/b"]


def test_a_lone_page_reaches_its_neighbours_and_only_its_own_links_are_checked(spidey):
    files = {"site/a/one.html": links("../two.html#x", "/one.html", "../gone"), "site/two.html": "<a id=x href=gone>"}
    write_files(spidey.folder, files)
    assert places(spidey.check("site/a/one.html")) == [("site/a/one.html", 3, "not-found")]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        *[(each, True) for each in ("./gone", "/gone", "file:///gone", "docs", "docs/a.b", "a.md", "site.test/i.html")],
        *[(each, True) for each in ("gone", "gone.md", "gone.mdx")],
        *[(each, False) for each in ("site.test", "site.test/", "localhost", "https://docs", "docs:8000")],
    ],
)
def test_which_arguments_are_paths(spidey, argument, expected):
    write_files(spidey.folder, {"docs/a.b": "", "a.md": "", "site.test/i.html": ""})
    assert is_path(argument) is expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "./gone"], "gone: there is no such file"),
        (["check", "./empty"], "empty has no HTML, Markdown or CSS file"),
        (["check", "a", "b", "--base-url", "https://site.test/"], "one folder"),
        (["check", "site.test", "--base-url", "https://site.test/"], "none is given"),
        (["check", "a", "--remap", "https://site.test/ file:///etc"], "two http or https URLs"),
        (["submit", "--path", "a"], "workers read no files"),
        (["crawl", "./a"], "--path ./a"),
    ],
)
def test_bad_input_gets_one_line(spidey, arguments, words):
    write_files(spidey.folder, {"a/a.html": "", "b/b.html": "", "empty/a.txt": ""})
    spidey(*arguments).assert_one_line(2, words)


@pytest.mark.parametrize("argument", ["public", "READM.md"])
def test_a_missing_path_is_not_taken_for_a_host(spidey, names, argument):
    spidey.check(argument).assert_one_line(2, "no such file", f"https://{argument}")


def test_a_file_that_cannot_be_read_is_a_finding_even_if_nothing_links_to_it(spidey):
    write_files(spidey.folder, {"site/index.html": "", "site/large.html": "x" * 2000})
    run = spidey.check("site", "--max-size", "1kB")
    assert [(Path(each["url"]).name, each["kind"]) for each in run.findings] == [("large.html", "not-read")]


def test_a_search_form_needs_its_page(spidey):
    forms = ["action=search", "action=index.html", "action=send method=POST", "action=//search.test/", "action='#x'"]
    write_files(spidey.folder, {"site/index.html": "\n".join(f"<form {each}></form>" for each in forms)})
    assert places(spidey.check("site")) == [("site/index.html", 1, "not-found")]


def test_a_large_file_is_read(spidey):
    write_files(spidey.folder, {"site/index.html": "<p>words</p>\n" * 100_000 + links("gone")})
    assert places(spidey.check("site")) == [("site/index.html", 100_001, "not-found")]


def test_a_folder_that_is_an_empty_shell_gets_a_warning(spidey):
    write_files(
        spidey.folder, {"dist/index.html": "<div id=app></div><script src=/app.js></script>", "dist/app.js": ""}
    )
    assert spidey.check("dist").warnings == ["needs-javascript"]


def test_a_paused_check_resumes_and_a_second_one_sees_what_was_fixed(spidey):
    write_files(spidey.folder, {"site/index.html": links("a.html", "b.html")})
    whole = spidey.check("site")
    assert spidey.check("site", "--crawl-id", "paused", "--time-limit", 0).code == 4
    assert spidey("resume", "paused", "--output-dir", "resumed").code == 3
    assert (spidey.folder / "resumed/report.json").read_bytes() == whole.report_bytes
    write_files(spidey.folder, {"site/a.html": ""})
    assert [Path(url).name for url in spidey.check("site").json("changes.json")["links"]["fixed"]] == ["a.html"]


def test_the_library_reads_a_folder_only_as_a_path(tmp_path):
    write_files(tmp_path, {"a.html": "silk web", "b.md": "# silk"})
    assert crawl_sync([], SpideyConfig(path=tmp_path))["word-counter"] == {"silk": 2, "web": 1}
    with pytest.raises(UsageError):
        crawl_sync(tmp_path.as_uri())


def test_the_faults_of_a_real_folder(spidey):
    run = spidey.check(manual("git-doc"), "--no-check-external")
    kinds = {each["url"].rpartition("/")[2]: each["kind"] for each in run.findings}
    assert kinds["git-p4.html"] == "not-found"
    assert kinds["reftable.html#Ref-index"] == "missing-anchor"
    missing = [Path(path_of(each["url"])) for each in run.findings if each["kind"] == "not-found"]
    assert [path for path in missing if path.exists()] == []


@pytest.mark.capped
def test_a_file_over_the_cap_fails_alone_and_not_its_batch(spidey):
    files = {f"site/{name}.html": links("gone") for name in "abyz"}
    write_files(spidey.folder, files | {"site/hog.html": MEMORY_HOG})
    run = spidey.check("./site")
    assert [file for file, _, _ in places(run)] == list(files)
    assert [finding["kind"] for finding in run.findings if "hog" in finding["url"]] == ["not-read"]


def test_ctrl_c_after_the_last_page_says_how_to_go_on(spidey_process):
    processor = """
import os, signal, time
from spidey_project import Monoid, Processor

class Impatient(Processor):
    monoid = Monoid(identity=int, combine=max)

    async def apply(self, url, response):
        return 1

    def finish_result(self, folded, crawl):
        # A job in the background starts with it ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(30)
"""
    write_files(spidey_process.folder, {"site/index.html": "Home", "impatient.py": processor})
    setting = 'SPIDEY_PROCESSORS={"impatient": "impatient.Impatient"}'
    run = spidey_process("check", "./site", "--crawl-id", "c", "-s", setting, "--processors", "impatient")
    run.assert_one_line(4, "spidey resume c")
