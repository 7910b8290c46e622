"""What a word is: a run of Unicode letters, marks, digits and `_`, in NFC."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

# Counts, or words between spaces. A short text stays one string until the fold, because that is far
# cheaper than counts to pass between processes, store and read back. A long one repeats itself enough
# for counts to be smaller.
Words = Mapping[str, int] | str
_WORTH_COUNTING = 20_000
# A list of words takes over ten times the memory of their text, so a long text is counted piece by piece.
_PIECE = 500_000
_SPACE = re.compile(r"\s")
# It shows only where a line breaks inside a word.
SOFT_HYPHEN = "\xad"


class _Separators(dict[int, int]):
    """A `str.translate` table from every character outside words to a space, filled on demand."""

    def __missing__(self, code: int) -> int:
        category = unicodedata.category(chr(code))
        self[code] = code if category[0] in "LM" or category == "Nd" or code == ord("_") else ord(" ")
        return self[code]


_NON_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_SEPARATORS = _Separators()
_ASCII_SEPARATORS = bytes(_SEPARATORS[code] if code < 128 else code for code in range(256))


def only_words(text: str) -> str:
    """Return the words of `text`, between spaces."""
    return blank_separators(text).strip()


def blank_separators(text: str) -> str:
    """Return `text` in NFC, with a space for each character that is outside words."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda run: run[0].translate(_SEPARATORS), unicodedata.normalize("NFC", text))
    # Translating bytes is several times faster than a regex.
    return text.encode().translate(_ASCII_SEPARATORS).decode()


def page_words(text: str) -> Words:
    text = text.replace(SOFT_HYPHEN, "")
    if len(text) > _PIECE:
        return dict(count_words(map(only_words, _pieces(text))))
    words = only_words(text)
    return dict(Counter(words.split())) if len(words) > _WORTH_COUNTING else words


def _pieces(text: str) -> Iterator[str]:
    """Cut `text` at white space."""
    start = 0
    while start < len(text):
        space = _SPACE.search(text, start + _PIECE)
        end = space.start() if space else len(text)
        yield text[start:end]
        start = end


def count_words(values: Iterable[Words]) -> Counter[str]:
    total: Counter[str] = Counter()
    for words in values:
        total.update(words.split() if isinstance(words, str) else words)
    return total


def fold_case(words: Words) -> Words:
    total: Counter[str] = Counter()
    for word, count in count_words([words]).items():
        total[folded(word)] += count
    return total


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())
