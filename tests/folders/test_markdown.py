"""Markdown is checked as GitHub shows it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.readers.documents import Part
from spidey_project.readers.registry import read_document
from tests.site import Reply, page
from tests.support import ROOT, places, write_files

SITE = "https://site.test/"


def read(text):
    parts = Part.LINKS | Part.REFERENCES | Part.ANCHORS | Part.MORE_LINKS
    return read_document(text.encode(), SITE, "text/markdown", parts)


def lines_of(text):
    return {each.url.removeprefix(SITE): each.line for each in read(text).references}


def test_every_kind_of_link_is_found_on_its_line():
    text = """---
link: "[no](front-matter)"
---
A `code span over
two lines` and [inline](a), ![image](b)
[![badge](c)](d) <https://site.test/e> and https://site.test/f.

| x |
|---|
| [cell](g) |

> - [reference][ref] and a note[^1]
>   <img
>   src="h">

<details>
<a href="i">raw</a>
</details>

A <title> tag, README.md and `[no](code)`. <!-- [no](comment) -->

    [no](indented)

```html
<a href="fenced">
```

[ref]: j
[unused]: k
[^1]: Word

[last](<l m>)
"""
    expected = {"a": 5, "b": 5, "c": 6, "d": 6, "e": 6, "f": 6, "g": 10, "j": 12, "h": 13, "i": 17, "l%20m": 32}
    assert lines_of(text) == expected


BLOCKS = [
    "LINK",
    "# LINK",
    "text  \nLINK",
    "`a\nb` LINK",
    "- a\n\n  - LINK",
    "> a\n> LINK",
    "```\na\nb\n```\nLINK",
    "<div>\n\nLINK\n\n</div>",
    "a | b\n--|--\nc | LINK",
    '[a](#x "two\nlines") LINK',
    "![two\nlines](#x) LINK",
    "a&#10;b\n\n---\nLINK",
    "Title LINK\n===",
]


@given(st.lists(st.sampled_from(BLOCKS)), st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_link_keeps_its_line_whatever_stands_above_it(blocks, ending):
    text = "\n\n".join(block.replace("LINK", f"[x](link-{number})") for number, block in enumerate(blocks))
    found = lines_of(text.replace("\n", ending))
    for number in range(len(blocks)):
        assert found[f"link-{number}"] == text.partition(f"(link-{number})")[0].count("\n") + 1


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("# Hello, World!\n# Hello, World!\n# hello-world-1", ["hello-world", "hello-world-1", "hello-world-1-1"]),
        ("## The `--fail_on` *flag* & [more](x)", ["the---fail_on-flag--more"]),
        ("Größe und Вес\n---", ["größe-und-вес"]),
        ("Set\next\n===", ["setext"]),
        ("# 🎉 1.2.0 (2026)", ["-120-2026"]),
        ("<h2 align=center>Raw</h2>\n\n<a name=Old></a>", ["Old", "raw"]),
        ("```\n# no\n```", []),
        ("# 👩\u200d💻 Work", ["\u200d-work"]),
    ],
)
def test_headings_get_githubs_anchors(text, anchors):
    assert read(text).anchors == anchors


def test_links_resolve_as_on_github(spidey):
    good = ["docs", "docs/", "/docs/a.md#Set-up", "docs/a.md?plain=1#L3", "tool.py#L9", "#title", "other/b.md#b"]
    bad = ["docs/a", "about", "Docs/a.md", "docs/a.md#setup", "#none", "../outside.md", "../README.md", "file:///x"]
    bad.append("docs\\a.md")
    files = {
        "outside.md": "",
        "repo/README.md": "".join(f"[x]({href})\n" for href in good + bad) + "# Title",
        "repo/docs/a.md": "# Set up\n[up](../README.md#title) [top](/tool.py)\n[out](../../outside.md)",
        "repo/other/b.md": "# B\n[not among the arguments](gone.md)",
        "repo/about.html": "",
        "repo/tool.py": "",
    }
    write_files(spidey.folder, files)
    run = spidey.check("repo/README.md", "repo/docs/", "--root-dir", "repo")
    expected = [("repo/README.md", len(good) + number) for number in range(1, len(bad) + 1)] + [("repo/docs/a.md", 3)]
    assert sorted(place[:2] for place in places(run)) == expected


def test_a_pull_requests_template_may_lead_to_the_repositorys_own_pages(spidey):
    links = "[Rules](../blob/main/RULES.md)\n[Gone](gone.md)"
    write_files(spidey.folder, {".github/pull_request_template.md": links, "docs/a.md": links})
    found = sorted(place[:2] for place in places(spidey.check(".")))
    assert found == [(".github/pull_request_template.md", 2), ("docs/a.md", 1), ("docs/a.md", 2)]


def test_markdown_from_the_network_is_only_text(serve, spidey):
    site = serve({"/": page("a.md#x"), "/a.md": Reply("[x](gone)", content_type="text/markdown")})
    assert spidey.check(site.url()).findings == []


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("$$ f[n](x) $$ and $g[n](y)$\n\n$$\nh[n](z)\n$$", []),
        ("[$http](a.md) and [state$](b.md)", ["a.md", "b.md"]),
        ("From $5, see [prices](a.md), or US$ 6", ["a.md"]),
        ("US$5 [x](a) US$6 [y](b) US$7 [z](c) US$8", ["a", "b", "c"]),
        ("[$ref][] or [$id][]\n\n[$ref]: a\n[$id]: b", ["a", "b"]),
        ("Is $f[n](0.5)$? See [the sum of $a[i]$](a)", ["a"]),
        ("From US$5, see [prices](a), to US$6", ["a"]),
        (
            "See https://site.test/a/__init__.py, (https://site.test/b_(c)) and **https://site.test/d**.",
            ["a/__init__.py", "b_(c)", "d"],
        ),
        ("|https://site.test/a|b|\n|-|-|\n\n[https://site.test/shown](c) `https://site.test/code`", ["a", "c"]),
        ("Text\n\n---\n[a](a)\n---\n", ["a"]),
    ],
)
def test_what_is_a_link(text, links):
    assert list(lines_of(text)) == links


def test_a_reference_with_no_definition_is_a_finding(spidey):
    text = """[price]: a.md

