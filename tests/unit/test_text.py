import codecs
import unicodedata
from collections import Counter
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st
from w3lib.encoding import resolve_encoding

from spidey_project import HttpResponse
from spidey_project.net.encodings import declared_encoding
from spidey_project.net.responses import ContentType
from spidey_project.readers.documents import Part
from spidey_project.readers.nesting import is_too_deep
from spidey_project.readers.registry import read_document
from spidey_project.readers.words import count_words, fold_case, only_words, page_words
from tests.support import outside_data

RUSSIAN = "Переговоры прошли в дружественной обстановке, и стороны договорились о новой встрече."


@pytest.mark.parametrize("parts", [Part.WORDS, Part.WORDS | Part.LINKS | Part.REFERENCES])
@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<title>The title</title>Body", "The title Body"),
        ("<b>un</b>tie<p>a</p>b<br>c<ul><li>d<li>e</ul><table><td>f<td>g</table>", "untie a b c d e f g"),
        ("a<script>x</script>b <style>x</style><template><p>x</template>c<!-- x -->d", "ab cd"),
        ("cafe\u0301 snake_case 42 don't a&nbsp;b हिन्दी —", "café snake_case 42 don t a b हिन्दी"),
        ("<textarea><a href=x></textarea><svg><style>x</style><text>y</text></svg>", "a href x y"),
        ("", ""),
    ],
)
def test_words(html, words, parts):
    document = read_document("http://site.test/", html.encode(), ContentType.parse("text/html"), parts)
    assert count_words([document.words]) == Counter(words.split())


@given(st.text())
def test_a_word_is_a_run_of_letters_marks_digits_and_underscores(text):
    def is_in_word(character):
        return unicodedata.category(character).startswith(("L", "M", "Nd")) or character == "_"

    runs = groupby(unicodedata.normalize("NFC", text), is_in_word)
    assert only_words(text).split() == ["".join(run) for in_word, run in runs if in_word]


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/html; charset=koi8-r", codecs.BOM_UTF8 + "я".encode(), "я"),
        ("text/html", "я".encode("utf-16"), "я"),
        ('text/html; charset="koi8-r"', "<meta charset=utf-8>я".encode("koi8-r"), "я"),
        ("text/html; charset=nonsense", "<meta charset=cp1251>я".encode("cp1251"), "я"),
        ("text/html; charset=iso-8859-1", b"\x80", "€"),
        ("text/plain", "<meta charset=cp1251>я".encode(), "я"),
        ("text/html", RUSSIAN.encode("cp1251"), RUSSIAN),
        ("text/html", "un café".encode("cp1252"), "café"),
    ],
)
def test_text_is_decoded_by_bom_header_meta_utf8_then_detection(content_type, body, text):
    assert HttpResponse(200, {"Content-Type": content_type}, body).text.endswith(text)


def test_html5lib_encoding_cases():
    files = sorted(outside_data("encodings").glob("*.dat"))
    cases = [case.split(b"\n#encoding\n") for file in files for case in file.read_bytes().split(b"#data\n")[1:]]
    assert len(cases) > 70
    for body, label in cases:
        found = "utf-8" if body.startswith(codecs.BOM_UTF8) else declared_encoding(body) or "cp1252"
        assert found == resolve_encoding(label.decode().strip()), body[:300]


@pytest.mark.parametrize(
    ("html", "too_deep"),
    [
        ("<div>" * 100_000 + "</div>" * 100_000, True),
        ("<DIV></x>" * 100_000, True),
        ("<table><tr><td>" * 50_000, True),
        ("<div><b>a</b></div>" * 50_000, False),
        ("<ul>" + "<li><p>a<br><img src=a>" * 50_000, False),
    ],
    ids=range(5),
)
def test_nesting_guard(html, too_deep):
    assert is_too_deep(html) is too_deep


@pytest.mark.parametrize("repeats", [1, 10_000])
def test_short_and_long_pages_count_alike(repeats):
    words = page_words("The the Straße. " * repeats)
    assert count_words([words]) == dict.fromkeys(["The", "the", "Straße"], repeats)
    assert count_words([fold_case(words)]) == {"the": 2 * repeats, "strasse": repeats}
