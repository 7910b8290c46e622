"""The link that was meant, and no sure answer where a page was only deleted."""

import subprocess

import pytest

from tests.site import Reply, page, redirect
from tests.support import write_files

SITE = {
    "site/index.html": '<a href="guide/install.html">Set it up</a> <a href="api/">API</a><a href=release-15.html>',
    "site/guide/install.html": "<title>Installing the server - Silk</title><p id=setting-up><p id=on-linux>",
    "site/guide/cmath.html": '<title>cmath</title><a href="install.html">back</a>',
    "site/api/index.html": '<h2 id="rate-limits"></h2><a href="../guide/cmath.html">cmath</a>',
    "site/release-15.html": "",
    "site/archive/pricing.html": "",
    "site/img/logo.png": "",
}


def suggested(run, top=""):
    """The suggestion for each finding, by its first link."""
    return {
        finding["referrers"][0]["href"]: finding["suggestion"]
        and (finding["suggestion"]["url"].removeprefix(top), finding["suggestion"]["sure"])
        for finding in run.findings
    }


def check(spidey, links):
    write_files(
        spidey.folder, SITE | {"site/guide/page.html": "".join(f'<a href="{href}">{text}</a>' for href, text in links)}
    )
    return suggested(spidey.check("./site", "--no-check-external"), f"{spidey.folder.as_uri()}/site/")


def test_each_kind_of_fault_gets_its_link(spidey):
    faults = {
        ("Install.html", "here"): "guide/install.html",
        ("instal.html", "there"): "guide/install.html",
        ("install.md", "a"): "guide/install.html",
        ("install.hmtl", "b"): "guide/install.html",
        ("../giude/install.html", "c"): "guide/install.html",
        ("../install.html", "Set it up"): "guide/install.html",
        ("guide/install.html", "d"): "guide/install.html",
        ("setup.html", "Installing the server"): "guide/install.html",
        ("../pricing.html", "prices"): "archive/pricing.html",
        ("../img/Logo.PNG", "e"): "img/logo.png",
        ("../img/logo.jpg", "f"): "img/logo.png",
        ("www.shop.test/a#b", "g"): "https://www.shop.test/a",
        ("htps://shop.test/a#b", "h"): "https://shop.test/a#b",
        ("httsp://shop.test/", "i"): "https://shop.test/",
        ("http//shop.test/", "j"): "http://shop.test/",
        ("install.html#On_Linux", "k"): "guide/install.html#on-linux",
        ("install.html#on-linxu", "l"): "guide/install.html#on-linux",
        ("install.html#set-up", "m"): "guide/install.html#setting-up",
        ("install.html#rate-limits", "n"): "api/index.html#rate-limits",
    }
    assert check(spidey, faults) == {href: (url, True) for (href, _), url in faults.items()}


def test_a_deleted_page_gets_no_sure_suggestion(spidey):
    deleted = [
        ("math.html", "math"),
        ("../release-16.html", "16"),
        ("index.html", "The guide"),
        ("../api/install.html#on-mars", "Install"),
        ("uninstall.html", "Removing it"),
        ("install.html#history", "History"),
    ]
    found = check(spidey, deleted)
    assert len(found) == len(deleted) and [href for href, each in found.items() if each and each[1]] == []


def test_a_twin_that_is_listed_beside_a_deleted_page_is_not_sure(spidey):
    both = '<a href="pricing.html">prices</a><a href="archive/pricing.html">old prices</a>'
    write_files(spidey.folder, {"site/map.html": both})
    assert check(spidey, [("../pricing.html", "prices")])["../pricing.html"] == ("archive/pricing.html", False)


def menu(*texts):
    return {"guide/menu.html": "".join(f'<a href="../archive/pricing.html">{text}</a>' for text in texts)}


