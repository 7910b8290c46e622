"""`spidey fix` changes the links' own bytes, and nothing else."""

import os
import pty
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spidey_project.fixes.sources.markdown import markdown_links
from tests.site import page, redirect
from tests.support import SPIDEY, environment, write_files

TARGETS = {"site/index.html": "Home", "site/guide/install.html": "<p id=on-linux>", "site/manual/index.html": ""}


def fix(spidey, *options):
    return spidey("fix", "./site", "--no-check-external", *options)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("Install.html?a=1&amp;b=2#on-linux", "install.html?a=1&amp;b=2#on-linux"),
        ("./instal.html", "./install.html"),
        ("instal", "install"),
        ("/guide/instal.html", "/guide/install.html"),
        ("https://site.test/guide/instal.html", "https://site.test/guide/install.html"),
        ("../manaul/", "../manual/"),
        ("../manaul/index.html", "../manual/index.html"),
        ("manual/", "../manual/"),
        ("install.html#On-Linux", "install.html#on-linux"),
        ("Install.html#on-linxu", "install.html#on-linux"),
        ("me@site.test", "mailto:me@site.test"),
        ("htps://shop.test/a?b#c", "https://shop.test/a?b#c"),
        ("www.shop.test/a#c", "https://www.shop.test/a#c"),
    ],
)
def test_a_link_keeps_its_style(spidey, wrong, right):
    text = '<!-- <a href="{0}"> --><pre>&lt;a href="{0}"></pre><a href="{1}">x</a>'
    write_files(spidey.folder, TARGETS | {"site/guide/a.html": text.format(wrong, wrong)})
    assert fix(spidey, "--write", "--base-url", "https://site.test/").code == 0
    assert (spidey.folder / "site/guide/a.html").read_text() == text.format(wrong, right)
    again = fix(spidey, "--base-url", "https://site.test/")
    assert (again.code, again.out, again.err) == (0, "", "Nothing to mend.\n")


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_the_diff_and_the_write_keep_every_other_byte(spidey_process, encoding, line_end):
    text = "# Café\n\n```\n[a](Guide.md)\n```\nVoilà [a]({0}) [b][c]\n\n[c]: <{0}> 'é'".replace("\n", line_end)
    names = ['my "file".md', "a b.md"]
    for how in ("apply", "write"):
        write_files(
            spidey_process.folder, {"guide.md": ""} | dict.fromkeys(names, text.format("Guide.md").encode(encoding))
        )
        (spidey_process.folder / names[0]).chmod(0o750)
        process = spidey_process.start("fix", ".", *["--write"] * (how == "write"), text=False)
        diff = process.communicate()[0]
        assert process.returncode == (0 if how == "write" else 3)
        if how == "apply":
            subprocess.run(["git", "apply"], input=diff, cwd=spidey_process.folder, check=True)
        for name in names:
            assert (spidey_process.folder / name).read_bytes() == text.format("guide.md").encode(encoding)
    assert (spidey_process.folder / names[0]).stat().st_mode & 0o777 == 0o750


def test_sources_are_mended_as_their_generator_reads_them_and_the_build_is_left_alone(spidey):
    built = '<a href="instal.md#top">a</a><a href="../../#Set-Up">b</a><img src="../img/Cat.png">'
    built += '<a href="../../Faq.md">FAQ</a>'
    files = {"site/index.html": "<p id=set-up>", "site/guide/a/index.html": built, "site/guide/install/index.html": ""}
    files |= {"site/faq/index.html": "", "site/img/cat.png": "", "docs/img/cat.png": "", "docs/faq.md": ""}
    files |= {"docs/index.md": "", "docs/guide/install.md": "", "mkdocs.yml": "nav:\n- FAQ: Faq.md\n"}
    files["docs/guide/a.md"] = "[a](instal.md#top) [b](../index.md#Set-Up) ![](../img/Cat.png)"
    write_files(spidey.folder, files)
    assert fix(spidey, "--sources", ".", "--write").code == 0
    assert (
        spidey.folder / "docs/guide/a.md"
    ).read_text() == "[a](install.md#top) [b](../index.md#set-up) ![](../img/cat.png)"
    assert (spidey.folder / "mkdocs.yml").read_text() == "nav:\n- FAQ: faq.md\n"
    assert (spidey.folder / "site/guide/a/index.html").read_text() == built


