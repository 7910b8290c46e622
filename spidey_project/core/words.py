"""What a word is: a run of Unicode letters, marks, digits and `_`, in NFC."""

import re
import unicodedata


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
    """The words of `text`, between spaces."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda run: run[0].translate(_SEPARATORS), unicodedata.normalize("NFC", text))
    # Translating bytes is several times faster than a regex.
    return text.encode().translate(_ASCII_SEPARATORS).strip().decode()


def fold_case(words: str) -> str:
    return unicodedata.normalize("NFC", words.casefold())