@pytest.mark.parametrize(
    ("files", "is_sure"),
    [
        ({}, True),
        (menu("Rates", "Next"), True),
        (menu("Rates", "1999"), False),
        ({"archive/terms.html": "", "archive/staff.html": ""}, False),
        ({"guide/menu.html": '<a href="../shop/pricing.html">Rates</a>'}, False),
    ],
    ids=["alone", "in a new menu", "known by several names", "among unlinked pages", "with two lost namesakes"],
)
def test_a_namesake_is_sure_only_if_it_looks_new(spidey, files, is_sure):
    write_files(spidey.folder / "site", files)
    assert check(spidey, [("../pricing.html", "prices")])["../pricing.html"] == ("archive/pricing.html", is_sure)


def test_a_title_that_few_of_the_links_have_is_not_sure(spidey):
    links = [("setup.html", "Installing the server"), ("setup.html", "First steps"), ("setup.html", "First steps")]
    assert check(spidey, links) == {"setup.html": ("guide/install.html", False)}


def test_a_title_is_compared_word_by_word(spidey):
    assert check(spidey, [("numbers.html", "C math")]) == {"numbers.html": None}


def test_a_page_of_the_same_title_in_another_section_is_not_sure(spidey):
    assert check(spidey, [("../api/server.html", "Installing the server")]) == {
        "../api/server.html": ("guide/install.html", False)
    }


def test_a_heading_with_a_word_in_between_is_another_one(spidey):
    write_files(spidey.folder, {"site/events.html": "<p id=using-screen-events><p id=key-bindings-explained>"})
    assert check(spidey, [("../events.html#using-events", "a"), ("../events.html#key-bindings", "b")]) == {
        "../events.html#using-events": ("events.html#using-screen-events", False),
        "../events.html#key-bindings": ("events.html#key-bindings-explained", True),
    }


def test_a_deleted_anchor_gets_no_sure_suggestion_of_another_subject(spidey):
    ids = ["option-S", "lock-objects", "envvar-LDFLAGS_NODIST"]
    write_files(spidey.folder, {"site/all.html": "".join(f"<p id={name}>" for name in ids)})
    links = [
        ("../all.html#option-s", "-s"),
        ("../all.html#rlock-objects", "RLock Objects"),
        ("../all.html#envvar-LDFLAGS", "flags"),
        ("../all.html#rate-limits", "Rate limits"),
        ("../api/#rate-limits", "Rate limits"),
    ]
    assert [is_sure for _, is_sure in check(spidey, links).values()] == [False] * 4


def test_an_anchor_that_may_have_moved_or_been_reworded_is_not_sure(spidey):
    write_files(spidey.folder, {"site/quota.html": "<p id=api-rate-limits>"})
    assert list(check(spidey, [("../quota.html#rate-limits", "x")]).values()) == [("quota.html#api-rate-limits", False)]


def test_one_anchor_in_common_and_two_slips_in_many_places_are_not_sure(spidey):
    write_files(spidey.folder, {"site/guide/concurrent.html": "<p id=thread-pools>"})
    links = [("concurrency.html", "Concurrent work"), ("concurrency.html", "»"), ("tips.html#thread-pools", "Tips")]
    assert set(check(spidey, links).values()) == {("guide/concurrent.html", False)}


def test_two_answers_that_fit_are_not_sure(spidey):
    write_files(spidey.folder, {"site/guide/instals.html": ""})
    assert check(spidey, [("instal.html", "here")])["instal.html"][1] is False


def test_a_served_site_gets_the_same_from_its_store(serve, spidey):
    site = serve({"/": page("/features/", "/Features", "/faetures/#x"), "/features/": "<p id=x>"})
    run = spidey.check(site.url(), "--crawl-id", "c")
    assert set(suggested(run, site.origin).values()) == {("/features/", True)}
    assert f"should be {site.url('/features/')} (a typo)" in run.out
    assert spidey.reporting("report", "c").report_bytes == run.report_bytes