def test_one_fix_mends_all_that_it_can(spidey):
    built = '<a href="index.md">Home</a><img src="img/cat.png"><img src="dgo.png">' + '<a href="/Faq/">FAQ</a>' * 2
    files = {
        "site/index.html": "Home",
        "site/guide/a/index.html": built,
        "site/img/cat.png": "",
        "docs/img/cat.png": "",
    }
    files |= {"site/faq/index.html": '<a href="/Faq/">FAQ</a><img src="/Img/cat.png" srcset="/Img/cat.png 2x">'}
    files |= {"mkdocs.yml": "", "docs/index.md": "", "docs/guide/dog.png": ""}
    texts = {
        "docs/guide/a.md": (
            "[Home]({}) ![]({}) ![]({}) [FAQ]({})",
            "index.md img/cat.png dgo.png /Faq/",
            "../index.md ../img/cat.png dog.png /faq/",
        ),
        "theme/footer.html": ('<a href="{}">FAQ</a>', "/Faq/", "/faq/"),
        "docs/faq.html": ('<img src="{0}" srcset="{0} 2x">', "/Img/cat.png", "/img/cat.png"),
    }
    write_files(spidey.folder, files | {name: text.format(*wrong.split()) for name, (text, wrong, _) in texts.items()})
    run = fix(spidey, "--sources", ".", "--write")
    assert {name: (spidey.folder / name).read_text() for name in texts} == {
        name: text.format(*right.split()) for name, (text, _, right) in texts.items()
    }
    assert run.code == 0


def test_a_stored_crawl_mends_all_but_a_file_that_has_changed(serve, spidey):
    link = '<a href="/Features/">x</a>'
    site = serve({"/": page("/a/", "/b/", "/features/"), "/a/": link, "/b/": link, "/features/": ""})
    write_files(spidey.folder, {"docs/a.md": "[x](/Features/)", "docs/b.md": "[x](/Features/)"})
    spidey.check(site.url(), "--crawl-id", "c")
    write_files(spidey.folder, {"docs/b.md": "New. [x](/Features/)"})
    site.hits.clear()
    run = spidey("fix", "--crawl-id", "c", "--sources", "docs", "--write")
    assert (run.code, site.hits) == (3, []) and "Skipped docs/b.md" in run.err
    assert [(spidey.folder / "docs" / name).read_text() for name in ("a.md", "b.md")] == [
        "[x](/features/)",
        "New. [x](/Features/)",
    ]
    spidey("fix", "--crawl-id", "c").assert_one_line(2, "--sources")


