"""The Markdown of pages.jsonl says what the page does."""

import pytest

from spidey_project.readers.documents import Part
from spidey_project.readers.registry import read_document
from tests.support import manual

TOP = "http://site.test/"


def markdown_of(html):
    return read_document(html.encode(), TOP, "text/html; charset=utf-8", Part.MARKDOWN).markdown.replace(TOP, "/")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("See <code><a href=t>Include</a></code>.", "See [`Include`](/t)."),
        ("<code>Use <var>x</var> <a href=t>here</a></code>", "`Use x `[`here`](/t)"),
        ("<code><a href=t><img src=i alt=z></a></code>", "[![z](/i)](/t)"),
        ("<tt>one<p>two<pre>three</pre>", "`one`\n\n`two`\n\n```\nthree\n```"),
        ("<code>cd a<br>make</code>", "`cd a`  \n`make`"),
        ("<pre><code><a href=t>kept</a> as code</code></pre>", "```\nkept as code\n```"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msup><mn>10</mn><mn>3</mn></msup></math>", "1/2+10^3"),
        ("<center>a</center><center>b</center><hgroup>c</hgroup><form>d</form>e", "a\n\nb\n\nc\n\nd\n\ne"),
        ("<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp>字<rt>ji</ruby>", "漢(kan)字(ji)"),
        ("<dir><li>a<li>b</dir>", "- a\n- b"),
        ("<h2> </h2>Text", "Text"),
        ("Watch <iframe src=t title=Film><p>No <b>frames</b></p></iframe>", "Watch [Film](/t)"),
        ("Watch <video><source src=t.mp4></video>", "Watch [video](/t.mp4)"),
        ('<audio src="t.mp3"/>Rest <a href=t>link</a>', "[audio](/t.mp3) Rest [link](/t)"),
        ("a<noscript><iframe src=t></iframe></noscript>b<iframe src=javascript:false></iframe>c", "a\n\nb c"),
        ("one<h2><a name=x></a></h2>two", "one\n\ntwo"),
        ("<code><div>one</div><div><a href=t>two</a></div></code>", "`one`\n\n[`two`](/t)"),
        ("<ruby>a<rt><a href=t>b</a></rt></ruby>", "a([b](/t))"),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>2</mn></mfrac></math>", "(a+b)/2"),
        ("<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>", "x\\_1^2"),
        ("<my-card><template shadowrootmode=open><base href=/z/><a href=t>in</a></template></my-card>", "[in](/t)"),
        ("<img src=blank.gif data-lazy-src=t.png alt=a>", "![a](/t.png)"),
        ("<img data-src=t.png alt=a> <img srcset='u.png 2x' alt=b> <img alt=c>", "![a](/t.png) ![b](/u.png) c"),
    ],
)
def test_links_and_the_bounds_of_words_are_kept(html, markdown):
    assert markdown_of(html) == markdown


@pytest.mark.parametrize(
    ("html", "rows"),
    [
        ("<tr><th>A<th>B<tr><td>x<td>y<td>z", ["A,B,", "x,y,z"]),
        ("<tr><th colspan=2>A<th>B<tr><td rowspan=2>x<td>y<td>z<tr><td>v<td>w", ["A,,B", "x,y,z", ",v,w"]),
        ("<tr><th>A<th>B<tr><td>x<tr><td colspan=9>y", ["A,B", "x,", "y,"]),
        ("<thead><tr><th>A<tfoot><tr><td>Total<tbody><tr><td>x", ["A", "x", "Total"]),
    ],
)
def test_a_table_keeps_its_grid(html, rows):
    head, _, *body = markdown_of(f"<table>{html}</table>").splitlines()
    assert [",".join(map(str.strip, line.split("|")[1:-1])) for line in (head, *body)] == rows


def test_a_real_page_keeps_its_links_in_code():
    markdown = markdown_of((manual("apache2-doc") / "en/mod/mod_alias.html").read_text())
    assert "[`DocumentRoot`](/mod/core.html#documentroot)" in markdown


def test_a_page_that_leaves_a_font_open_on_every_line_is_read_whole():
    html = "<font size=2>x<br>" * 600 + "<h2>End</h2><a href=t>Link</a><script>secret</script>"
    page = read_document(html.encode(), TOP, "text/html", Part.MARKDOWN | Part.LINKS | Part.REFERENCES)
    assert page.markdown.endswith(f"## End\n\n[Link]({TOP}t)")
    assert [(link.text, link.column) for link in page.references] == [("Link", html.index("<a") + 1)]


def test_many_fonts_that_are_closed_change_nothing():
    assert markdown_of("<font>a</font>" * 600 + "<xmp><font></xmp>").endswith("```\n<font>\n```")
