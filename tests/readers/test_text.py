import codecs
import pickle
import re
import unicodedata
from collections import Counter
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st
from w3lib.encoding import resolve_encoding

from spidey_project import HttpResponse
from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import Headers
from spidey_project.readers.documents import Part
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
    document = read_document(html.encode(), "http://site.test/", "text/html", parts)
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
        ("text/html", "<p>un café</p>".encode("cp1252"), "café</p>"),
    ],
)
def test_text_is_decoded_by_bom_header_meta_utf8_then_detection(content_type, body, text):
    assert HttpResponse(200, {"Content-Type": content_type}, body).text.endswith(text)


def test_html5lib_encoding_cases():
    files = sorted(outside_data("encodings").glob("*.dat"))
    cases = [case.split(b"\n#encoding\n") for file in files for case in file.read_bytes().split(b"#data\n")[1:]]
    assert len(cases) > 70
    # Read otherwise than by a browser: a tag that is cut off, inside a script or style, or has a stray space.
    otherwise = [b"<meta", b"<meta charset=euc-jp"]
    otherwise += [body for body, _ in cases if re.search(rb'<(script|style)[^>]*>[^<]*<meta|"Content-Type "', body)]
    assert len(otherwise) == 7
    for body, label in cases:
        expected = resolve_encoding(label.decode().strip())
        if body in otherwise:
            continue
        _, found = decode(body, is_html=True)
        # The default of these cases is windows-1252, where Spidey has UTF-8. They agree on ASCII.
        assert found == expected or (found, expected, body.isascii()) == ("utf-8", "cp1252", True), body[:300]


def test_a_text_may_end_in_a_meta_tags_name():
    assert decode(b"<p>Cut off <meta", is_html=True) == ("<p>Cut off <meta ", "utf-8")
    assert decode(b"Plain text about <meta") == ("Plain text about <meta", "utf-8")


def test_headers_ignore_case_and_join_repeats():
    headers = Headers([("Vary", "a"), ("ETag", "1"), ("VARY", "b")])
    assert list(headers.items()) == [("vary", "a, b"), ("etag", "1")]
    assert len(headers) == 2
    assert headers.getlist("vary") == ["a", "b"]
    assert headers.getlist("age") == []
    assert "Etag" in headers
    assert "age" not in headers
    assert pickle.loads(pickle.dumps(headers)) == headers


@pytest.mark.parametrize("repeats", [1, 10_000])
def test_short_and_long_pages_count_alike(repeats):
    words = page_words("The the Straße. " * repeats)
    assert count_words([words]) == dict.fromkeys(["The", "the", "Straße"], repeats)
    assert count_words([fold_case(words)]) == {"the": 2 * repeats, "strasse": repeats}