def test_ask_goes_through_the_unsure_ones(spidey_process):
    write_files(spidey_process.folder, {"README.md": "[a](fqa.md) [b](aip.md)", "faq.md": "", "api.md": ""})
    spidey_process("fix", ".", "--ask").assert_one_line(2, "terminal")
    assert spidey_process("fix", ".").out == ""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"what?\ny\n\n")
    run = spidey_process("fix", ".", "--ask", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert run.code == 3 and "README.md:1:5: fqa.md -> faq.md" in run.err
    assert (spidey_process.folder / "README.md").read_text() == "[a](faq.md) [b](aip.md)"


def test_spidey_toml_is_read_and_leaks_nothing(serve, spidey):
    write_files(spidey.folder, TARGETS | {"spidey.toml": 'path = "site"'})
    assert spidey.check().out.startswith("Options from spidey.toml\n3 HTML pages")
    assert spidey("fix").err == "Options from spidey.toml\nNothing to mend.\n"
    spidey("check", "--config", "").assert_one_line(2, "url")
    site = serve({"/": "Home"})
    for secret in ('url = "https://other.test/"\nheader = "A: secret"', 'login_field = "a=env:HOME"'):
        write_files(spidey.folder, {"spidey.toml": secret})
        spidey("check", site.url()).assert_one_line(2, "--config spidey.toml")
    assert site.hits == []


PIECES = [
    "é😀 ",
    "\n",
    "\r\n",
    "\n\n",
    "`",
    "```",
    "> ",
    "- ",
    "[a](x.md)",
    "![](y.png)",
    "[b][r]",
    "\n\n[r]: z.md\n",
    "<a href=w>",
    "!!! a\n    ",
    "{{ a }}",
    "[",
    "](",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans())
def test_a_links_span_holds_its_address(text, is_mdx):
    for link in markdown_links(text, is_mdx=is_mdx):
        assert text[link.start : link.end] == link.href


@pytest.mark.parametrize("before", ['{{< new-in "0.9" >}} ', "{{ page.title }} ", "{{% badge %}}"])
def test_a_line_that_begins_with_an_expression_is_no_code(before):
    text = f"{before}See [a](a.md).\n\n    {before}[code](b.md)\n"
    assert [link.href for link in markdown_links(text)] == ["a.md"]


def test_a_served_link_keeps_its_own_query(serve, spidey):
    links = {"/Search?q=a": "/search?q=a", "/old/report?year=1": "/new/report?year=1", "/Logo.png?v=2": "/logo.png?v=2"}
    working = ["/search", "/new/report?year=9", "/logo.png?v=3"]
    site = serve({"/": page(*links, *working), **dict.fromkeys(working, "")})
    write_files(spidey.folder, {"docs/index.md": " ".join(f"[]({link})" for link in links)})
    assert spidey("fix", site.url(), "--sources", "docs", "--write").code == 0
    assert (spidey.folder / "docs/index.md").read_text() == " ".join(f"[]({link})" for link in links.values())


def test_a_file_is_not_mended_for_a_symbolic_link_to_it(spidey):
    write_files(spidey.folder, {"README.md": "[Guide](docs/guide.md)", "docs/guide.md": "# Guide"})
    (spidey.folder / "docs/index.md").symlink_to("../README.md")
    run = spidey("fix", ".", "--write")
    assert (run.code, (spidey.folder / "README.md").read_text()) == (3, "[Guide](docs/guide.md)")
    assert "1 sure suggestion to edit by hand" in run.err


@pytest.mark.parametrize(("works_elsewhere", "href"), [(True, "../help/"), (False, "../../help/")])
def test_a_template_is_mended_only_if_no_page_needs_it_as_it_is(spidey, works_elsewhere, href):
    link = '<a href="../help/">Help</a>'
    files = {"site/index.html": "Home", "site/g/help/index.html": "", "site/g/x/c/index.html": link}
    write_files(spidey.folder, files | {"site/g/a/index.html": link * works_elsewhere, "theme/main.html": link})
    assert fix(spidey, "--sources", "theme", "--write").code == (3 if works_elsewhere else 0)
    assert (spidey.folder / "theme/main.html").read_text() == f'<a href="{href}">Help</a>'


@pytest.mark.parametrize(("must_stay", "name"), [(True, "support"), (False, "Support")])
def test_a_template_that_must_stay_for_one_page_is_not_changed_for_another(spidey, must_stay, name):
    link = '<a href="support/">Help</a>'
    files = dict.fromkeys(("site/index.html", "site/a/support/index.html", "site/b/Support/index.html"), "Text")
    files |= {"site/a/deep/index.html": link * must_stay, "site/b/index.html": link}
    write_files(spidey.folder, files | {"theme/main.html": '<a href="{{ top }}/support/">Help</a>'})
    fix(spidey, "--sources", "theme", "--write")
    assert (spidey.folder / "theme/main.html").read_text() == f'<a href="{{{{ top }}}}/{name}/">Help</a>'


@pytest.mark.parametrize("options", [(), ("--base-url", "https://site.test/docs/")])
def test_a_link_whose_fault_lies_in_a_templates_variable_is_left(spidey, options):
    template = '<a href="{{ top }}/support/">Help</a>'
    files = {"site/index.html": "Home", "site/a/support/index.html": "Text", "theme/main.html": template}
    write_files(spidey.folder, files | {"site/a/deep/index.html": '<a href="support/">Help</a>'})
    run = fix(spidey, "--sources", "theme", "--write", *options)
    assert (run.code, (spidey.folder / "theme/main.html").read_text()) == (3, template)
    assert "1 sure suggestion to edit by hand" in run.err


@pytest.mark.parametrize(
    ("name", "text", "others"),
    [
        ("_layouts/a.html", '<link rel=stylesheet href="{{ site.baseurl }}/css/style.css">', ["css/style.css"]),
        ("views/a.html", '<img src="<%= root %>/logo.png"><img src="%PUBLIC_URL%/logo.png">', ["logo.png"]),
        ("a.md", "![Logo]({{site.url}}/img/logo.png)", ["img/logo.png"]),
        ("a.html", '<a href="#{{ .Name | urlize }}">x</a><ul id="{{ .Name | urlize}}">', []),
        ("docs/index.html", '<link rel=stylesheet href="/style.css">', ["docs/style.css"]),
        ("index.html", '<img src="/logo.svg">', ["public/logo.svg"]),
        ("content/en/a.md", "[Print](/functions/print/)", ["content/en/functions/print.md", "hugo.toml"]),
        ("content/g/a.md", "[Install](../install/)", ["content/g/install.md", "hugo.toml"]),
        ("docs/a.md", "# Stop & go\n[Above](#stop-go)", ["mkdocs.yml"]),
        ("index.html", '<a href="about.html">About</a>', ["about.md", "_config.yml"]),
        ("content/g/a.md", "[Install](../install/)", ["content/g/install.md", "config.toml"]),
        ("content/_index.md", "[Questions](faq)", ["content/FAQ/index.md", "config/_default/hugo.toml"]),
        ("guide/start.md", "[Next](guide/next.md)", ["guide/next.md", "_sidebar.md"]),
        ("content/a.md", "[Install](/install)", ["content/install.md", "nuxt.config.ts"]),
        ("Start.md", "[Install](Installation)", ["Installation.md", "_Sidebar.md"]),
        ("src/parts/note.md", "[Chapter](chapter.md)", ["src/chapter.md", "book.toml"]),
        ("partials/nav.html", '<a href="about.html">About</a>', ["about.html"]),
        ("app/base.html", '{% block a %}{% endblock %}<a href="/login">Login</a>', ["auth/login.html"]),
        ("www/index.html", '<img src="/Logo.png">', ["www/logo.png"]),
        (".github/PULL_REQUEST_TEMPLATE.md", "[Rules](../blob/main/RULES.md) [Rules](RULES.md)", ["RULES.md"]),
        (".gitlab/issue_templates/Bug.md", "[Rules](RULES.md)", ["RULES.md"]),
    ],
)
def test_a_link_that_may_work_as_visitors_get_it_is_left(spidey, name, text, others):
    write_files(spidey.folder, {name: text} | dict.fromkeys(others, ""))
    run = spidey("fix", ".", "--write")
    assert (run.code, (spidey.folder / name).read_text()) == (3, text)
    has_generator = any(each.endswith((".toml", ".yml", ".ts", "idebar.md")) for each in others)
    assert ("spidey fix BUILT_FOLDER --sources ." in run.err) == has_generator
    assert not (has_generator and "should be" in spidey("check", ".").out)


def test_docsify_is_known_by_its_script_and_as_the_disk_is_now(spidey):
    files = {"README.md": "", ".nojekyll": "", "guide/start.md": "[Next](guide/next.md)", "guide/next.md": ""}
    write_files(spidey.folder, files | {"index.html": "<h1>A plain site</h1>"})
    assert "+[Next](next.md)" in spidey("fix", ".").out
    write_files(spidey.folder, {"index.html": "<script>window.$docsify = {}</script>"})
    assert spidey("fix", ".").out == ""


def test_a_base_url_does_not_make_a_folder_of_static_files_part_of_a_link(spidey):
    write_files(spidey.folder, {"site/index.html": '<img src="/logo.svg">', "site/public/logo.svg": ""})
    run = fix(spidey, "--base-url", "https://site.test/")
    assert (run.code, run.out) == (3, "")


def test_a_link_with_an_expression_does_not_hold_up_a_plain_one(spidey):
    files = {"site/a.html": '<a href="Guide.html?id={{id}}">x</a>', "site/z.html": '<a href="Guide.html">x</a>'}
    write_files(spidey.folder, files | {"site/guide.html": ""})
    fix(spidey, "--write")
    assert [(spidey.folder / name).read_text() for name in files] == [
        files["site/a.html"],
        '<a href="guide.html">x</a>',
    ]


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [
        ("docs/a.md", "[x](install.md#top)", "[x](guide/install.md#top)"),
        ("docs/a.md", "![x](guide/Logo.png)", "![x](guide/logo.png)"),
        ("docs/a.md", "[x](htps://shop.test/)", "[x](https://shop.test/)"),
        ("lib/Readme.md", "# Stop & go\n[x](#stop-go)", "# Stop & go\n[x](#stop--go)"),
        ("README.md", "[x](docs\\guide\\install.md)", "[x](docs/guide/install.md)"),
        ("README.md", "# Stop & go\n[x](#stop-go)", "# Stop & go\n[x](#stop--go)"),
    ],
)
def test_a_generators_sources_get_the_edits_that_hold_once_they_are_built(spidey, name, wrong, right):
    others = dict.fromkeys(("mkdocs.yml", "docs/guide/install.md", "docs/guide/logo.png"), "")
    write_files(spidey.folder, others | {name: wrong})
    assert spidey("fix", ".", "--write", "--no-check-external").code == 0
    assert (spidey.folder / name).read_text() == right


