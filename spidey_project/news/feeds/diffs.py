"""What changed between two texts of an entry: the paragraphs, and within those the words."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from spidey_project.store.entries import Revision

# Matching takes quadratic time at worst, so a longer passage is shown as replaced whole.
_MOST_WORDS = 3000


class Edit(NamedTuple):
    words: str
    is_changed: bool


class Line(NamedTuple):
    # `-` for a paragraph that went, and `+` for one that came.
    sign: str
    edits: list[Edit]


def changed_lines(old: Revision, new: Revision) -> Iterator[Line]:
    before, after = _paragraphs(old), _paragraphs(new)
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            gone, come = before[old_start:old_end], after[new_start:new_end]
            yield from _lines("-", gone, come)
            yield from _lines("+", come, gone)


def _paragraphs(text: Revision) -> list[str]:
    labelled = [f"{label}: {value}" for label, value in (("Title", text.title), ("Summary", text.summary)) if value]
    return [line for part in (*labelled, text.content) for line in part.splitlines() if line.strip()]


def _lines(sign: str, paragraphs: list[str], others: list[str]) -> Iterator[Line]:
    """Yield the paragraphs, with the words marked that the others lack."""
    words, other_words = " ".join(paragraphs).split(), " ".join(others).split()
    kept: set[int] = set()
    if max(len(words), len(other_words)) <= _MOST_WORDS:
        for start, _, size in SequenceMatcher(None, words, other_words).get_matching_blocks():
            kept.update(range(start, start + size))
    places = iter(range(len(words)))
    for paragraph in paragraphs:
        marked = [(word, next(places) not in kept) for word in paragraph.split()]
        runs = groupby(marked, key=lambda pair: pair[1])
        yield Line(sign, [Edit(" ".join(word for word, _ in run), is_changed) for is_changed, run in runs])
