"""Where a text's words are, and how each is spelt once the marks that people leave out are gone."""

import re
import unicodedata

from spidey_project.readers.words import blank_separators

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul. These put no space before a particle, or none at all, so each
# character counts as a word, and a real word is found as a phrase of them.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9d\U00020000-\U0002ffff"
)
_PAUSES = "，。、！？；："
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Half-width kana write their voicing as a second character.
_UNSPACED_WORD = re.compile(f"[{_UNSPACED}{_PAUSES}][\uff9e\uff9f]?|[^ {_UNSPACED}{_PAUSES}]+")
# It stays as a word of its own, so that no word is found across it.
_PAUSE = re.compile(f"(?<=[{_UNSPACED}])[{_PAUSES}](?=[{_UNSPACED}])")

# The soft hyphen and the joiners.
_INVISIBLE = "\u00ad\u200c\u200d\u2060"
_HIDDEN_JOINT = re.compile(f"[{_INVISIBLE}](?<=[\\w\u0300-\u0dff].)(?=\\w)")
# The signs in AT&T, and in C++ or C#. Each pattern starts with its sign, which makes the scan fast.
_AMPERSAND = re.compile(r"&(?:(?<=\b[^\W\d_]&)|(?<=\b[^\W\d_]{2}&))(?=[^\W\d_]{1,2}\b)")
_PLUSES = re.compile(r"\+\+(?<=\b[^\W\d_]\+\+)(?![^\W\d]|\+)")
_SHARP = re.compile(r"[#♯](?<=\b[^\W\d_].)(?![^\W\d])")
_SIGNS = {"&": _AMPERSAND, "++": _PLUSES, "#": _SHARP, "♯": _SHARP} | dict.fromkeys(_INVISIBLE, _HIDDEN_JOINT)
_SIGNED_WORD = re.compile(r"[^ +#♯]+[+#♯]*")

# Accents and stress marks, then the vowel points of Hebrew and Arabic. The breve of й and ў makes another letter.
_OPTIONAL_MARKS = re.compile("(?<![иу])\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_STROKES = {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ŧ": "t", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
# Indexes split at ASCII signs, and leave their full-width twins alone.
_RESPELT = str.maketrans(_STROKES | {"&": "＆", "+": "＋", "#": "＃", "♯": "＃"})
_NOT_IN_A_TERM = re.compile(r"[^0-9a-z_\u00aa-\U0010ffff]|\s")
_UNSTRESSED = str.maketrans("", "", f"{_INVISIBLE}\u0300\u0301")


def words_of(text: str) -> list[str]:
    """Return the words in order. Each is a piece of the text in NFC."""
    text = unicodedata.normalize("NFC", text)
    blanked = blank_separators(text)
    kept = {pattern for sign, pattern in _SIGNS.items() if sign in text}
    is_spaced = text.isascii() or not is_unspaced(text)
    if not is_spaced:
        kept.add(_PAUSE)
    if kept:
        blanked = _with_signs(blanked, [match for pattern in kept for match in pattern.finditer(text)])
    words = blanked.split() if is_spaced else _UNSPACED_WORD.findall(blanked)
    if kept & {_PLUSES, _SHARP}:
        # C++17 is C++ and 17.
        return _SIGNED_WORD.findall(" ".join(words))
    return words


def _with_signs(blanked: str, signs: list[re.Match[str]]) -> str:
    pieces = []
    end = 0
    for sign in sorted(signs, key=re.Match.start):
        pieces += [blanked[end : sign.start()], sign[0]]
        end = sign.end()
    return "".join([*pieces, blanked[end:]])


def is_unspaced(text: str) -> bool:
    return _HAS_UNSPACED.search(text) is not None


def is_pause(word: str) -> bool:
    return word in _PAUSES


def is_only_marks(word: str) -> bool:
    return all(unicodedata.category(character) == "Mn" for character in word)


def unstressed(word: str) -> str:
    """Return a word as a dictionary spells it: with its accents, but no stress mark or soft hyphen."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFKC", word.translate(_UNSTRESSED))


def folded(word: str) -> str:
    return unstressed(word).casefold().replace("ё", "е")


def plain(word: str) -> str:
    """Return a folded word without its marks, and with nothing that an index would split at. It may be empty."""
    if word.isascii() and word.replace("_", "").isalnum():
        return word
    if word in ("с++", "с#"):
        # Russians often type these with their own letter.
        word = f"c{word[1:]}"
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word))
    return _NOT_IN_A_TERM.sub("", unicodedata.normalize("NFC", bare).translate(_RESPELT))