def test_an_earlier_run_tells_of_a_move_in_changes_json_alone_and_it_is_not_forgotten(serve, spidey):
    site = serve({"/": page("/old", "/list"), "/old": "<p>Silk is strong.", "/list": page()})
    spidey.check(site.url(), "--keep", 1)
    site.routes |= {"/list": page("/new"), "/new": site.routes.pop("/old")}
    move = {"url": site.url("/new"), "reason": "the same content in an earlier run", "sure": True}
    for _ in range(3):
        run = spidey.check(site.url(), "--keep", 1, "--formats", "redirects")
        assert run.json("changes.json")["suggestions"] == {site.url("/old"): move}
        assert run.findings[0]["suggestion"] is None
        assert (run.folder / "_redirects").read_text().splitlines()[1:] == ["/old /new 301"]


def test_git_tells_of_a_rename(spidey):
    write_files(spidey.folder, {"README.md": "[x](docs/one.md#top)\n", "docs/one.md": "Silk is strong.\n"})
    commit = "git -c user.name=t -c user.email=t@site.test commit -qm x"
    steps = f"git init -q; git add .; {commit}; git mv docs/one.md docs/two.md; {commit}; git mv docs/two.md six.md"
    subprocess.run(steps, shell=True, check=True, cwd=spidey.folder)
    assert spidey("fix", ".", "--write").code == 0
    assert (spidey.folder / "README.md").read_text() == "[x](six.md#top)\n"


@pytest.mark.parametrize(
    ("end", "is_suggested"),
    [("/new", True), ("/", False), ("/login?next=/old", False), ("/de/old", False), ("/3.11/old", False)],
)
def test_a_permanent_redirect_is_replaced_unless_it_ends_at_a_gate(serve, spidey, end, is_suggested):
    site = serve({end: Reply("<title>End</title>"), "/": page("/old#top"), "/old": redirect(end)})
    write_files(spidey.folder, {"docs/index.md": "[](/old#top)"})
    run = spidey.reporting("audit", site.url(), "--crawl-id", "c")
    [notice] = [each for each in run.report["results"]["site-audit"] if "redirect" in each["kind"]]
    assert (notice["suggestion"] or {}).get("url") == (site.url(end) if is_suggested else None)
    assert spidey("fix", "--crawl-id", "c", "--sources", "docs", "--write").code == 0
    assert (spidey.folder / "docs/index.md").read_text() == f"[]({end if is_suggested else '/old'}#top)"


def test_another_version_or_language_is_no_move(spidey):
    write_files(spidey.folder, {"site/v2/changes.html": "", "site/en/privacy.html": ""})
    found = check(spidey, [("../v1/changes.html", "Changes"), ("../de/privacy.html", "Datenschutz")])
    assert [is_sure for _, is_sure in found.values()] == [False, False]


@pytest.mark.parametrize("witness", ["git", "an earlier run"])
def test_history_tells_a_deleted_page_from_its_twin(spidey, witness):
    write_files(spidey.folder, {"README.md": "[x](clean.md)", "clean.md": "One", "clear.md": "Many"})
    if witness == "git":
        steps = "git init -q; git add .; git -c user.name=t -c user.email=t@site.test commit -qm x; git rm -q clean.md"
        subprocess.run(steps, shell=True, check=True, cwd=spidey.folder)
    else:
        spidey.check(".")
        (spidey.folder / "clean.md").unlink()
    for _ in range(2):
        run = spidey("fix", ".", "--write")
        assert run.code == 3 and witness in run.err
    assert (spidey.folder / "README.md").read_text() == "[x](clean.md)"


@pytest.mark.parametrize(("own", "other"), [("?from=home", ""), ("", "?from=menu"), ("?from=home", "?from=menu")])
def test_an_earlier_run_tells_a_deleted_page_from_its_twin_whatever_their_queries(serve, spidey, own, other):
    deleted, twin = f"/clean{own}", f"/clear{other}"
    site = serve({"/": page(deleted, twin), deleted: "One", twin: "Many"})
    spidey.check(site.url())
    del site.routes[deleted]
    told = spidey.check(site.url()).out
    assert "should be" not in told and "an earlier run had both" in told


