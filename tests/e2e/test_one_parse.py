"""The findings, the tables, the text and the mirror see a page as a browser does, and so alike."""

import csv
import json

import pytest

from tests.site import Reply


def read(spidey, site):
    """Give the run, and the home page's row in pages.csv and in pages.jsonl."""
    run = spidey.reporting("audit", site.url(), "--processors", "page-text", "--mirror-dir", "copy")
    with (run.folder / "pages.csv").open(encoding="utf-8-sig") as table:
        return run, next(csv.DictReader(table)), json.loads((run.folder / "pages.jsonl").read_text().split("\n")[0])


@pytest.mark.parametrize("around", ["template", "svg"])
def test_a_base_that_browsers_ignore_changes_no_link(serve, spidey, around):
    home = f'<a href="ok.html">ok</a><{around}><base href="/other/"/></{around}>'
    run, _, text = read(spidey, site := serve({"/": home, "/ok.html": "Fine"}))
    assert (run.findings, text["markdown"].strip()) == ([], f"[ok]({site.url('/ok.html')})")
    assert '<a href="ok.html">' in (spidey.folder / "copy/index.html").read_text()


def test_a_declarative_shadow_root_is_read_and_no_other_template(serve, spidey):
    inert = "<template><a href=/unused>hidden</a></template>"
    site = serve({"/": f"<div><template shadowrootmode=open><a href=/gone>shown</a>{inert}</template></div>{inert}"})
    run, row, text = read(spidey, site)
    assert [finding["url"] for finding in run.findings] == [site.url("/gone")]
    assert (row["outlinks"], row["words"], text["text"]) == ("1", "1", "shown")
    assert text["markdown"].strip() == f"[shown]({site.url('/gone')})"


@pytest.mark.parametrize(
    ("home", "is_indexable"),
    [
        (Reply("Moving", headers={"Refresh": "0;url=/new"}), "false"),
        (Reply("<meta http-equiv=refresh content='0;url=/new'>Moving"), "false"),
        (Reply("<noscript><meta http-equiv=refresh content='0;url=/new'></noscript>Staying"), "true"),
        (Reply("Staying", headers={"Refresh": "60;url=/"}), "true"),
    ],
)
def test_a_page_that_sends_every_visitor_on_is_not_indexable(serve, spidey, home, is_indexable):
    assert read(spidey, serve({"/": home, "/new": "New"}))[1]["indexable"] == is_indexable


def test_an_icon_and_an_empty_image_add_nothing(serve, spidey):
    _, row, text = read(spidey, serve({"/": "<h1>Docs<svg><title>link icon</title></svg></h1><img src='' alt=Map>"}))
    assert (row["h1"], text["markdown"].split()) == ("Docs", ["#", "Docs", "Map"])
