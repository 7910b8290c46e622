"""A baseline lets a site with known faults gate a build."""

import json
from xml.etree import ElementTree

import pytest

from tests.site import Reply, page, redirect
from tests.support import write_files

KNOWN = ("--baseline", "known.txt")
UPDATE = (*KNOWN, "--update-baseline")
ENTRIES = ["/ -> /gone", "/a -> /b#lost", "/a -> /gone", "/a -> http://[a%20typo"]


def routes(top=""):
    return {
        f"{top}/": page("a", "b", "gone"),
        f"{top}/a": page("gone", "gone", "b#lost", "http://[a typo"),
        f"{top}/b": page("./"),
    }


@pytest.fixture
def known(tmp_path):
    return tmp_path / "known.txt"


@pytest.fixture
def site(serve, known):
    """A site whose faults are all in the baseline."""
    known.write_text("".join(f"{entry}\n" for entry in ENTRIES))
    return serve(routes())


def entries(path):
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


def counts(run):
    counted = run.json("run.json")["counts"]
    return counted["broken"], counted["accepted"]


def test_an_update_writes_each_bad_link_with_its_page_and_exits_0(serve, spidey, known):
    other = serve(host="127.0.0.2")
    site = serve(routes() | {"/b": page(other.url("/x?y=1"), "/members"), "/members": Reply(status=403)})
    run = spidey.check(site.url(), *UPDATE, "--strict")
    assert run.code == 0
    assert entries(known) == [*ENTRIES, f"/b -> {other.url('/x?y=1')}"]
    assert "Updated known.txt: added 5, removed 0 stale entries." in run.out
    assert "No broken links outside the baseline among those checked, 1 unverified, 4 accepted" in run.out


def test_accepted_findings_are_counted_everywhere_and_listed_only_in_json(site, spidey):
    run = spidey.check(site.url(), *KNOWN, "--formats", "html,csv,junit,markdown")
    texts = {ending: (run.folder / f"report.{ending}").read_text() for ending in ("html", "csv", "junit.xml", "md")}
    assert (run.code, counts(run), len(run.findings)) == (0, (0, 3), 3)
    assert [text for text in (run.out, texts["csv"], texts["junit.xml"], texts["md"]) if "/gone" in text] == []
    assert "<dt>Accepted</dt><dd>3</dd>" in texts["html"]
    assert "3 accepted" in texts["md"]
    assert "3 accepted" in ElementTree.fromstring(texts["junit.xml"]).findtext(".//system-out")
    assert spidey.check(site.url(), *KNOWN, "--quiet").out == ""


@pytest.mark.parametrize("fail_on", ["broken", "new"])
def test_a_new_link_to_a_known_bad_url_fails(site, spidey, fail_on):
    command = (site.url(), "--fail-on", fail_on, "--quiet")
    assert spidey.check(*command).code == 3
    accepting = spidey.check(*command, *KNOWN)
    assert accepting.code == 0
    assert accepting.json("changes.json")["links"] == {"new": [], "still_broken": [], "fixed": [], "new_places": []}
    site.routes["/b"] = page("gone")
    run = spidey.check(*command, *KNOWN)
    assert (run.code, counts(run)) == (3, (1, 3))
    assert run.out.splitlines() == [site.url("/b"), f"  line 1:1: {site.url('/gone')} <a> - broken (not-found, 404)"]


def test_it_matches_under_another_host_port_and_folder_and_at_other_lines(site, serve, spidey):
    moved = routes("/pr-7")
    moved["/pr-7/a"].body = "\n\n" + moved["/pr-7/a"].body
    moved["/pr-7"] = redirect("/pr-7/")
    run = spidey.check(serve(moved, host="127.0.0.2").url("/pr-7"), *KNOWN)
    assert (run.code, counts(run), run.json("run.json")["stale"]) == (0, (0, 3), [])


def test_a_site_in_a_folder_is_named_from_that_folder(serve, spidey, known):
    spidey.check(serve(routes("/pr-7")).url("/pr-7/"), *UPDATE)
    assert entries(known) == ENTRIES


def test_a_check_of_one_folder_uses_the_whole_sites_baseline(serve, spidey, known):
    site = serve({"/": page("/guide/", "/gone"), "/guide/": page("/", "lost")})
    spidey.check(site.url(), *UPDATE)
    part = (site.url("/guide/"), "--include", "/guide/", "--no-check-external")
    assert spidey.check(*part, *KNOWN).code == 0
    site.routes["/guide/"] = page("/")
    spidey.check(*part, *UPDATE)
    assert entries(known) == ["/ -> /gone"]


