"""What counts as a page's main content, and its text and Markdown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from spidey_project.readers.documents import Part
from spidey_project.readers.registry import read_document
from spidey_project.readers.trees import html_to_text
from spidey_project.readers.words import count_words
from tests.support import manual

LINKS = '<a href="/a">Alpha</a> | <a href="/b">Beta</a>'


def read(html, parts):
    return read_document(html.encode(), "http://site.test/docs/page", "text/html; charset=utf-8", parts)


def page_text(html):
    return read(html, Part.MARKDOWN)


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<header>Site</header><main>Silk<nav>Up</nav></main><footer>Legal</footer>", "Silk"),
        ("<main hidden>Old</main><div role=main>Silk</div>", "Silk"),
        ("<main><header>Title</header><aside>Tip</aside><footer>Author</footer></main>", "Title Tip Author"),
        (f"<main>Silk<div class=breadcrumbs>{LINKS}</div></main>", "Silk"),
        ('<main>Silk<aside class="footnote-list"><a href=/a>Source</a></aside></main>', "Silk Source"),
        ("<header>Site</header><p>Silk</p><aside>News</aside><div id=footer>Legal</div>", "Silk"),
        ("<header><h1>Title</h1><nav>Up</nav></header><p>Silk", "Title Silk"),
        ("<header><h1>Site</h1></header><article><header><h1>Title</h1></header>Silk</article>", "Title Silk"),
        (f"<div>{LINKS}</div><h1>Title</h1><p>{LINKS}", "Title Alpha | Beta"),
        (f"<ul class=main-menu><li>{LINKS}</ul>Silk", "Silk"),
        (
            "<h1>Lunch</h1><div class=menu>Soup and <a href=/b>bread</a> with butter</div>",
            "Lunch Soup and bread with butter",
        ),
        (f"<div class=has-sidebar>{LINKS}</div>Silk", "Alpha | Beta Silk"),
        ("<div id=header>A tag that is never closed", "A tag that is never closed"),
        ("<h1>Title</h1><div class=section id=navigation>By stars</div>", "Title By stars"),
        ("<div id=left>News</div><div id=content>Spiders spin silk</div>", "Spiders spin silk"),
        ("<div class=content>One</div><div class=content>Spiders spin silk</div>", "One Spiders spin silk"),
        ("<h1>Book</h1><div class=toc><a href=one>One</a></div><div class=toc><a href=#x>Here</a></div>", "Book One"),
        ("<h1>Fahr&shy;plan<a class=headerlink href=#x>¶</a></h1><script>x</script>", "Fahrplan"),
        ("<main>Silk<div class=docInfo>Currently locked</div></main>", "Silk"),
        ("<frameset></frameset>", ""),
    ],
)
def test_menus_go_and_content_stays(html, words):
    assert read(html, Part.TEXT).text.split() == words.split()


PIECES = """<main>|</main>|<nav>|</nav>|<div>|</div>|<header>|</header>|<aside>|<article>|<h1>|</h1>|<p>|<b>|</b>|<br>
|<table>|<td>|</td>|</table>|<div class=menu>|<div id=content>|<a href=/a>|</a>|<script>x</script>|<svg>|</svg>
|<template>|</template>|<title>t</title>|<textarea><a href=x></textarea>|<form role=search>|silk|web|é"""


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=25).map("".join))
def test_taking_the_digest_changes_no_word_and_every_crawl_gets_the_same_digest(html):
    plain = read(html, Part.WORDS | Part.TEXT_DIGEST)
    indexed = read(html, Part.WORDS | Part.TEXT | Part.TEXT_DIGEST)
    checked = read(html, Part.LINKS | Part.REFERENCES | Part.TEXT_DIGEST)
    assert count_words([plain.words]) == count_words([indexed.words])
    assert plain.text_digest == checked.text_digest
    assert plain.text_digest == indexed.text_digest


def test_markdown_keeps_the_structure():
    page = page_text(
        """<html lang=de><title>A  title</title><base href=/v2/><nav>Menu</nav><h1>Silk</h1>
        <p>See <a href="a.html#x" title=Tip>this</a> and
        <a href="javascript:go()">that</a>. <img src=i.png alt=Web>
        <ul><li>One<ul><li>Two</ul></ul>
        <table><tr><th>Kind<th>Legs<tr><td>a|b<td>8</table>
        <div class=highlight-python><pre><span>if</span> a &lt; b:<br>    <a href=x>spin</a>()</pre></div>"""
    )
    assert (page.title, page.language) == ("A title", "de")
    assert page.markdown.split("\n\n") == [
        "# Silk",
        "See [this](http://site.test/v2/a.html#x) and that. ![Web](http://site.test/v2/i.png)",
        "- One\n  - Two",
        "| Kind | Legs |\n| --- | --- |\n| a\\|b | 8 |",
        "```python\nif a < b:\n    spin()\n```",
    ]
    assert page.text.startswith("Silk\n\nSee this and that.\n\nOne\n\nTwo")
    assert page.text.endswith("\n\nif a < b:\n    spin()")


def test_a_table_that_lays_out_a_page_is_not_a_table():
    assert page_text("<table><tr><td>Left<td><h2>Silk</h2><p>Spun</table>").markdown == "Left\n\n## Silk\n\nSpun"


@pytest.mark.parametrize(
    "text", ["<script>x</script>", "[a](b) ![c](d)", "2*3*4 __init__ a_b", "`x` \\* ~~y~~", "&amp;", "# a", "1. a"]
)
def test_text_stays_text_in_markdown(text):
    markdown = page_text(f"<p>{text.replace('&', '&amp;').replace('<', '&lt;')}").markdown
    assert html_to_text(MarkdownIt().enable("strikethrough").render(markdown)) == text


@pytest.mark.parametrize(
    ("package", "path", "first", "last"),
    [
        ("python3.11-doc", "library/colorsys.html", "colorsys — Conversions", "(0.2, 0.4, 0.4)"),
        ("postgresql-doc-15", "tutorial-join.html", "2.6. Joins Between Tables\n\nThus", "invisible to the user."),
        ("apache2-doc", "en/mod/mod_actions.html", "Apache Module mod_actions\n\nDescription:", 'put.cgi"'),
    ],
)
def test_a_real_page_begins_and_ends_with_its_content(package, path, first, last):
    text = page_text((manual(package) / path).read_text()).text
    assert text.startswith(first)
    assert text.endswith(last)
