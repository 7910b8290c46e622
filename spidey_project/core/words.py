"""What a word is: a run of Unicode letters, marks, digits and `_`, in NFC."""

import unicodedata


class _Separators(dict[int, int]):
    """A `str.translate` table from every character outside words to a space, filled on demand."""

    def __missing__(self, code: int) -> int:
        category = unicodedata.category(chr(code))
        self[code] = code if category[0] in "LM" or category == "Nd" or code == ord("_") else ord(" ")
        return self[code]


_SEPARATORS = _Separators()
_ASCII_SEPARATORS = bytes(_SEPARATORS[code] if code < 128 else code for code in range(256))


def split_words(text: str) -> list[str]:
    # Translating bytes is several times faster than a regex, and settles every ASCII word.
    plain = text.isascii()
    encoded = (text if plain else unicodedata.normalize("NFC", text)).encode(errors="replace")
    tokens = encoded.translate(_ASCII_SEPARATORS).decode().split()
    if plain:
        return tokens
    return " ".join(token if token.isascii() else token.translate(_SEPARATORS) for token in tokens).split()


def fold_case(words: str) -> str:
    return unicodedata.normalize("NFC", words.casefold())
