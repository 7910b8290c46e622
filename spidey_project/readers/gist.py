"""What a page says for itself, as a digest: it is the same for every empty day of a calendar."""

import re
from itertools import filterfalse
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from spidey_project.readers.references import unmark
from spidey_project.readers.text import text_digest
from spidey_project.readers.words import only_words

# Times, and the seconds that the page took to make.
_CLOCK = re.compile(r"\b\d\d?:\d\d(:\d\d)?|\b0[.,]\d+")
_YEAR = re.compile(r"1[5-9]\d\d|2\d{3}")
_NUMBER = re.compile(r"0*(\d+?)(st|nd|rd|th)?")
# So long a text is no template's, and its words would be slow to sort.
_LONGEST_TEXT = 20_000


def gist_of(content: LexborNode, url: str) -> str:
    """Take the main content's words and images, but for the words of its links and its URL. It changes the tree."""
    images = {(image.attrs.get("src") or "").partition("?")[0] for image in content.css("img[src]")}
    content.strip_tags(["a"])
    text = unmark(content.text(separator=" "))
    if len(text) > _LONGEST_TEXT:
        return text_digest(text)
    words = _words(_CLOCK.sub(" ", text)) - _words(unquote(url))
    return text_digest("/".join(sorted([*filterfalse(_YEAR.fullmatch, words), *images])))


def _words(text: str) -> set[str]:
    """A number is the same as 03, 3 and 3rd."""
    words = set(only_words(text.lower()).replace("_", " ").split())
    return {number[1] if word[0].isdecimal() and (number := _NUMBER.fullmatch(word)) else word for word in words}