def test_a_link_from_the_top_follows_its_file_into_a_folder(spidey):
    write_files(spidey.folder, {"README.md": "[Install](/install.md)", "docs/install.md": "# Install"})
    assert spidey("fix", ".", "--write").code == 0
    assert (spidey.folder / "README.md").read_text() == "[Install](/docs/install.md)"


def test_an_image_outside_the_sources_keeps_its_relative_link(spidey):
    files = {"mkdocs.yml": "", "docs/index.md": "![l](../assets/Logo.png)", "assets/logo.png": ""}
    write_files(spidey.folder, files | {"site/index.html": '<img alt="l" src="../assets/Logo.png">'})
    fix(spidey, "--sources", "docs", "--base-url", "https://site.test/", "--write")
    assert (spidey.folder / "docs/index.md").read_text() == "![l](../assets/logo.png)"


@pytest.mark.parametrize(
    ("built", "source"),
    [
        ('<a href="/guide/">x</a>', '<a href="{{ site.baseurl }}/guide/">x</a>'),
        ('<a href="/guide/">x</a>', """<a href="{{ 'guide/' | relURL }}">x</a>"""),
        ('<base href="/guide/"><a href="#x">x</a>', '<base href="/guide/"><a href="#x">x</a>'),
    ],
)
def test_the_base_path_is_not_written_where_something_else_should_add_it(spidey, built, source):
    write_files(spidey.folder, {"site/index.html": built, "site/guide/index.html": "<p id=x>", "theme/a.html": source})
    run = fix(spidey, "--sources", "theme", "--base-url", "https://site.test/v2/", "--write")
    assert (run.code, (spidey.folder / "theme/a.html").read_text()) == (3, source)
    assert "outside-base" in run.err


