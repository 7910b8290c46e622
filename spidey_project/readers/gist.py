"""What a page says for itself, as a digest: it is the same for every empty day of a calendar."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from spidey_project.readers.references import unmark
from spidey_project.readers.text import text_digest
from spidey_project.readers.words import only_words

# The numbers of dates and times, which a template makes up by itself.
_CLOCK_NUMBER = re.compile(r"\d\d?(st|nd|rd|th)?|0\d*|1[5-9]\d\d|2\d{3}")
# So long a text is no template's, and its words would be slow to sort.
_LONGEST_TEXT = 20_000


def gist_of(content: LexborNode, url: str) -> str:
    """Take the main content's words and images, but for the words of its links and its URL. It changes the tree."""
    images = {(image.attrs.get("src") or "").partition("?")[0] for image in content.css("img[src]")}
    content.strip_tags(["a"])
    text = unmark(content.text(separator=" "))
    if len(text) > _LONGEST_TEXT:
        return text_digest(text)
    words = _words(text) - _words(unquote(url))
    telling = [word for word in words if not (word[0].isdecimal() and _CLOCK_NUMBER.fullmatch(word))]
    return text_digest("/".join(sorted([*telling, *images])))


def _words(text: str) -> set[str]:
    return set(only_words(text.lower()).replace("_", " ").split())
