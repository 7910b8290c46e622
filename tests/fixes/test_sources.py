"""Each place gets its line in the sources, or none. The built pages are as MkDocs, Sphinx and Hugo write them."""

import pytest

from tests.site import page
from tests.support import write_files


def sources(run):
    places = (each for finding in run.findings for each in finding["referrers"])
    ordered = sorted(places, key=lambda each: (each["page"], each["line"], each["column"]))
    return [each["source"] and f"{each['source']['file']}:{each['source']['line']}" for each in ordered]


def check(spidey, files, *options):
    write_files(spidey.folder, {"site/index.html": "Home", "docs/index.md": "Home"} | files)
    return spidey.check("./site", "--sources", "docs", "--no-check-external", *options)


@pytest.mark.parametrize(
    ("name", "source", "built", "lines"),
    [
        ("guide.md", "# G\n\n[a](index.md#nope)", '<a href="../#nope">a</a>', [3]),
        (
            "guide.md",
            "```\n[a](x.md)\n```\n`[a](x.md)` <!-- [a](x.md) -->\n\n    [a](x.md)\n\n[a](x.md)",
            '<a href="x.md">a</a>',
            [8],
        ),
        ("guide.md", "[a][X] [b][x]\n\n[x]:\n  gone.md", '<a href="gone.md">a</a> <a href="gone.md">b</a>', [4, 4]),
        (
            "guide.md",
            "[a](x.md)\n[b](x.md)\n[a](x.md)",
            '<a href="x.md">a</a><a href="x.md">b</a><a href="x.md">a</a>',
            [1, 2, 3],
        ),
        ("guide.md", "!!! note\n\n    ```\n    [a](x.md)\n\n    ```\n    [a](x.md)", '<a href="x.md">a</a>', [7]),
        ("guide.md", '---\nx: "[a](x)"\n---\n[a]({{< ref "index.md#nope" >}})', '<a href="/#nope">a</a>', [4]),
        ("guide.md", "\ufeffé\r\n\r\n![](<my cat.png>)", '<img src="my%20cat.png">', [3]),
        (
            "guide.md",
            '<div markdown>\n[a](x.md)\n<img src="y.png">\n</div>',
            '<a href="x.md">a</a><img src="y.png">',
            [2, 3],
        ),
        ("guide.md", '\n{{< figure src="x.png" >}}', '<img src="x.png">', [2]),
        ("guide.mdx", "import A from 'a'\n\n<Tab>\n\n    [a](x.md)\n\n</Tab>", '<a href="x.md">a</a>', [5]),
        ("guide.rst", "::\n\n  `a <x.html>`_\n\n.. `a <x.html>`_\n\n`a\n<x.html>`_", '<a href="x.html">a</a>', [8]),
        ("guide.rst", "Silk_ and Silk_\n\n.. _Silk: x.html", '<a href="x.html">Silk</a>' * 2, [3, 3]),
        ("guide.rst", "`c <A_>`_ B_\n\n.. _A: x\n.. _B: x", '<a href="x">c</a><a href="x">B</a>', [3, 4]),
        ("guide.md", "[a](../x)", '<a href="../x">a</a><a href="../../x">a</a>', [1, None]),
        ("guide/index.rst", "\n.. image:: x.png", '<img src="guide/x.png">', [2]),
        # One of the two came from elsewhere, such as a docstring.
        ("guide.md", "[a](x.md)", '<a href="x.md">a</a>' * 2, [None, None]),
        ("other.md", "[b](/x)", '<a href="/x">a</a>', [None]),
    ],
)
def test_the_line_in_a_pages_own_file(spidey, name, source, built, lines):
    run = check(spidey, {f"docs/{name}": source, "site/guide/index.html": built})
    assert sources(run) == [line and f"docs/{name}:{line}" for line in lines]