@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        ({"/gone": "back"}, ["/ -> /gone", "/a -> /gone"]),
        ({"/b": '<p id="lost">'}, ["/a -> /b#lost"]),
        ({"/a": page("b")}, ENTRIES[1:]),
        ({"/a": redirect("/b")}, ENTRIES[1:]),
        ({"/": page("b", "gone")}, ENTRIES[1:]),
    ],
)
def test_stale_entries_are_named_and_an_update_removes_them(site, spidey, known, edit, stale):
    site.routes |= edit
    run = spidey.check(site.url(), *KNOWN, "--formats", "html,markdown")
    assert (run.code, run.json("run.json")["stale"]) == (0, stale)
    assert [entry for entry in stale if f"  {entry}\n" not in run.out] == []
    assert "stale entr" in (run.folder / "report.md").read_text()
    assert "stale entr" in (run.folder / "report.html").read_text()
    assert entries(known) == ENTRIES
    spidey.check(site.url(), *UPDATE)
    assert entries(known) == [entry for entry in ENTRIES if entry not in stale]


@pytest.mark.parametrize(
    ("edit", "options"),
    [
        ({}, ["--max-depth", 0]),
        ({}, ["--max-depth", 1]),
        ({}, ["--max-pages", 2]),
        ({}, ["--exclude", "/a$"]),
        ({}, ["--exclude", "/gone"]),
        ({}, ["--exclude", "/b$"]),
        ({}, ["--exclude", "#lost"]),
        ({}, ["--exclude", "typo"]),
        ({}, ["--no-check-anchors"]),
        ({}, ["--include", "/$"]),
        ({"/gone": Reply(status=403)}, []),
        ({"/a": Reply(status=403)}, []),
        ({"/b": Reply(status=403)}, []),
        ({"/robots.txt": "User-agent: *\nDisallow: /a"}, []),
        ({"/": page("b", "gone", "hub"), "/hub": Reply(status=403)}, []),
    ],
)
def test_what_was_not_checked_is_neither_stale_nor_lost(site, spidey, known, edit, options):
    site.routes |= edit
    run = spidey.check(site.url(), *UPDATE, *options)
    assert (run.code, run.json("run.json")["stale"], entries(known)) == (0, [], ENTRIES)


def test_a_check_of_one_page_or_of_no_external_links_loses_nothing(site, spidey, known):
    site.routes["/b"] = page("http://127.0.0.2:9/x")
    known.write_text("/a -> /gone\n/b -> http://127.0.0.2:9/x\n")
    assert spidey.check(site.url("/b"), *KNOWN, "--no-check-external").json("run.json")["stale"] == []


def test_a_sitemaps_entry_is_stale_only_once_the_sitemap_is_read_again(site, spidey, known):
    site.routes["/sitemap.txt"] = Reply(site.url("/dead"), content_type="text/plain")
    sitemap = ("--sitemap", site.url("/sitemap.txt"))
    spidey.check(site.url(), *UPDATE, *sitemap)
    spidey.check(site.url(), *UPDATE)
    spidey.check(site.url(), *UPDATE, *sitemap, "--exclude", "dead")
    assert entries(known) == [*ENTRIES, "/sitemap.txt -> /dead"]
    site.routes["/dead"] = "alive"
    spidey.check(site.url(), *UPDATE, *sitemap)
    assert entries(known) == ENTRIES


FILES = {"index.html": page("guide/", "gone.html").body, "guide/index.html": page("../#lost").body}


def test_a_folders_baseline_serves_another_checkout_and_a_server(serve, spidey, known, tmp_path):
    write_files(tmp_path / "site", FILES)
    write_files(tmp_path / "elsewhere" / "public", FILES)
    spidey.check("./site", *UPDATE)
    assert entries(known) == ["/ -> /gone.html", "/guide/ -> /#lost"]
    served = serve({"/": FILES["index.html"], "/guide/": FILES["guide/index.html"]})
    for start in ("elsewhere/public", served.url()):
        run = spidey.check(start, *KNOWN)
        assert (run.code, counts(run), run.json("run.json")["stale"]) == (0, (0, 2), [])