@pytest.mark.parametrize(
    ("link", "files"),
    [
        ("[Install on Linux](linux/install.md)", {"other/install.md": "# Install"}),
        ("[Install](linux/install.md)", {"windows/install.md": "# Install on Windows"}),
        ("![A](step-a.png)", {"step-b.png": ""}),
        ("[this](reader.md)", {"header.md": ""}),
        ("[this](a.md#get_user)", {"a.md": "# set_user"}),
        ("[this](a.md#async-client)", {"a.md": "# Sync client"}),
        ("[this](client.md)", {"clients.md": ""}),
        ("[Help](a.md#troubleshooting)", {"a.md": "# Printer", "b.md": "# Troubleshooting"}),
    ],
)
def test_a_sibling_of_what_was_deleted_is_not_sure(spidey, link, files):
    write_files(spidey.folder, files | {"README.md": link})
    [found] = suggested(spidey.check(".")).values()
    assert not (found and found[1])


def test_a_link_that_redirects_to_a_deleted_page_is_no_slip(serve, spidey):
    site = serve({"/": page("/old/usage", "/new/usage"), "/old/usage": redirect("/gone"), "/new/usage": ""})
    assert suggested(spidey.check(site.url()), site.origin) == {"/old/usage": ("/new/usage", False)}


def test_a_letter_that_is_dropped_in_many_places_is_sure(spidey):
    files = {"README.md": "[install](instalation.md) [setup notes](instalation.md)", "installation.md": "# Setup"}
    write_files(spidey.folder, files)
    assert suggested(spidey.check("."), f"{spidey.folder.as_uri()}/") == {"instalation.md": ("installation.md", True)}


def test_an_earlier_run_tells_a_deleted_section_from_a_moved_one_in_all_but_report_json(spidey):
    write_files(spidey.folder, {"README.md": "[x](a.md#paper-jams)", "a.md": "# Paper jams", "b.md": "# Paper jams"})
    spidey.check(".")
    write_files(spidey.folder, {"a.md": "# Printer"})
    for _ in range(2):
        run = spidey.check(".", "--formats", "github,sarif")
        assert run.findings[0]["suggestion"]["sure"]
        assert "should be" not in run.out and run.out.count("but an earlier run had both") == 2
        assert '"fixes"' not in (run.folder / "report.sarif").read_text()


@pytest.mark.parametrize("is_twin", [False, True])
def test_a_folder_that_was_renamed_takes_its_pages_along(spidey, is_twin):
    links = "[a](guide/setup.md) [b](guide/setup.md) [c](guide/usage.md) [d](guide/)"
    links += " [e](manual/setup.md)" * is_twin
    files = {"manual/README.md": "[s](setup.md) [t](setup.md)", "manual/setup.md": "", "manual/usage.md": ""}
    write_files(spidey.folder, files | {"README.md": links})
    found = suggested(spidey.check("."), f"{spidey.folder.as_uri()}/")
    assert found["guide/setup.md"] == ("manual/setup.md", not is_twin)
    assert found["guide/"] == (None if is_twin else ("manual/README.md", True))


def test_a_generators_unresolved_links_are_to_one_page(spidey):
    files = dict.fromkeys(("site/a/index.html", "site/b/index.html"), '<a href="limits.md">see there</a>')
    write_files(spidey.folder, files | {"site/index.html": "Home", "site/http/limits/index.html": ""})
    assert [each["suggestion"]["sure"] for each in spidey.check("./site").findings] == [True, True]


def test_a_moved_page_that_has_the_old_menu_is_no_twin_of_itself(spidey):
    old_menu = '<a href="/limits/">Quotas</a>'
    write_files(spidey.folder, {"site/index.html": old_menu, "site/http/limits/index.html": f'{old_menu}<a href="#">'})
    assert spidey.check("./site").findings[0]["suggestion"]["sure"]
