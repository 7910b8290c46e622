"""A folder is checked as it will be served: under its base URL, and by its host's rules."""

import json

import pytest

from tests.site import page
from tests.support import places, write_files

BASE = ("--base-url", "https://docs.site.test/v2/", "--no-check-external")


def home(*links):
    return "\n".join(f'<a href="{link}">x</a>' for link in links)


def test_a_relative_link_that_leaves_the_base_is_broken_or_named(spidey):
    links = ("/guide/", "../../logo.png", "/pricing", "https://docs.site.test/blog/", "/v2/guide/", "guide/")
    write_files(spidey.folder, {"s/index.html": home(*links), "s/guide/index.html": "", "s/logo.png": ""})
    run = spidey.check("./s", *BASE)
    assert (run.code, places(run)) == (3, [("s/index.html", 1, "outside-base"), ("s/index.html", 2, "outside-base")])
    [warning] = run.json("run.json")["warnings"]
    assert (warning["kind"], ": https://docs.site.test/pricing;" in warning["message"]) == ("outside-base", True)
    assert spidey.check("./s", *BASE, "--exclude", "test/(guide|logo|pricing)", "--strict").code == 0


def test_a_build_that_says_where_it_will_live_needs_no_base_url(spidey):
    index = '<link rel=canonical href="https://docs.site.test/v2/">'
    write_files(spidey.folder, {"s/index.html": index, "s/404.html": home("/v2/a.html", "/a.html"), "s/a.html": ""})
    assert places(spidey.check("./s", "--no-check-external")) == [("s/404.html", 2, "outside-base")]


@pytest.mark.parametrize("path", ["/en/", "/home/"])
def test_a_canonical_that_names_another_page_is_no_base(spidey, path):
    index = f'<link rel=canonical href="https://docs.site.test{path}">' + home("/en/", "/gone")
    write_files(spidey.folder, {"s/index.html": index, "s/en/index.html": home("/en/")})
    assert places(spidey.check("./s", "--no-check-external")) == [("s/index.html", 2, "not-found")]


def test_a_private_link_on_a_public_site_is_broken_with_no_request(serve, spidey):
    local = serve({"/": page()})
    write_files(spidey.folder, {"s/index.html": home(local.url(), f"http://localhost:{local.port}/")})
    run = spidey.check("./s", "--base-url", "https://docs.site.test/")
    assert ([kind for _, _, kind in places(run)], run.skipped, local.hits) == (["private-address"] * 2, {}, [])
    assert spidey.check("./s", "--base-url", "https://docs.site.test/", "--allow-private").code == 0
    assert spidey.check("./s", "--base-url", "http://localhost:1/").code == 0


RULES = [("/blog/*", "/news/:splat"), ("/2024/:slug", "/news/:slug"), ("/old", "/news/a"), ("/dead", "/nowhere")]
RULE_FILES = {
    "s/_redirects": "# Moves\n\n" + "".join(f"{old}\t {new}  301\n" for old, new in RULES),
    "netlify.toml": '[build]\npublish = "s"\n'
    + "".join(f'[[redirects]]\nfrom = "{a}"\nto = "{b}"\n' for a, b in RULES),
    "vercel.json": json.dumps(
        {"redirects": [{"source": old.replace("*", ":splat*"), "destination": new} for old, new in RULES]}, indent=1
    ),
}


@pytest.mark.parametrize("name", RULE_FILES)
def test_the_hosts_redirects_apply(spidey, name):
    links = ("/blog/a", "/2024/a", "/old/", "/blog/a#top-story", "/blog/b", "/blog/a#lost", "/blogs")
    files = {"s/index.html": home(*links), "s/news/a.html": "<p id=top-story>", name: RULE_FILES[name]}
    write_files(spidey.folder, files)
    run = spidey.check("./s")
    line = RULE_FILES[name].partition("/nowhere")[0].count("\n") + 1
    broken = [("s/index.html", 5, "not-found"), ("s/index.html", 6, "missing-anchor"), ("s/index.html", 7, "not-found")]
    assert places(run) == [*broken, (name, line, "not-found")]


@pytest.mark.parametrize(
    ("rule", "link", "kind"),
    [
        ("/a.html /gone/:splat\n/a /gone/:splat", "/a", None),
        ("/b/:name /gone/:name 301!\n/gone/* /gone/:splat 404", "/b/c", "not-found"),
        ("/a.html /a 301!", "/a", None),
        ("/x/* /b/:splat 200", "/x/c", None),
        ("/x/* /.netlify/functions/x 200", "/x/y", None),
        ("/store id=:id /b/:id", "/store?id=c", None),
        ("/x /a 410", "/x", "not-found"),
        ("/x/* /y/:splat\n/y/* /x/:splat", "/x/1", "redirect-loop"),
        ("/x https://other.test/ 302", "/x", None),
        ("/caf%C3%A9/* /b/:splat", "/café/c", None),
    ],
)
def test_a_rule_does_what_its_host_would(spidey, rule, link, kind):
    write_files(spidey.folder, {"s/p/index.html": home(link), "s/a.html": "", "s/b/c.html": "", "s/_redirects": rule})
    found = [finding for finding in spidey.check("./s", "--no-check-external").findings if finding["referrers"]]
    assert [finding["kind"] for finding in found] == [kind] * bool(kind)


def test_a_catch_all_rewrite_hides_no_link_in_silence(spidey):
    write_files(spidey.folder, {"s/index.html": home("/route#part"), "s/_redirects": "/* /index.html 200"})
    run = spidey.check("./s")
    assert (run.code, run.warnings, "s/route" in run.out) == (0, ["catch-all"], True)


def test_rules_for_another_folder_do_not_apply_and_damaged_ones_fail(spidey):
    write_files(spidey.folder, {"other/index.html": "Home", "netlify.toml": RULE_FILES["netlify.toml"]})
    assert spidey.check("./other").findings == []
    write_files(spidey.folder, {"vercel.json": "{"})
    run = spidey.check("./other")
    assert (run.code, "Not read: vercel.json: its rules can't be read" in run.out) == (3, True)
