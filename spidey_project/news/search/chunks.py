"""Cutting a long text into chunks."""

import re

LEAST, MOST = 1800, 3600

# Where to cut, best first: between paragraphs, sentences, words.
_BOUNDARIES = (re.compile(r"\n\s*\n"), re.compile(r"(?<=[.!?…])[\"'»”)]*\s|[。！？]"), re.compile(r"\s"))


def split_text(text: str, least: int = LEAST, most: int = MOST) -> list[str]:
    """Cut chunks of `least` to `most` characters that hold the whole text, white space aside.

    One falls short of `least` only by part of a word, provided that `most` is at least twice `least`.
    """
    text = text.strip()
    if not text:
        return []
    if len(text) > most:
        # A run of white space could otherwise fill most of a chunk, and vanish from it.
        text = re.sub(r"\s{2,}", _shorten, text)
    chunks = []
    start = 0
    while len(text) - start > most:
        end = _cut(text, start, least, most)
        chunks.append(text[start:end].strip())
        start = end
        while text[start : start + 1].isspace():
            start += 1
    return [*chunks, text[start:]]


def _shorten(space: re.Match[str]) -> str:
    return "\n\n" if space[0].count("\n") > 1 else space[0][0]


def _cut(text: str, start: int, least: int, most: int) -> int:
    """End the chunk at `start` on the first best boundary that leaves both it and the rest long enough."""
    earliest = start + least
    latest = max(earliest, min(start + most, len(text) - least))
    for boundary in _BOUNDARIES:
        for match in boundary.finditer(text, earliest - 2, latest + 3):
            end = match.start() + len(match[0].rstrip())
            rest = len(text) - end - (2 if text[end : end + 2].isspace() else 1)
            if earliest <= end <= latest and rest >= least and not text[end - 1].isspace():
                return end
    # No boundary suits both sides. Falling short by part of a word is better than cutting the word.
    near = max(1, least // 2)
    spaces = [each.start() for each in _BOUNDARIES[-1].finditer(text, max(start + 1, earliest - near), latest + near)]
    fitting = [end for end in spaces if end - start <= most]
    return min(fitting, key=lambda end: max(earliest - end, end - latest), default=latest)