def test_a_snippet_keeps_the_folder_of_its_link(spidey):
    files = {"site/index.html": '<a href="about/">About</a>', "site/g/c/index.html": '<a href="about.md">About</a>'}
    files |= dict.fromkeys(("docs/index.md", "docs/g/c.md"), '--8<-- "inc/note.md"')
    files |= {"site/about/index.html": "", "docs/about.md": "", "mkdocs.yml": "", "inc/note.md": "[About](about.md)"}
    write_files(spidey.folder, files)
    assert fix(spidey, "--sources", ".", "--write").code == 3
    assert (spidey.folder / "inc/note.md").read_text() == "[About](about.md)"


@pytest.mark.parametrize(
    ("text", "is_mended"),
    [
        ("Title\n=====\n\nSee {}.\n", True),
        ("+------------------+\n| {} |\n+------------------+\n", False),
        ("================ =\n{} b\n================ =\n", False),
        ("{}\r\n----------------\r\n", False),
    ],
)
def test_a_line_of_restructuredtext_keeps_its_length_where_that_matters(spidey, text, is_mended):
    files = {"site/index.html": '<a href="guide.htm">a</a>', "site/guide.html": ""}
    write_files(spidey.folder, files | {"docs/index.rst": text.format("`a <guide.htm>`_").encode()})
    assert fix(spidey, "--sources", "docs", "--write").code == (0 if is_mended else 3)
    assert ("guide.html" in (spidey.folder / "docs/index.rst").read_text()) == is_mended