[the list][prices], [`code`][] and [fine][PRICE]
[x], a[i][j], `[a][b]`, f(x)[0][1], see [1][2], [a-z][0-9], \\[not][one], [BUG][API]

- [ ] [x] a task"""
    write_files(spidey.folder, {"a.md": text})
    run = spidey.check("a.md")
    assert [finding["url"] for finding in run.findings] == ["[prices]", "[`code`]"]
    assert (run.code, places(run)) == (3, [("a.md", 3, "undefined-reference")] * 2)


def test_a_folders_anchors_are_its_readmes(spidey):
    files = {
        "a.md": "[a](docs#set-up)\n[b](docs/#faq)\n[c](src#x)\n[d](docs#readme)",
        "docs/README.md": "# Set up",
        "src/a.py": "",
    }
    write_files(spidey.folder, files)
    assert places(spidey.check("a.md")) == [("a.md", 2, "missing-anchor"), ("a.md", 3, "missing-anchor")]


def test_mdx_is_read(spidey):
    text = """import Tabs from "https://site.test/tabs.js";

# Set up {#start}

{/* [no](comment.md) */}
<Tabs>
    <Tab>
    [in a tab](gone.md) and [up](#start)
    </Tab>
    <img src={logo} /> <a href="lost.md">raw</a>
</Tabs>

```md
[no](code.md)
```

## Go on {/* #next */}

[down](#next)"""
    write_files(spidey.folder, {"b.mdx": text})
    for path in ("b.mdx", "."):
        assert places(spidey.check(path)) == [("b.mdx", 8, "not-found"), ("b.mdx", 10, "not-found")]


def test_the_links_of_this_project_are_whole(spidey):
    run = spidey.check(
        ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "docs", "--root-dir", ROOT, "--no-check-external"
    )
    assert run.findings == []
    assert len(run.report["pages"]) > 10
