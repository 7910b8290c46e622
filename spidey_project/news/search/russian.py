"""Declining a Russian noun that no dictionary may know.

Snowball cuts what looks like an ending off a name, so that Газпром and Газпрома get different stems. Stemming each
case of the word gives all the stems that it may have in a text.
"""

import re

_CONSONANTS = "бвгджзклмнпрстфхцчшщ"
_SHORTEST = 3
# By a word's last letter, the endings that take its place.
_ENDINGS = {
    "а": ("ы", "е", "у", "ой"),
    "я": ("и", "е", "ю", "ей"),
    "й": ("я", "ю", "е", "ем"),
    "ь": ("я", "ю", "е", "ем"),
}
_AFTER_A_CONSONANT = ("а", "у", "е", "ом")
# Snowball takes the ом of Газпрому for a part of its ending, and leaves that of Газпрома.
_OBLIQUE = re.compile(f"(...+[{_CONSONANTS}])(?:{'|'.join(_AFTER_A_CONSONANT)})")
# A vowel that only one case has, as in рынок and рынка, отец and отца, or Павел and Павла.
_WITH_FLEETING_VOWEL = re.compile(f"(..*[{_CONSONANTS}])(?:о(?=к)|е(?=[цл]))(.)")
_WITHOUT_FLEETING_VOWEL = re.compile(f"(..*[{_CONSONANTS}])([кц])(?:а|у|е|ом|и|ов|ах|ам|ами)")


def cases_of(word: str) -> list[str]:
    """Return other forms that a folded word has if it is a noun. Those that are no words find nothing."""
    if len(word) < _SHORTEST:
        return []
    forms = [word[:-1] + ending for ending in _ENDINGS.get(word[-1], ())]
    if word[-1] in _CONSONANTS:
        forms += [word + ending for ending in _AFTER_A_CONSONANT]
    if match := _OBLIQUE.fullmatch(word):
        forms += [match[1] + ending for ending in ("", *_AFTER_A_CONSONANT)]
    if match := _WITH_FLEETING_VOWEL.fullmatch(word):
        forms.append(f"{match[1]}{match[2]}а")
    if match := _WITHOUT_FLEETING_VOWEL.fullmatch(word):
        forms.append(match[1] + {"к": "ок", "ц": "ец"}[match[2]])
    return forms