@pytest.mark.parametrize(("hook", "right"), [("list.html", "../../install/"), ("render-link.html", "../install.md")])
def test_hugo_gets_a_url_unless_it_renders_links(spidey, hook, right):
    files = {"site/index.html": "Home", "site/install/index.html": "", "content/install.md": "", "hugo.toml": ""}
    files |= {"site/a/usage/index.html": '<a href="install.md">x</a>', "content/a/usage.md": "[x](install.md)"}
    write_files(spidey.folder, files | {f"layouts/_default/_markup/{hook}": ""})
    assert fix(spidey, "--sources", "content", "--write").code == 0
    assert (spidey.folder / "content/a/usage.md").read_text() == f"[x]({right})"


def test_markdown_keeps_a_link_to_a_folder_and_has_a_tag_mended_whole(spidey):
    text = '[a]({0}/) <img src="{1}" srcset="{1} 2x">'
    write_files(spidey.folder, {"README.md": text.format("Guide", "Cat.png"), "guide/README.md": "", "cat.png": ""})
    assert spidey("fix", ".", "--write").code == 0
    assert (spidey.folder / "README.md").read_text() == text.format("guide", "cat.png")


@pytest.mark.parametrize(
    ("name", "base", "wrong", "right"),
    [
        ("index.html", "guide/", "instal.html", "install.html"),
        ("index.html", "guide/", "../manaul/", "../manual/"),
        ("guide/a.html", "/", "guide/instal.html", "guide/install.html"),
    ],
)
def test_an_edit_starts_from_the_pages_base(spidey, name, base, wrong, right):
    write_files(spidey.folder, TARGETS | {f"site/{name}": f'<base href="{base}"><a href="{wrong}">x</a>'})
    assert fix(spidey, "--write").code == 0
    assert (spidey.folder / "site" / name).read_text() == f'<base href="{base}"><a href="{right}">x</a>'


@pytest.mark.parametrize(
    ("name", "text", "wrong", "right"),
    [
        ("usage.md", '<a href="{}">x</a>', "../img/pictur.png", "../img/picture.png"),
        ("usage.md", '<a href="{}">x</a>', "../instalation.md", "../installation/"),
        ("usage.rst", "`x <{}>`_", "../img/pictur.png", "../img/picture.png"),
        ("usage.rst", "`x <{}>`_", "installation.rst", "../installation/"),
    ],
)
def test_a_link_that_no_generator_converts_gets_a_url(spidey, name, text, wrong, right):
    files = dict.fromkeys(("site/img/picture.png", "docs/img/picture.png", "docs/installation.md", "mkdocs.yml"), "")
    files |= {"site/index.html": "Home", "site/installation/index.html": "", f"docs/{name}": text.format(wrong)}
    write_files(spidey.folder, files | {"site/usage/index.html": f'<a href="{wrong}">x</a>'})
    assert fix(spidey, "--sources", "docs", "--write").code == 0
    assert (spidey.folder / "docs" / name).read_text() == text.format(right)