def test_a_check_of_some_files_loses_only_what_is_fixed_or_deleted(spidey, known, tmp_path):
    write_files(tmp_path, {"README.md": "[a](no.md)", "docs/a.md": "[b](../no.md)", "docs/b.md": "[c](a.md#x)"})
    spidey.check("README.md", "docs", *UPDATE)
    everything = ["/README.md -> /no.md", "/docs/a.md -> /no.md", "/docs/b.md -> /docs/a.md#x"]
    assert entries(known) == everything
    for part in (["docs/a.md"], ["docs"], ["README.md", "docs", "--exclude", r"b\.md"]):
        spidey.check(*part, *UPDATE)
        assert entries(known) == everything
    write_files(tmp_path, {"docs/a.md": "Nothing"})
    (tmp_path / "docs/b.md").unlink()
    spidey.check("docs", *UPDATE)
    assert entries(known) == everything[:1]


def test_a_bad_start_url_has_no_page(site, spidey, known):
    command = (site.url(), site.url("/unlinked"), *UPDATE)
    spidey.check(*command)
    assert entries(known) == ["- -> /unlinked", *ENTRIES]
    site.routes["/unlinked"] = "here"
    spidey.check(*command)
    assert entries(known) == ENTRIES


def test_a_failed_run_writes_nothing(site, spidey, known):
    site.routes["/"] = Reply(status=404)
    assert spidey.check(site.url(), *UPDATE).code == 1
    assert entries(known) == ENTRIES


def test_a_paused_run_writes_nothing_until_it_is_resumed_from_anywhere(serve, spidey, known, tmp_path, monkeypatch):
    site = serve(routes())
    store = ("--store", f"sqlite:///{tmp_path}/store.db")
    paused = spidey.check(site.url(), *UPDATE, *store, "--crawl-id", "c", "--time-limit", 0)
    assert (paused.code, known.exists()) == (4, False)
    assert "known.txt is not updated" in paused.out
    monkeypatch.chdir(paused.folder)
    assert spidey("resume", "c", *store).code == 0
    assert entries(known) == ENTRIES


def test_a_report_reads_the_baseline_as_it_is_and_does_not_write_it_again(site, spidey, known, store_url):
    spidey.check(site.url(), *UPDATE, "--crawl-id", "c", "--store", store_url)
    assert spidey.reporting("report", "c", "--store", store_url).code == 0
    known.write_text("/ -> /gone\n")
    run = spidey.reporting("report", "c", "--store", store_url)
    assert (run.code, counts(run), entries(known)) == (3, (3, 1), ["/ -> /gone"])


def test_a_users_comments_outlive_an_update(site, spidey, known):
    known.write_text("# Ours\n/a -> /gone  # soon\n# Ask sales\n/ -> /gone\n# Old\n/b -> /fixed\n# End\n")
    spidey.check(site.url(), *UPDATE)
    lines = ["# Ours", "# Ask sales", ENTRIES[0], ENTRIES[1], "/a -> /gone  # soon", ENTRIES[3], "# End"]
    assert known.read_text().splitlines() == lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_type_and_save_it(serve, spidey, known, encoding):
    site = serve({"/": page("café", "c%2b%2b/index.html")})
    typed = f"\r\n  /index.html\t->  /café \r\n\r\n{site.url()} -> /c++/".encode(encoding)
    known.write_bytes(typed)
    assert counts(spidey.check(site.url(), *UPDATE)) == (0, 2)
    assert known.read_bytes() == typed


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (None, KNOWN, ["known.txt", "--update-baseline"]),
        (None, ["--update-baseline"], ["--baseline FILE"]),
        (None, ["--baseline", "."], ["not a regular file"]),
        ("/ -> /gone\n<<<<<<< HEAD\n", KNOWN, ["known.txt, line 2", "<<<<<<<"]),
        ("# Title\nA README.\n", UPDATE, ["known.txt, line 2"]),
    ],
)
def test_a_bad_baseline_is_refused_before_any_request(serve, spidey, known, text, options, words):
    site = serve(routes())
    if text:
        known.write_text(text)
    spidey.check(site.url(), *options).assert_one_line(2, *words)
    spidey("submit", site.url(), *options).assert_one_line(2, *words)
    assert site.hits == []
    assert json.loads(spidey("status", "--json").out)["crawls"] == []