def test_a_template_and_a_navigation_are_one_place_each(spidey):
    footer = '<a href="/legal/">Legal</a><a href="../gone.md">Gone</a><a href="../gone.md">Lost</a>'
    files = {f"site/p{number}/index.html": footer for number in range(30)}
    files |= {f"docs/p{number}.md": "Text" for number in range(30)}
    files["docs/theme/footer.html"] = '{# <a href="/legal/">Legal</a> #}\n<a href="{{ "legal/" | relURL }}">Legal</a>'
    files["docs/mkdocs.yml"] = "nav:\n  # - Gone: gone.md\n  - Gone: gone.md\n  - Lost: 'gone.md'\n"
    run = check(spidey, files, "--formats", "markdown,junit")
    assert sources(run) == ["docs/theme/footer.html:2", "docs/mkdocs.yml:3", "docs/mkdocs.yml:4"] * 30
    lines = run.out.partition("\n\n")[0].splitlines()
    assert sorted(line.split()[0] for line in lines) == [
        "docs/mkdocs.yml:3:11:",
        "docs/mkdocs.yml:4:12:",
        "docs/theme/footer.html:2:14:",
    ]
    assert all("on 30 pages" in line for line in lines)
    for report in ("report.md", "report.junit.xml"):
        assert (run.folder / report).read_text().count("on 30 pages") == 3


def test_two_templates_that_could_have_made_it_give_none(spidey):
    link = '<a href="/x">a</a>{{ x }}'
    assert sources(check(spidey, {"site/a.html": link, "docs/list.html": link, "docs/single.html": link})) == [None]


def test_translations_versions_and_included_files(spidey):
    files = {f"site/{folder}guide/index.html": '<a href="/x">a</a>' for folder in ("", "de/", "v1/")}
    files |= {"docs/guide.md": "[a](/x)", "docs/guide.de.md": "\n[a](/x)"}
    files |= {"site/one/index.html": '<a href="/y">b</a>', "docs/one.md": '--8<-- "two.md"'}
    files |= {"site/two/index.html": '<a href="/y">b</a>', "docs/two.md": "[b](/y)"}
    expected = ["docs/guide.de.md:2", "docs/guide.md:1", "docs/two.md:1", "docs/two.md:1", None]
    assert sources(check(spidey, files)) == expected


def test_a_served_site_and_a_later_report(serve, spidey):
    site = serve({"/v2/": page("guide/"), "/v2/guide/": '<a href="../#nope">a</a>'})
    write_files(spidey.folder, {"docs/index.md": "", "docs/guide.md": "\n[a](index.md#nope)"})
    assert sources(spidey.check(site.url("/v2/"), "--crawl-id", "c")) == [None]
    run = spidey.reporting("report", "c", "--sources", "docs")
    assert sources(run) == ["docs/guide.md:2"]
    assert run.out.startswith("docs/guide.md:2:5: ") and "written index.md#nope" in run.out
    spidey("report", "c", "--sources", "dosc").assert_one_line(2, "dosc")


def test_a_place_has_its_href_column_and_element(spidey):
    head = '<meta property="og:image" content="/a.png"><link rel=stylesheet href=s.css>'
    files = {
        "index.html": f'{head}\né <a href="./x#y">x</a>' + "<img src=b.png>" * 13,
        "s.css": "a {}\nb { c: url(c.png) }",
    }
    files |= {"a.md": "- é [x](./d.md) <img src=e.png>", "b.mdx": "<A>\n    <B c={1}>[x](f.md)</B>\n</A>"}
    write_files(spidey.folder, files)
    run = spidey.check(".")
    firsts = [finding["referrers"][0] for finding in run.findings]
    assert {each["href"]: (each["line"], each["column"], each["element"]) for each in firsts} == {
        "/a.png": (1, 1, "og:image"),
        "./x#y": (2, 3, None),
        "b.png": (2, 24, "img"),
        "c.png": (2, 8, "url()"),
        "./d.md": (1, 5, None),
        "e.png": (1, 17, "img"),
        "f.md": (2, 14, None),
    }
    assert "index.html:2:24: b.png <img> - broken (not-found, 404) 13 times\n" in run.out


def test_a_slug_outranks_the_files_name(spidey):
    files = {f"site/posts/{name}/index.html": '<a href="/x">a</a>' for name in ("beta", "gamma")}
    files |= {
        "docs/posts/a.md": "---\nslug: beta\n---\n[a](/x)",
        "docs/posts/beta.md": "+++\nslug = 'gamma'\n+++\n\n[a](/x)",
    }
    assert sources(check(spidey, files)) == ["docs/posts/a.md:4", "docs/posts/beta.md:5"]
