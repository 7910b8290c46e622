import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from spidey_project.news.search.chunks import split_text

PIECES = ["a", "word", "longerword", "я", " ", " ", " ", ". ", "\n", "\n\n", "  ", "。", " " * 30]


@st.composite
def texts(draw):
    """Each byte chooses a piece, since a draw for each would take far longer than the cutting."""
    pieces = [*PIECES, draw(st.text(max_size=5)), draw(st.text(max_size=5))]
    return "".join(pieces[byte % len(pieces)] for byte in draw(st.binary(min_size=5, max_size=150)))


@settings(max_examples=1500)
@given(texts(), st.sampled_from([(20, 40), (40, 80), (20, 60)]))
@example("", (20, 40))
def test_chunk_rules(text, sizes):
    least, most = sizes
    chunks = split_text(text, least, most)
    assert "".join("".join(chunks).split()) == "".join(text.split())
    assert all(0 < len(chunk) <= most and chunk == chunk.strip() for chunk in chunks)
    if len(text) <= most:
        assert chunks == ([text.strip()] if text.strip() else [])
    elif len(chunks) > 1:
        # The word that did not fit, and the white space beside it.
        allowance = max(map(len, text.split())) + 2
        assert min(map(len, chunks)) >= least - allowance


def test_cuts_prefer_paragraphs_then_sentences_then_words():
    sentence = "Twelve words make up this sentence and it ends here, for now."
    paragraph = " ".join([sentence] * 10)
    for text, ending in (("\n\n".join([paragraph] * 15), paragraph), (" ".join([sentence] * 150), "now.")):
        chunks = split_text(text)
        assert len(chunks) > 2 and all(each.endswith(ending) and 1800 <= len(each) <= 3600 for each in chunks)
    assert all(re.fullmatch(r"(spider ?)+", chunk) for chunk in split_text("spider " * 2000))
    assert sorted(map(len, split_text("x" * 3601))) == [1800, 1801] and split_text("x" * 3600) == ["x" * 3600]


def test_a_long_word_across_the_only_place_to_cut_stays_whole():
    text = "word " * 320 + "x" * 420 + " word" * 320
    assert " ".join(split_text(text)) == text