@pytest.mark.parametrize("ending", [".md", ""])
@pytest.mark.parametrize(("file", "is_mended"), [("installation", True), ("setup", False)])
def test_a_ref_is_never_given_a_slug(spidey, ending, file, is_mended):
    link = '[x]({{< relref "/docs/%s' + ending + '#first-steps" >}})'
    files = {"site/index.html": '<a href="/docs/other/#first-steps">x</a>', "content/_index.md": link % "other"}
    files |= {"site/docs/other/index.html": "", "site/docs/installation/index.html": "<p id=first-steps>"}
    write_files(spidey.folder, files | {f"content/docs/{file}.md": "---\nslug: installation\n---\n"})
    assert fix(spidey, "--sources", "content", "--write").code == (0 if is_mended else 3)
    written = (spidey.folder / "content/_index.md").read_text()
    assert written.replace("/#", "#") == link % ("installation" if is_mended else "other")


def test_an_address_that_names_a_heading_or_a_target_is_left(spidey):
    built = '<a href="htps://site.test/a">htps://site.test/a</a>'
    files = {"docs/a.md": "## At <htps://site.test/a>", "docs/b.rst": "`<htps://site.test/a>`_ `htps://site.test/a`_"}
    write_files(spidey.folder, files | {"site/index.html": "Home", "site/a.html": built, "site/b.html": built})
    run = fix(spidey, "--sources", "docs")
    assert (run.out, "docs/a.md:1:8" in run.err, "docs/b.rst:1:3" in run.err) == ("", True, True)


@pytest.mark.parametrize(("kept", "right"), [("clear", "clean.md"), ("http/callers", "http/callers.md")])
def test_an_earlier_run_knows_a_link_that_its_generator_has_left(spidey, kept, right):
    files = {"site/index.html": "Home", "site/a/index.html": '<a href="../clean/">x</a>', "mkdocs.yml": ""}
    files |= {"docs/a.md": "[x](clean.md)", "site/clean/index.html": "One", "site/clear/index.html": "Many"}
    write_files(spidey.folder, files)
    spidey.check("./site")
    (spidey.folder / "site/clean/index.html").unlink()
    now = {"site/a/index.html": '<a href="clean.md">x</a>', f"docs/{kept}.md": ""}
    write_files(spidey.folder, now | {f"site/{kept}/index.html": "Many" if kept == "clear" else "One"})
    fix(spidey, "--sources", "docs", "--write")
    assert (spidey.folder / "docs/a.md").read_text() == f"[x]({right})"


def test_a_diff_from_a_subfolder_says_where_it_applies(spidey_process):
    write_files(spidey_process.folder, {"README.md": "[x](docs/Guide.md)\n", "docs/guide.md": ""})
    command = [*SPIDEY, "fix", ".."]
    run = subprocess.run(command, cwd=spidey_process.folder / "docs", env=environment(), capture_output=True, text=True)
    assert run.stdout.startswith("--- a/README.md\n") and "to be applied in ..\n" in run.stderr


def test_a_redirect_is_replaced_with_its_fragment(serve, spidey):
    site = serve({"/": page("/old"), "/old": redirect("/next#part"), "/next": redirect("/new"), "/new": "<p id=part>"})
    write_files(spidey.folder, {"docs/index.md": "[](/old)"})
    spidey("audit", site.url(), "--crawl-id", "c")
    assert spidey("fix", "--crawl-id", "c", "--sources", "docs", "--write").code == 0
    assert (spidey.folder / "docs/index.md").read_text() == "[](/new#part)"
